package volley

import "github.com/volley-arrow/volley/internal/plan"

// Package connect/beamio takes plans apart. This lets it, without a method that users would see.
func init() {
	plan.Unwrap = func(p any) plan.Step { return p.(Plan).step }
	plan.Wrap = func(step plan.Step) any { return Plan{step} }
}
