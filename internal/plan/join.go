package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/volley-arrow/volley/internal/colops/order"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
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
	order      sortKeys   // of its probe side, if it is relied on to keep that
	stopsEarly bool       // for a limit
	notes      []string

	size      *[2]float64 // what estimate gave
	built     int
	index     *indexed
	spec      join.Spec
	positions eval.Positions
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
	if n.indexed(n.built) == nil && n.indexed(1-n.built) != nil {
		n.built = 1 - n.built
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

func (n *joinNode) ordered() bool { return len(n.order) > 0 }

func (n *joinNode) compile() {
	build, probe := n.sides()
	n.spec = join.Spec{
		BuildKeys: positionsIn(n.inputs[build], n.keys[build]), Build: n.lone()[build],
		ProbeKeys: positionsIn(n.inputs[probe], n.keys[probe]), Probe: n.lone()[probe],
		Pairs: n.kind.Pairs(), NullsEqual: n.nullsEqual, NullsUnknown: n.nullsUnknown(), Negated: n.kind == join.Anti || n.kind == join.NotIn,
	}
	n.positions = eval.PositionsOf(n.columns)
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
	if n.index = n.indexed(build); n.index != nil {
		n.index.adapt(&n.spec, n.columns)
		n.notes = append(n.notes, "probes an index, and builds nothing")
	}
}

func (n *joinNode) open(r *Run) (*colops.Pipeline, error) {
	s, probe, err := n.openInputs(r, "join", join.Folders{})
	if err != nil {
		return nil, err
	}
	joined, err := s.join.Join(probe, s.join.Rows())
	if err != nil || s.join.Spilled() == 0 || len(n.order) == 0 {
		return joined, err
	}
	s.notes = append(s.notes, "its rows were sorted back into order")
	m, carried := r.NewPart(s.meter), distinct(slices.Concat(n.order.columns(), n.columns))
	sorted, err := order.NewSort(r.Query, m, n.order.spec(carried), positionsIn(n, carried), nil).Run(joined)
	if err != nil {
		return nil, err
	}
	return r.From(sorted, m).Then(&colops.Project{Exprs: refs(n.columns), Compiler: r.compiler(m, eval.PositionsOf(carried))}, m), nil
}

// openInputs runs the build side, and opens the probe side.
func (n *joinNode) openInputs(r *Run, operator string, folders join.Folders) (*state, *colops.Pipeline, error) {
	build, probe := n.sides()
	spec := n.spec
	spec.Ordered = n.ordered()
	if spec.Name = operator; len(n.keys[build]) > 0 {
		spec.Name += " on " + n.keys[build][0].Name
	}
	s := r.start(n, spec.Name)
	s.join, s.query = join.New(r.Query, s.meter, spec), r.Query
	s.join.NewFolder = folders
	if s.tests = make([]scanner.TestStats, len(n.residual)); len(n.residual) > 0 {
		s.join.NewSieve = func(m *colops.Meter) *scanner.Sieve { return n.residual.sieve(r, m, s.tests, n.positions) }
	}
	if err := n.build(r, s); err != nil {
		return nil, nil, err
	}
	input, err := n.inputs[probe].open(r)
	return s, input, err
}

func (n *joinNode) build(r *Run, s *state) error {
	if n.index != nil {
		if err := n.index.Acquire(); err != nil {
			return in(n.index.Source.Name, err)
		}
		s.index = n.index.Index
		return s.join.UseIndex(s.index)
	}
	input, err := n.inputs[n.built].open(r)
	if err == nil {
		err = s.join.BuildFrom(input)
	}
	if err == nil && r.Profiled {
		s.notes = append(s.notes, fmt.Sprintf("built %d rows, with %s keys", s.join.Built(), s.join.Table().Form()))
	}
	return err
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
