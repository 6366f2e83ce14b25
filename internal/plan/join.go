package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/scan"
)

// The sides of a join, as indexes of its inputs.
const (
	Left = iota
	Right
)

var sideNames = [2]string{"left", "right"}

// A joinNode's columns are those of both sides, even if its kind gives only the left ones: the conditions read them.
type joinNode struct {
	base
	kind       join.Kind // a cross join is an inner one without keys
	keys       [2][]eval.Column
	aliases    map[eval.Identity]alias
	nullsEqual bool
	mark       []eval.Column // none or one
	asked      [2]bool
	residual   conditions // an inner join has a filter above it instead
	inOrder    bool       // it is relied on to keep the order of its probe side
	stopsEarly bool       // for a limit
	notes      []string

	size  *[2]float64 // what estimate gave
	built int
	spec  join.Spec
}

// An alias is an expression over a join's columns that tells matched rows apart exactly as one of its keys does.
type alias struct {
	key    int
	values [2]*eval.Expr // what it equals in a row that has that side; nil if it does not come from it
}

// alias notes a pair of keys, as they were written and as they are compared.
func (n *joinNode) alias(key int, written, compared [2]*eval.Expr) {
	for side, e := range written {
		if a := (alias{key: key}); eval.IsFloat(e.Type) || !eval.IsFloat(compared[side].Type) { // a float may merge values
			a.values[side] = e
			n.aliases[e.Identity()] = a
		}
	}
}

// keyIn returns the pair of keys that a condition on the joined rows amounts to, if there is one.
func (n *joinNode) keyIn(condition *eval.Expr) (key [2]*eval.Expr, ok bool) {
	a, b, ok := condition.Equality()
	if !ok || condition.CanFail || a.Constant() || b.Constant() || n.nullsEqual || n.kind == join.In || n.kind == join.NotIn {
		return key, false
	}
	left, right := idsOf(n.inputs[Left].common().columns), idsOf(n.inputs[Right].common().columns)
	if !left.covers(a) {
		a, b = b, a
	}
	return [2]*eval.Expr{a, b}, left.covers(a) && right.covers(b)
}

// takeAsKey makes keys of a condition that equates a column of each side, if the join has none yet.
func (n *joinNode) takeAsKey(condition *eval.Expr) bool {
	key, ok := n.keyIn(condition)
	if !ok || len(n.keys[Left]) > 0 || key[Left].Size+key[Right].Size > 2 {
		return false
	}
	n.alias(0, key, key)
	for side, input := range n.inputs {
		id, _ := key[side].Column()
		n.keys[side] = columnSet{id: true}.only(input.common().columns)[:1]
	}
	return true
}

func (n *joinNode) lone() [2]join.Lone { return n.kind.Lone(n.mark != nil) }

func (n *joinNode) nullsUnknown() bool {
	return n.kind == join.NotIn || n.kind == join.In && n.mark != nil
}

// filterable reports whether each row of the join has one of a side, so that to drop some of those
// drops only the rows that they are in.
func (n *joinNode) filterable(side int) bool { return n.lone()[1-side] == join.None }

// onlyMatches reports whether a row of a side counts only if it is in a pair that passes the conditions.
func (n *joinNode) onlyMatches(side int) bool { return !n.lone()[side].NeedsUnmatched() }

// estimate supposes that the side which has more rows before filters refers to the keys of the other.
func (n *joinNode) estimate() (rows, kept float64) {
	if n.size != nil {
		return n.size[0], n.size[1]
	}
	leftRows, leftKept := n.inputs[Left].estimate()
	rightRows, rightKept := n.inputs[Right].estimate()
	if n.built = Right; n.asked[Left] || !n.asked[Right] && leftRows < rightRows {
		n.built = Left
	}
	if rows, kept = max(leftRows*rightKept, rightRows*leftKept), leftKept*rightKept; len(n.keys[Left]) == 0 {
		rows = min(leftRows*rightRows, 1e18)
	}
	if !n.kind.Pairs() {
		rows = leftRows * rightKept
	}
	if !n.onlyMatches(Left) {
		rows, kept = max(rows, leftRows), leftKept
	}
	if !n.onlyMatches(Right) {
		rows, kept = max(rows, rightRows), max(kept, rightKept)
	}
	n.size = &[2]float64{rows, kept}
	return rows, kept
}

