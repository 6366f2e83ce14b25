package eval

import (
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
)

var testColumns = []Column{
	{0, arrow.Field{Name: "f", Type: float64Type}},
	{1, arrow.Field{Name: "n", Type: arrow.PrimitiveTypes.Int32}},
	{2, arrow.Field{Name: "s", Type: stringType}},
	{3, arrow.Field{Name: "d", Type: arrow.FixedWidthTypes.Date32}},
}

func bound(t *testing.T, e expr.Expr) *Expr {
	t.Helper()
	scope, _ := NewScope(testColumns)
	result, err := new(Binder).Bind(ast.Expr(e).Node(), scope)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// calls returns how often cbrt is called for the expressions over two batches of the same rows.
func calls(t *testing.T, f *batch.Vector, exprs ...expr.Expr) (count int) {
	usual := functions["cbrt"]
	defer func() { functions["cbrt"] = usual }()
	functions["cbrt"] = onFloat(each(func(f float64) float64 { count++; return f }))
	compiler, b := Compiler{Positions: PositionsOf(testColumns)}, batch.New(nil, 1)
	var nodes []*Node
	for _, e := range exprs {
		nodes = append(nodes, compiler.Compile(bound(t, e)))
	}
	for range 2 {
		b.Reset(&batch.Vectors{f}, f.Len)
		for _, n := range nodes {
			if _, err := n.Eval(b); err != nil {
				t.Fatal(err)
			}
		}
	}
	return count
}

func TestNothingIsComputedTwice(t *testing.T) {
	f, flat, coded := expr.Col("f"), batch.Of(batch.Float64, []float64{1, 2, 3, 4, 5}), batch.NewVector(nil)
	coded.Encode(batch.Of(batch.Int32, []int32{0, 1, 1, 0, 1, 1, 1}), batch.Of(batch.Float64, []float64{1, 2}))
	for _, c := range []struct {
		name       string
		got, wants int
	}{
		{"a constant", calls(t, flat, f.Add(expr.Lit(8).Cbrt())), 1},
		{"a common subexpression", calls(t, flat, f.Cbrt().Add(f.Cbrt()), f.Cbrt().Gt(1)), 2 * 5},
		{"one in a branch", calls(t, flat, expr.When(f.Cbrt().Gt(4), f.Cbrt().Sqrt()).Else(f.Cbrt())), 2 * 5},
		{"a branch of few rows", calls(t, flat, expr.When(f.Gt(4), f.Cbrt()).Else(0)), 2 * 1},
		{"a dictionary", calls(t, coded, f.Add(1).Cbrt().Gt(1)), 2},
	} {
		if c.got != c.wants {
			t.Errorf("%s takes %d calls, want %d", c.name, c.got, c.wants)
		}
	}
}

func TestWhatCanFail(t *testing.T) {
	f, n, s, d, types := expr.Col("f"), expr.Col("n"), expr.Col("s"), expr.Col("d"), arrow.PrimitiveTypes
	for canFail, exprs := range map[bool][]expr.Expr{
		false: {
			n.Cast(types.Int64), n.Cast(DecimalType(12, 2)), n.Cast(types.Float32), n.Cast(stringType), n.Abs(), n.Round(-1), s.TryCast(types.Int8),
			d.Cast(arrow.FixedWidthTypes.Timestamp_ms), d.Year(), s.ILike("a%").Or(n.In(1, 2)), expr.Coalesce(n, 1<<40), f.Ln(),
			d.Lt(expr.Date("1998-12-01").Sub(90)), n.IntDiv(expr.Lit(2).Add(3)),
		},
		true: {
			n.Cast(types.Uint32), n.Cast(DecimalType(11, 2)), f.Cast(types.Float32), s.Cast(types.Int64), d.Cast(arrow.FixedWidthTypes.Timestamp_ns),
			d.Add(1), s.LikeExpr(expr.Param("p", stringType)), expr.Lit(1).IntDiv(0),
		},
	} {
		for _, e := range exprs {
			if bound(t, e).CanFail != canFail {
				t.Errorf("%s: want CanFail to be %v", e, canFail)
			}
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	const rows = 300
	texts, numbers := make([]string, rows), make([]int32, rows)
	for i := range texts {
		texts[i], numbers[i] = []string{"12.5", "special requests", "Köln"}[i%3], int32(i)
	}
	columns := batch.Vectors{batch.Of(batch.Float64, make([]float64, rows)), batch.Of(batch.Int32, numbers), batch.OfStrings(texts), batch.Of(batch.Int32, numbers)}
	n, s, d := expr.Col("n"), expr.Col("s"), expr.Col("d")
	for _, e := range []expr.Expr{
		expr.When(n.In(1, 2), s).When(s.Like("%special%req_ests%"), s.Upper()).Else(s.Substr(2, 2).Concat(n.Cast(stringType))),
		s.TryCast(DecimalType(9, 2)).Round(1), s.In("a", "b", "c", "d", "Köln"), s.RegexpReplace(`\d+`, "#"), s.Trim().Replace("e", "ee").SplitPart(" ", 2),
		d.Add(expr.Interval(1, 0, 0)).DateTrunc("month").Year(), expr.Greatest(n, 5).Pow(1.5).Cast(int64Type),
	} {
		node, b := (&Compiler{Positions: PositionsOf(testColumns)}).Compile(bound(t, e)), batch.New(nil, len(columns))
		run := func() {
			b.Reset(&columns, rows)
			if _, err := node.Eval(b); err != nil {
				t.Fatal(err)
			}
		}
		run()
		if allocations := testing.AllocsPerRun(10, run); allocations > 0 {
			t.Errorf("%s allocates %v times for each batch", e, allocations)
		}
	}
}
