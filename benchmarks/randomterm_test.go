//go:build duckdb_arrow

package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

// A kind is a set of types that behave alike.
type kind int

const (
	boolean kind = iota
	integer
	decimal
	float
	text
	date
	timestamp
	list
)

var (
	flatKinds   = []kind{boolean, integer, integer, decimal, float, text, text, date, timestamp}
	numberKinds = []kind{integer, integer, decimal, float}
)

// traits are what is known of some values, so that nothing computed from them overflows in either engine.
type traits struct {
	kind          kind
	digits, scale int     // of a number: at most so many before the point, and of a decimal so many after it
	tolerance     float64 // if not 0, the engines may differ by that share, and nothing is computed from it
}

const (
	mostDigits, mostScale = 18, 6
	unbounded             = 1000 // the digits of floats that may not be finite
)

// A term is an expression for both engines.
type term struct {
	expr.Expr
	sql  string
	name string // of a column
	traits
}

// newTerm casts the SQL to one type for each kind, which is wide enough for what Volley would compute from it.
func newTerm(e expr.Expr, sql string, t traits) term {
	typ := []string{"BOOLEAN", "BIGINT", fmt.Sprintf("DECIMAL(%d, %d)", 20+t.scale, t.scale), "DOUBLE", "VARCHAR", "DATE", "TIMESTAMP", "BIGINT[]"}[t.kind]
	return term{Expr: e, sql: "(" + sql + ")::" + typ, traits: t}
}

func columnNamed(name string, t traits) term {
	c := newTerm(expr.Col(name), name, t)
	c.name = name
	return c
}

func (t term) comparable() bool { return t.kind != list && t.tolerance == 0 }

func textsOf[T any](things []T, text func(T) string) []string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = text(thing)
	}
	return texts
}

func namesOf(columns []term) []string { return textsOf(columns, func(c term) string { return c.name }) }

func sqlOf(terms []term) string {
	return strings.Join(textsOf(terms, func(t term) string { return t.sql }), ", ")
}

func exprsOf(terms []term) []expr.Expr {
	exprs := make([]expr.Expr, len(terms))
	for i, t := range terms {
		exprs[i] = t.Expr
	}
	return exprs
}

func (g *generator) literal(k kind) term {
	n := g.IntN(pick(g.Rand, 4, 8, 8, 300)) - 2
	day := time.Date(1999, 12, 29+n, 0, 0, 0, 0, time.UTC)
	quoted := func(e expr.Expr, v any, t traits) term { return newTerm(e, fmt.Sprintf("'%v'", v), t) }
	switch t := (traits{kind: k, digits: 3}); k {
	case boolean:
		return quoted(expr.Lit(n%2 == 0), n%2 == 0, t)
	case integer:
		return quoted(expr.Lit(n), n, t)
	case decimal:
		digits := fmt.Sprintf("%.2f", float64(n)/4)
		t.scale = 2
		return quoted(expr.Decimal(digits), digits, t)
	case float: // the cast keeps it from taking the type of an integer beside it
		return quoted(expr.Lit(float64(n)/4).Cast(arrow.PrimitiveTypes.Float64), float64(n)/4, t)
	case text:
		s := pick(g.Rand, "", "a", "ab", "b", "é", " ", ",", "1", fmt.Sprint(n), fmt.Sprint("a prefix that takes up more than three words, ", n))
		return quoted(expr.Lit(s), s, t)
	case date:
		return quoted(expr.Date(day.Format(time.DateOnly)), day.Format(time.DateOnly), t)
	default:
		return quoted(expr.Lit(day.Format(time.DateTime)).Cast(&arrow.TimestampType{Unit: arrow.Microsecond}), day.Format(time.DateTime), t)
	}
}

// column returns an exact column of one of some kinds, if there is one.
func (g *generator) column(columns []term, kinds ...kind) (term, bool) {
	for _, i := range g.Perm(len(columns)) {
		if slices.Contains(kinds, columns[i].kind) && columns[i].tolerance == 0 {
			return columns[i], true
		}
	}
	return term{}, false
}

// term returns an exact term of one of some kinds, which reads columns where it can.
func (g *generator) term(columns []term, depth int, kinds ...kind) term {
	c, ok := g.column(columns, kinds...)
	if ok && depth <= 0 {
		return c
	}
	for tries := 0; tries < 40 && depth >= 0; tries++ {
		if t, fit := g.call(columns, depth-1); fit && t.tolerance == 0 && slices.Contains(kinds, t.kind) {
			return t
		}
	}
	if ok {
		return c
	}
	return g.literal(pick(g.Rand, kinds...))
}

// operand returns a term or a literal.
func (g *generator) operand(columns []term, depth int, kinds ...kind) term {
	if g.oneIn(2) {
		return g.literal(pick(g.Rand, kinds...))
	}
	return g.term(columns, depth, kinds...)
}

// call applies a function to a term of some column, and reports whether the result is safe.
func (g *generator) call(columns []term, depth int) (term, bool) {
	x, ok := g.column(columns, append(flatKinds[:len(flatKinds):len(flatKinds)], list)...)
	if !ok {
		return x, false
	} else if depth > 0 && x.kind != list {
		x = g.term(columns, depth, x.kind)
	}
	other := func(kinds ...kind) term { return g.operand(columns, min(depth, 0), kinds...) }
	t := g.apply(x, other)
	return t, t.scale <= mostScale && (t.digits <= mostDigits || t.kind != integer && t.kind != decimal)
}

// peers returns the kinds that can be compared with one.
func peers(k kind) []kind {
	switch k {
	case integer, decimal, float:
		return append([]kind{k, k, k}, numberKinds...)
	case date, timestamp:
		return []kind{k, date, timestamp}
	}
	return []kind{k}
}

func (g *generator) condition(columns []term) term {
	x := g.term(columns, g.IntN(3), flatKinds...)
	if x.kind == boolean {
		return x
	}
	return g.test(x, func(kinds ...kind) term { return g.operand(columns, g.IntN(2), kinds...) })
}
