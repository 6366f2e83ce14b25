package expr

import (
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/native"
)

// Func1 makes a scalar function of a Go function, and returns the way to call it. Nothing is registered:
// the name is only for plans, errors and the names of columns, and two functions may share one.
//
//	slug := expr.Func1("slug", func(title string) string { ... })
//	posts.Select(slug(expr.Col("title")))
//
// Arguments and results are integers, floats, bool, string, []byte, types that are defined as one of those,
// time.Time, time.Duration, arrow.Date32 and decimal128.Num (see [Takes]), or a [Null] of one.
// Preparing the plan refuses any other. A string or a []byte is a copy, which f may keep.
//
// Where an argument is NULL, so is the result, and f is not called. It sees only the values of rows that pass the
// conditions written before it. It is called from several goroutines, and perhaps once for equal
// arguments or twice for one row, so its result must depend on them alone. A panic is the query's error.
func Func1[A, R any](name string, f func(A) R, opts ...FuncOption) func(Expr) Expr {
	return func1(declare(name, opts, f), rows1[A, R](f).loop)
}

// Func2 is like [Func1], for two arguments.
func Func2[A, B, R any](name string, f func(A, B) R, opts ...FuncOption) func(a, b Expr) Expr {
	return func2(declare(name, opts, f), rows2[A, B, R](f).loop)
}

// Func3 is like [Func1], for three arguments.
func Func3[A, B, C, R any](name string, f func(A, B, C) R, opts ...FuncOption) func(a, b, c Expr) Expr {
	return func3(declare(name, opts, f), rows3[A, B, C, R](f).loop)
}

// Func1Err is like [Func1], for a function that may fail. The query's error wraps its error.
func Func1Err[A, R any](name string, f func(A) (R, error), opts ...FuncOption) func(Expr) Expr {
	return func1(declare(name, opts, f), func(out []R, a []A) (err error) {
		for i := 0; i < len(out) && err == nil; i++ {
			out[i], err = f(a[i])
		}
		return err
	})
}

// Func2Err is like [Func1Err], for two arguments.
func Func2Err[A, B, R any](name string, f func(A, B) (R, error), opts ...FuncOption) func(a, b Expr) Expr {
	return func2(declare(name, opts, f), func(out []R, a []A, b []B) (err error) {
		for i := 0; i < len(out) && err == nil; i++ {
			out[i], err = f(a[i], b[i])
		}
		return err
	})
}

// Func3Err is like [Func1Err], for three arguments.
func Func3Err[A, B, C, R any](name string, f func(A, B, C) (R, error), opts ...FuncOption) func(a, b, c Expr) Expr {
	return func3(declare(name, opts, f), func(out []R, a []A, b []B, c []C) (err error) {
		for i := 0; i < len(out) && err == nil; i++ {
			out[i], err = f(a[i], b[i], c[i])
		}
		return err
	})
}

// Func1Slices is like [Func1Err], but spares a call for each row: f sets out[i], which starts as zero, from a[i].
// The slices have one length, of up to a few hundred rows. f must not keep them, or change the arguments.
func Func1Slices[A, R any](name string, f func(out []R, a []A) error, opts ...FuncOption) func(Expr) Expr {
	return func1(declare(name, opts, f), func(out []R, a []A) error { return f(zeroed(out), a) })
}

// Func2Slices is like [Func1Slices], for two arguments.
func Func2Slices[A, B, R any](name string, f func(out []R, a []A, b []B) error, opts ...FuncOption) func(a, b Expr) Expr {
	return func2(declare(name, opts, f), func(out []R, a []A, b []B) error { return f(zeroed(out), a, b) })
}

// Func3Slices is like [Func1Slices], for three arguments.
func Func3Slices[A, B, C, R any](name string, f func(out []R, a []A, b []B, c []C) error, opts ...FuncOption) func(a, b, c Expr) Expr {
	return func3(declare(name, opts, f), func(out []R, a []A, b []B, c []C) error { return f(zeroed(out), a, b, c) })
}

func zeroed[T any](values []T) []T {
	clear(values)
	return values
}

func func1[A, R any](d native.Declaration, loop func([]R, []A) error) func(Expr) Expr {
	f := native.Function1(d, codecOf[A](), codecOf[R](), loop)
	return func(a Expr) Expr { return apply(f, a) }
}

func func2[A, B, R any](d native.Declaration, loop func([]R, []A, []B) error) func(a, b Expr) Expr {
	f := native.Function2(d, codecOf[A](), codecOf[B](), codecOf[R](), loop)
	return func(a, b Expr) Expr { return apply(f, a, b) }
}

func func3[A, B, C, R any](d native.Declaration, loop func([]R, []A, []B, []C) error) func(a, b, c Expr) Expr {
	f := native.Function3(d, codecOf[A](), codecOf[B](), codecOf[C](), codecOf[R](), loop)
	return func(a, b, c Expr) Expr { return apply(f, a, b, c) }
}

func apply(f *native.Function, args ...any) Expr {
	e := call(ast.Native, args...)
	e.node().Value = f
	return e
}

// Functions of one row.
type (
	rows1[A, R any]       func(A) R
	rows2[A, B, R any]    func(A, B) R
	rows3[A, B, C, R any] func(A, B, C) R
)

func (f rows1[A, R]) loop(out []R, a []A) error {
	for i := range a[:len(out)] {
		out[i] = f(a[i])
	}
	return nil
}

func (f rows2[A, B, R]) loop(out []R, a []A, b []B) error {
	a, b = a[:len(out)], b[:len(out)]
	for i := range out {
		out[i] = f(a[i], b[i])
	}
	return nil
}

func (f rows3[A, B, C, R]) loop(out []R, a []A, b []B, c []C) error {
	a, b, c = a[:len(out)], b[:len(out)], c[:len(out)]
	for i := range out {
		out[i] = f(a[i], b[i], c[i])
	}
	return nil
}
