package plan

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/eval"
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
	asked      [2]bool       // the side that the user wants built
	residual   conditions    // an inner join has a filter above it instead
	order      sortKeys      // of its probe side, if it is relied on to keep that
	stopsEarly bool          // for a limit
	notes      []string

	estimated  bool
	rows, kept float64 // what estimate gave
	built      int
	index      *indexed
	spec       join.Spec
	positions  eval.Positions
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

// keepsEveryRow reports whether each row of a side is in at least one of the join's.
func (n *joinNode) keepsEveryRow(side int) bool {
	lone := n.lone()[side]
	return lone == join.All || lone == join.Unmatched && n.kind.Pairs()
}

// estimate supposes that the side which has more rows before filters refers to the keys of the other.
// Its first call also chooses the side to build, which a rewrite may then overrule.
func (n *joinNode) estimate() (rows, kept float64) {
	if n.estimated {
		return n.rows, n.kept
	}
	leftRows, leftKept := n.inputs[Left].estimate()
	rightRows, rightKept := n.inputs[Right].estimate()
	n.built = Right
	if n.asked[Left] || !n.asked[Right] && leftRows < rightRows {
		n.built = Left
	}
	if n.indexed(n.built) == nil && n.indexed(1-n.built) != nil {
		n.built = 1 - n.built
	}
	rows, kept = max(leftRows*rightKept, rightRows*leftKept), leftKept*rightKept
	if len(n.keys[Left]) == 0 {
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
	n.estimated, n.rows, n.kept = true, rows, kept
	return rows, kept
}

// sides returns which input is built and which is probed.
func (n *joinNode) sides() (build, probe int) {
	n.estimate()
	return n.built, 1 - n.built
}

func (n *joinNode) ordered() bool { return len(n.order) > 0 }

// onSide rewrites a value in the columns of one side, with its keys for those of the other. It returns nil if it cannot.
func (n *joinNode) onSide(side int, value *eval.Expr) *eval.Expr {
	symmetric := n.onlyMatches(Left) && n.onlyMatches(Right)
	if !n.filterable(side) && !symmetric {
		return nil
	}
	columns := n.inputs[side].common().columns
	return value.Substitute(func(id int) *eval.Expr {
		is := func(c eval.Column) bool { return c.ID == id }
		if i := slices.IndexFunc(columns, is); i >= 0 {
			return eval.Ref(columns[i])
		}
		if i := slices.IndexFunc(n.keys[1-side], is); i >= 0 && symmetric {
			if key := n.keys[side][i]; batch.SameType(key.Type, n.keys[1-side][i].Type) && !eval.IsFloat(key.Type) {
				return eval.Ref(key)
			}
		}
		return nil
	})
}
