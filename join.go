package volley

import (
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/internal/plan"
)

// A JoinKind says which rows a join gives.
type JoinKind uint8

func (k JoinKind) String() string { return join.Kind(k).String() }

// The kinds of join.
const (
	Inner JoinKind = JoinKind(join.Inner) // the pairs of rows that match
	Left  JoinKind = JoinKind(join.Left)  // those, and each left row that is in none, with NULLs
	Right JoinKind = JoinKind(join.Right) // the pairs, and each right row that is in none
	Full  JoinKind = JoinKind(join.Full)  // the pairs, and the rows of both sides that are in none
	Cross JoinKind = JoinKind(join.Cross) // every pair, or with Where those that meet it; it has no keys

	// These give only the left columns, and each left row at most once.
	Semi  JoinKind = JoinKind(join.Semi)  // the rows that have a match: SQL's EXISTS
	Anti  JoinKind = JoinKind(join.Anti)  // the rows that have none: NOT EXISTS
	In    JoinKind = JoinKind(join.In)    // SQL's IN, on one key; it differs from Semi only with [Mark]
	NotIn JoinKind = JoinKind(join.NotIn) // SQL's NOT IN, on one key: like Anti, but without the rows that a NULL on either side might have matched
)

// A JoinOption says how rows match, or which side is built.
type JoinOption struct{ apply func(*plan.Join) }

// Join pairs p's rows with those of right, in no particular order. It gives p's columns and then right's.
//
// Joins run in the order written. One side is built into a table, by default the one that is
// estimated smaller, and its keys then filter the scans of the other.
func (p Plan) Join(right Plan, kind JoinKind, opts ...JoinOption) Plan {
	step := plan.Join{Inputs: [2]plan.Step{p.step, right.step}, Kind: join.Kind(kind)}
	for _, opt := range opts {
		if opt.apply != nil {
			opt.apply(&step)
		}
	}
	return Plan{step}
}

// On matches a column of the left side with one of the right. Repeat it for a composite key.
func On(left, right any) JoinOption {
	pair := [2]*ast.Node{columnOf(left).Node(), columnOf(right).Node()}
	return JoinOption{func(j *plan.Join) { j.On = append(j.On, pair) }}
}

// Using matches the columns of these names on both sides. Each comes out once, before the others.
func Using(names ...string) JoinOption {
	return JoinOption{func(j *plan.Join) { j.Using = append(j.Using, names...) }}
}

// Where is a further condition on a pair of rows, over the columns of both sides. An equality in it
// between the sides serves as a key. A join without any key tests every pair.
func Where(condition expr.Expr) JoinOption {
	return JoinOption{func(j *plan.Join) { j.Where = append(j.Where, ast.Expr(condition).Node()) }}
}

// NullsEqual lets a NULL key match a NULL key. Otherwise it matches nothing.
func NullsEqual() JoinOption { return JoinOption{func(j *plan.Join) { j.NullsEqual = true }} }

// Mark has a Semi, Anti, In or NotIn join keep every left row, and add a boolean column of that name
// which is true for the rows that it would have kept. It is never NULL for Semi and Anti, and
// follows SQL for In and NotIn. Use it for a test of existence under an Or or a When.
func Mark(name string) JoinOption { return JoinOption{func(j *plan.Join) { j.Mark = &name }} }

// BuildLeft builds the left side.
func BuildLeft() JoinOption { return JoinOption{func(j *plan.Join) { j.Build[plan.Left] = true }} }

// BuildRight builds the right side.
func BuildRight() JoinOption { return JoinOption{func(j *plan.Join) { j.Build[plan.Right] = true }} }
