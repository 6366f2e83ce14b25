package volley

import "github.com/volley-arrow/volley/internal/plan"

func init() {
	plan.Unwrap = func(p any) plan.Step { return p.(Plan).step }
	plan.Wrap = func(step plan.Step) any { return Plan{step} }
}