// sides returns which input is built and which is probed.
func (n *joinNode) sides() (build, probe int) {
	n.estimate()
	return n.built, 1 - n.built
}

func (n *joinNode) ordered() bool { return n.inOrder }

func (n *joinNode) compile() {
	build, probe := n.sides()
	n.spec = join.Spec{
		BuildKeys: positionsIn(n.inputs[build], n.keys[build]), Build: n.lone()[build],
		ProbeKeys: positionsIn(n.inputs[probe], n.keys[probe]), Probe: n.lone()[probe],
		Pairs: n.kind.Pairs(), NullsEqual: n.nullsEqual, NullsUnknown: n.nullsUnknown(), Negated: n.kind == join.Anti || n.kind == join.NotIn,
	}
	built, probed := eval.PositionsOf(n.inputs[build].common().columns), eval.PositionsOf(n.inputs[probe].common().columns)
	for _, c := range n.columns {
		column := join.Column{From: join.Mark, Kind: batch.KindOf(c.Type)}
		if position, ok := built[c.ID]; ok {
			column.From, column.Position = join.Build, position
		} else if position, ok := probed[c.ID]; ok {
			column.From, column.Position = join.Probe, position
		}
		n.spec.Output = append(n.spec.Output, column)
	}
}

func (n *joinNode) open(r *Run) (*colops.Pipeline, error) {
	op, _, err := n.build(r, "join")
	if err != nil {
		return nil, err
	}
	return n.probe(r, op)
}

// build runs the build side.
func (n *joinNode) build(r *Run, operator string) (*join.Hash, *state, error) {
	build, _ := n.sides()
	input, err := n.inputs[build].open(r)
	if err != nil {
		return nil, nil, err
	}
	if len(n.keys[build]) > 0 {
		operator += " on " + n.keys[build][0].Name
	}
	s := r.start(n, operator)
	op := join.New(r.Query, s.meter, n.spec)
	if s.tests = make([]scan.TestStats, len(n.residual)); len(n.residual) > 0 {
		op.NewSieve = n.residual.sieves(r, s, eval.PositionsOf(n.columns))
	}
	if err := op.BuildFrom(input); err != nil {
		return nil, nil, err
	}
	if s.table = op.Table(); r.Profiled {
		s.notes = append(s.notes, fmt.Sprintf("built %d rows, with %s keys", s.table.Len(), s.table.Form()))
	}
	return op, s, nil
}

func (n *joinNode) probe(r *Run, op *join.Hash) (*colops.Pipeline, error) {
	_, probe := n.sides()
	input, err := n.inputs[probe].open(r)
	if err != nil {
		return nil, err
	}
	return op.Join(input), nil
}

func (n *joinNode) describe(r *Run) *colops.OperatorProfile {
	equals, pairs := " = ", make([]string, len(n.keys[Left]))
	if n.nullsEqual {
		equals = " is not distinct from "
	}
	for i := range pairs {
		pairs[i] = n.keys[Left][i].Name + equals + n.keys[Right][i].Name
	}
	detail := n.kind.String() + " on " + strings.Join(pairs, " and ")
	if len(pairs) == 0 {
		detail = n.kind.String() + " on every pair"
	}
	for _, mark := range n.mark {
		detail += ", marking " + mark.Name
	}
	build, _ := n.sides()
	o := &colops.OperatorProfile{Name: "Join", Detail: detail + ", building the " + sideNames[build], Notes: slices.Clone(n.notes), Filters: n.residual.describe()}
	r.stateOf(n).addCounts(o.Filters)
	return o
}
