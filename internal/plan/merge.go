package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Merge combines sorted inputs, and with Latest keeps one row of each key.
type Merge struct {
	Inputs []Step
	Keys   []ast.SortKey
	Latest *Latest
}

// Latest names the columns that decide which row of a key wins, if there are any.
type Latest struct {
	Version, Deleted string
	KeepDeleted      bool
}

// A mergeNode's first columns are its keys.
type mergeNode struct {
	fanIn
	keys     sortKeys
	reversed bool // it gives the opposite of the order that was written, and so do its inputs
	notes    []string

	latest           bool
	version, deleted []eval.Column // none or one
}

func (m Merge) bind(b *binder) (relation, error) {
	inputs, err := b.bindAll(m.Inputs)
	if err != nil {
		return relation{}, err
	}
	n := &mergeNode{latest: m.Latest != nil}
	r, err := m.bindInputs(b, n, inputs)
	return r, in(n.name(), err)
}

func (m Merge) bindInputs(b *binder, n *mergeNode, inputs []relation) (r relation, err error) {
	if len(m.Keys) == 0 {
		return r, errors.New("it needs keys")
	}
	if n.fanIn, err = b.fanIn(inputs); err != nil {
		return r, err
	}
	if r.scope, err = eval.NewScope(n.columns); err != nil {
		return r, err
	}

	// Keys that are computed are bound once, over the merge's own columns, and then computed in each input.
	keyed, keys, err := b.sortKeys(relation{n, r.scope}, m.Keys)
	if err != nil {
		return r, err
	}
	if computed, ok := keyed.(*projectNode); ok {
		n.computeInInputs(b, computed)
	}
	n.setKeys(keys.distinct())
	r.node = n
	if m.Latest == nil {
		return r, nil
	}
	if n.version, err = optionalColumn(r.scope, m.Latest.Version, "Version", func(t arrow.DataType) bool { return !batch.IsOpaque(t) }); err != nil {
		return r, err
	}
	n.deleted, err = optionalColumn(r.scope, m.Latest.Deleted, "Deleted", func(t arrow.DataType) bool {
		return t.ID() == arrow.BOOL || t.ID() == arrow.NULL || arrow.IsInteger(t.ID())
	})
	if m.Latest.KeepDeleted {
		n.deleted = nil
	}
	return r, err
}

func (n *mergeNode) computeInInputs(b *binder, p *projectNode) {
	visible := len(n.columns)
	for i, input := range n.inputs {
		var exprs []*eval.Expr
		for _, e := range p.exprs[visible:] {
			exprs = append(exprs, n.below(i, e))
		}
		var added []eval.Column
		n.inputs[i], added = b.extendColumns(input, n.columnsOf(i), exprs)
		for j, c := range added {
			n.sources[i][p.columns[visible+j].ID] = c
		}
	}
}

func (n *mergeNode) setKeys(keys sortKeys) {
	n.keys, n.columns = keys, distinct(slices.Concat(keys.columns(), n.columns))
}

func optionalColumn(scope *eval.Scope, name, role string, suits func(arrow.DataType) bool) ([]eval.Column, error) {
	if name == "" {
		return nil, nil
	}
	c, err := scope.Find(name)
	if err == nil && !suits(c.Type) {
		err = fmt.Errorf("column %q has the type %s", name, c.Type)
	}
	return []eval.Column{c}, in(role, err)
}

// movable returns the columns that a test may read and still run before the node, without changing a winner.
func (n *mergeNode) movable() columnSet {
	if n.latest {
		return exact(n.keys.columns())
	}
	return idsOf(n.columns)
}

// keysOf returns the order that an input must have.
func (n *mergeNode) keysOf(input int) []wantedKey {
	keys := make([]wantedKey, len(n.keys))
	for i, key := range n.keys {
		keys[i] = wantedKey{eval.Ref(n.sources[input][key.ID]), key.Direction}
	}
	return keys
}

func (*mergeNode) ordered() bool { return true }

func (n *mergeNode) name() string {
	if n.latest {
		return "Latest"
	}
	return "Merge"
}

func (n *mergeNode) open(r *Run) (*colops.Pipeline, error) {
	operator := strings.ToLower(n.name())
	s, inputs := r.start(n, operator), make([]order.Input, len(n.inputs))
	for i, input := range n.inputs {
		name := fmt.Sprint(operator, " input ", i)
		if source := onlyScan(input); source != nil {
			name += " (" + source.info.Name + ")"
		}
		inputs[i].Input = r.input(name, input, n.columnsOf(i))
		if source, fields := boundOf(input, n.keysOf(i)); len(fields) > 0 && len(n.inputs) > 1 && r.Uses(colops.LazyInputs) {
			var err error
			if inputs[i].Bound, err = scanner.Edge(r.Context(), source.source, fields, source.reversed); err != nil {
				return nil, in(name, err)
			}
		}
	}
	if n.reversed {
		slices.Reverse(inputs)
	}
	if !n.latest {
		s.merge = order.NewMerge(r.Query, s.meter, n.keys.spec(n.columns), inputs)
		return r.From(s.merge, s.meter), nil
	}
	rule := order.LatestSpec{Version: order.Absent, Deleted: order.Absent, FirstWins: n.reversed}
	for _, position := range positionsIn(n, n.version) {
		rule.Version = position
	}
	for _, position := range positionsIn(n, n.deleted) {
		rule.Deleted, rule.DeletedName = position, n.deleted[0].Name
	}
	s.merge = order.NewLatest(r.Query, s.meter, n.keys.spec(n.columns), rule, inputs)
	return r.From(s.merge, s.meter), nil
}

// onlyScan returns the scan at the end of a chain of nodes with one input each, if there is one.
func onlyScan(n node) *scanNode {
	for len(n.common().inputs) == 1 {
		n = n.common().inputs[0]
	}
	s, _ := n.(*scanNode)
	return s
}

// boundOf returns a scan, and those fields of its first row that no row of a node comes before.
func boundOf(n node, keys []wantedKey) (*scanNode, []int) {
	switch n := n.(type) {
	case *filterNode:
		return boundOf(n.inputs[0], keys)
	case *projectNode:
		return boundOf(n.inputs[0], n.keysBelow(keys))
	case *scanNode:
		if count, opposite := matchOrder(n, n.order(), keys); n.info.Reversible && !opposite {
			return n, n.fieldsOf(n.sortedBy[:count].columns())
		}
	}
	return nil, nil
}

func (n *mergeNode) describe(r *Run) *profile.OperatorProfile {
	o := &profile.OperatorProfile{Name: n.name(), Detail: "by " + n.keys.String(), Notes: slices.Clone(n.notes)}
	for _, c := range n.version {
		o.Detail += ", version " + c.Name
	}
	for _, c := range n.deleted {
		o.Detail += ", deleted " + c.Name
	}
	if n.reversed {
		o.Notes = append(o.Notes, "read in reverse")
	}
	if s := r.stateOf(n); s != nil && s.merge != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("opened %d of %d inputs", s.merge.Opened(), len(n.inputs)))
	}
	return o
}
