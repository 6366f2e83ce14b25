package volley

import "github.com/volley-arrow/volley/internal/plan"

// Narrowed returns a statement for a reader in another process, which has sent the filters of its joins
// (see [scan.Request]). The statement tests them as early as it can, and may leave out any row that they
// reject. Filters that are damaged, or are for other columns, are [ErrInvalidPlan]. It keeps the bytes.
//
// [scan.Request]: https://pkg.go.dev/github.com/volley-arrow/volley/scan#Request
func (s *Stmt) Narrowed(filters []byte) (*Stmt, error) {
	return s.engine.Prepare(Plan{plan.Narrow{Input: s.step, Filters: filters}})
}
