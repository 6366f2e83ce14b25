package plan

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/scan"
)

// Shared is computed once in a run. Steps are the same if their pointers are.
type Shared struct{ Input Step }

// A sharedNode is the root of a tree of its own. To its uses it is a source, so that their
// conditions and runtime filters apply as in any scan.
type sharedNode struct {
	base
	number int // from 1
	info   scan.Info
	rows   float64       // estimated
	fields []eval.Column // one for each of the schema
	needed columnSet
	uses   []*scanNode
}

// A holding is a shared node's rows in one run.
type holding struct {
	once sync.Once
	held *colops.Held
	err  error
}

func (s *Shared) bind(b *binder) (relation, error) {
	n := b.shared[s]
	if n == nil {
		input, err := b.bind(s.Input)
		if err != nil {
			return relation{}, err
		}
		n = &sharedNode{base: base{inputs: []node{b.rewrite(input.node)}}, fields: input.scope.Columns(), needed: columnSet{}, number: len(b.shared) + 1}
		n.info = scan.Info{Name: fmt.Sprint("shared ", n.number), Schema: schemaOf(n.fields), Rows: scan.UnknownRows}
		n.rows, _ = n.estimate()
		b.shared[s], b.sharedInOrder = n, append(b.sharedInOrder, n)
	}
	use, err := From{n}.bind(b)
	if err == nil {
		use.node.(*scanNode).info.Rows = int64(min(n.rows, 1e18))
	}
	return use, err
}

// sharedBy returns the shared node that a node reads, if it is a scan of one.
func sharedBy(n node) *sharedNode {
	if use, ok := n.(*scanNode); ok {
		shared, _ := use.source.(*sharedNode)
		return shared
	}
	return nil
}

// use notes a scan that has been compiled.
func (n *sharedNode) use(s *scanNode) {
	n.uses = append(n.uses, s)
	for _, field := range s.fields {
		n.needed[n.fields[field].ID] = true
	}
}

// Info implements [scan.Source].
func (n *sharedNode) Info() scan.Info { return n.info }

// Open implements [scan.Source]. The rows are computed for the whole run, which a use that is stopped must not spoil.
func (n *sharedNode) Open(ctx context.Context, request scan.Request) (scan.Splits, error) {
	r := ctx.Value(runKey{}).(*Run)
	h := r.holdings[n]
	h.once.Do(func() {
		s := r.start(n, n.info.Name)
		if h.held, h.err = r.Hold(s.meter, r.input("", n.inputs[0], n.columns), n.ordered(), len(n.uses)); h.held.Spilled() > 0 {
			s.notes = append(s.notes, fmt.Sprintf("spilled %d rows", h.held.Spilled()))
		}
	})
	if h.err != nil {
		return nil, h.err
	}
	positions := eval.PositionsOf(n.columns)
	request.Columns = slices.Clone(request.Columns)
	for i, field := range request.Columns {
		request.Columns[i] = positions[n.fields[field].ID]
	}
	return h.held.Read(request), nil
}

func (n *sharedNode) open(r *Run) (*colops.Pipeline, error) { return n.inputs[0].open(r) }

func (n *sharedNode) describe(*Run) *profile.OperatorProfile {
	return &profile.OperatorProfile{Name: "Shared", Detail: fmt.Sprintf("%d, computed once for %d uses", n.number, len(n.uses))}
}
