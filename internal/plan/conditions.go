package plan

import (
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

// conditions must all hold. Each sees only rows that pass those before it, if it can fail.
type conditions []*eval.Expr

func (b *binder) conditions(nodes []*ast.Node, scope *eval.Scope) (all conditions, err error) {
	for _, n := range nodes {
		condition, err := b.Condition(n, scope)
		if err != nil {
			return nil, err
		}
		all = append(all, condition.Conjuncts()...)
	}
	return all, nil
}

func (c conditions) selectivity() float64 {
	kept := 1.0
	for _, e := range c {
		kept *= e.Selectivity()
	}
	return kept
}

// tests returns one worker's tests, which count in the first of stats.
func (c conditions) tests(compiler *eval.Compiler, stats []scanner.TestStats) []scanner.Test {
	tests := make([]scanner.Test, len(c), len(stats))
	for i, e := range c {
		tests[i] = scanner.Test{Marker: compiler.Compile(e), Cheap: e.Cheap(), CanFail: e.CanFail, Stats: &stats[i]}
	}
	return tests
}

// sieve makes a worker's sieve of the conditions.
func (c conditions) sieve(r *Run, m *colops.Meter, stats []scanner.TestStats, positions eval.Positions) *scanner.Sieve {
	compiler := r.compiler(m, positions)
	return scanner.NewSieve(m.Arena, c.tests(&compiler, stats), r.Uses(colops.AdaptiveFilters))
}

func (c conditions) describe() (filters []profile.FilterProfile) {
	for _, e := range c {
		filters = append(filters, profile.FilterProfile{Test: e.String()})
	}
	return filters
}

// addCounts fills in what the tests of a node have done. A nil state has done nothing.
func (s *state) addCounts(filters []profile.FilterProfile) {
	for i := 0; s != nil && i < len(filters); i++ {
		f, counts := &filters[i], &s.tests[i]
		f.Tested, f.Rejected, f.Skipped = counts.Tested.Load(), counts.Rejected.Load(), counts.Skipped.Load()
	}
}
