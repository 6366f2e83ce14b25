package expr

import (
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/native"
)

// Agg1 makes an aggregate of three Go functions, and returns the way to call it. It runs in parallel, spills, is
// fused with joins, and has Where, Distinct and stored states, as the built-in ones do. Nothing is registered.
//
// A group's state starts as the zero S. add adds a row to it, merge adds the rows of another state, and finish
// gives the result. Rows and states come in any order and from several goroutines, and a state may be merged
// with a copy of itself; package volleytest checks that this makes no difference. Rows with a NULL are
// skipped, and a group that has no others gives NULL, so merge and finish only see states that have rows.
//
// S is made of numbers, bools, arrays and structs, in at most 4 KiB. Or it is a slice of such values, which add and
// merge may append to, cut or replace. Preparing the plan refuses any other. A state lies in the query's memory, so
// the functions must not keep it. Arguments, results and panics are as for [Func1].
func Agg1[A, S, R any](name string, add func(*S, A), merge func(into *S, from S), finish func(S) (R, error), opts ...FuncOption) func(v any) Agg {
	return agg1(declare(name, opts, add, merge, finish), native.Add1[S, A]{Row: add}, fold(merge, finish))
}

// Agg2 is like [Agg1], for two arguments.
func Agg2[A, B, S, R any](name string, add func(*S, A, B), merge func(into *S, from S), finish func(S) (R, error), opts ...FuncOption) func(a, b any) Agg {
	return agg2(declare(name, opts, add, merge, finish), native.Add2[S, A, B]{Row: add}, fold(merge, finish))
}

// Agg1Slices is like [Agg1], but add takes a run of one group's rows, which it must not keep or change.
// That is quicker for a few groups, or where a group's rows come together.
func Agg1Slices[A, S, R any](name string, add func(*S, []A), merge func(into *S, from S), finish func(S) (R, error), opts ...FuncOption) func(v any) Agg {
	return agg1(declare(name, opts, add, merge, finish), native.Add1[S, A]{Slices: add}, fold(merge, finish))
}

// Agg2Slices is like [Agg1Slices], for two arguments.
func Agg2Slices[A, B, S, R any](name string, add func(*S, []A, []B), merge func(into *S, from S), finish func(S) (R, error), opts ...FuncOption) func(a, b any) Agg {
	return agg2(declare(name, opts, add, merge, finish), native.Add2[S, A, B]{Slices: add}, fold(merge, finish))
}

func fold[S, R any](merge func(*S, S), finish func(S) (R, error)) native.Fold[S, R] {
	return native.Fold[S, R]{Merge: merge, Finish: finish, Result: codecOf[R]()}
}

func agg1[A, S, R any](d native.Declaration, add native.Add1[S, A], f native.Fold[S, R]) func(any) Agg {
	own := native.Aggregate1(d, codecOf[A](), add, f)
	return func(v any) Agg { return applyAgg(own, v) }
}

func agg2[A, B, S, R any](d native.Declaration, add native.Add2[S, A, B], f native.Fold[S, R]) func(a, b any) Agg {
	own := native.Aggregate2(d, codecOf[A](), codecOf[B](), add, f)
	return func(a, b any) Agg { return applyAgg(own, a, b) }
}

func applyAgg(own *native.Aggregate, args ...any) Agg {
	return aggregate(own.StoredName(), args...).with(func(c *ast.Call) { c.Native = own })
}
