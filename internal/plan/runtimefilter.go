package plan

import (
	"fmt"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

// A runtimeFilter tests, in a scan, some of the keys of an operator that it feeds.
type runtimeFilter struct {
	source  publisher
	columns []int      // of the operator's key
	keys    filterKeys // their values, in the scan
}

// filterKeys are the values that a runtime filter tests.
type filterKeys []*eval.Expr

// A publisher is a node that knows, by the time that a scan below it opens, which rows it has no use for.
type publisher interface {
	node
	publish(s *state, columns []int) scanner.Filter
}

func (n *joinNode) publish(s *state, columns []int) scanner.Filter {
	build, _ := s.published.LoadOrStore(fmt.Sprint(columns), sync.OnceValue(func() scanner.Filter {
		op := s.join
		if op.Spilled() == 0 {
			return scanner.NewJoinFilter(s.meter.Arena, op.Table(), columns, n.nullsEqual)
		}
		each := func(visit func([]*batch.Vector)) error { return op.EachKey(columns, visit) }
		filter, err := scanner.NewSpilledJoinFilter(s.meter.Arena, scanner.BuildKeys{Rows: op.Built(), Bytes: op.FilterBytes(), Each: each}, len(columns), n.nullsEqual)
		s.query.Fail(err)
		return filter
	}))
	return build.(func() scanner.Filter)()
}

func (*sortNode) publish(s *state, _ []int) scanner.Filter { return s.cutOff }

// loader returns one worker's way to compute the keys.
func (k filterKeys) loader(compiler *eval.Compiler) scanner.KeyLoader {
	nodes := make([]*eval.Node, len(k))
	for i, key := range k {
		nodes[i] = compiler.Compile(key)
	}
	return func(b *batch.Batch, keys []*batch.Vector) (err error) {
		for i := 0; i < len(nodes) && err == nil; i++ {
			keys[i], err = nodes[i].Eval(b)
		}
		return err
	}
}

func (k filterKeys) describe() profile.FilterProfile {
	return profile.FilterProfile{Test: "on " + list(k, (*eval.Expr).String), Runtime: true}
}
