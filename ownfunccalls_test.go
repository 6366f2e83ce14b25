package volley_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// A witness is a function that notes what it is called with.
type witness struct {
	mu    sync.Mutex
	calls map[string]int
}

func (w *witness) length(s string) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.calls == nil {
		w.calls = map[string]int{}
	}
	w.calls[s]++
	return len(s)
}

func TestOwnFunctionSeesOnlyItsRows(t *testing.T) {
	entries := tt.JSON("s", tt.String, "'unused', 'a', 'bad', 'ccc', null")
	for _, s := range []tt.Column{tt.JSON("s", tt.String, "'a', 'bad', 'ccc', null, 'a', null"), tt.Dictionary(entries, "1, 2, 3, 4, 1, null")} {
		var w witness
		f, ok := expr.Func1("f", w.length)(col("s")), col("k").Ne(1)
		p, keys := from(s, tt.Ints("k", 6, rowNumber)), from(tt.JSON("j", tt.Int64, "0, 3, 2"))
		wantInOrder(t, p.Filter(ok, f.Gt(1)).Select("s"), "ccc")
		wantInOrder(t, p.Filter(ok.Not().Or(f.Gt(1))).Select("s"), "bad; ccc")
		wantInOrder(t, p.Filter(ok).Select(f), "1; 3; NULL; 1; NULL")
		wantInOrder(t, p.Select(expr.When(ok, f).Else(0)), "1; 0; 3; NULL; 1; NULL")
		wantInOrder(t, p.Select(expr.Func1("f", w.length)(col("s").NullIf("bad"))), "1; NULL; 3; NULL; 1; NULL")
		want(t, p.Agg(expr.Sum(f).Where(ok)), "5")
		want(t, p.Join(keys, volley.Inner, volley.On("k", "j")).Filter(f.Gt(1)).Select("s"), "ccc")
		want(t, p.Filter(ok).Join(keys, volley.Inner, volley.On(f, "j"), volley.BuildRight()).Select("s"), "ccc")
		if len(w.calls) != 2 {
			t.Errorf("it was called with %v", w.calls)
		}
	}
}

func TestOwnFunctionIsCalledSparingly(t *testing.T) {
	var w witness
	length := expr.Func1("f", w.length)
	calls := func(p volley.Plan, rows string) map[string]int {
		t.Helper()
		w.calls = nil
		if lines, _ := profiled(t, p, volley.Workers(1), volley.BatchRows(8)); strings.Join(lines, "; ") != rows {
			t.Fatalf("got %v, want %s", lines, rows)
		}
		return w.calls
	}
	p := from(tt.Dictionary(tt.JSON("s", tt.String, "'a', 'bb', 'ccc'"), strings.Repeat("0, null, ", 20)+strings.Repeat("2, 1, ", 20)+"0"))
	if got := calls(p.Agg(expr.Sum(length(col("s")))), "121"); fmt.Sprint(got) != "map[a:1 bb:1 ccc:1]" {
		t.Errorf("a dictionary: %v", got)
	}
	if got := calls(p.Agg(expr.Sum(length(expr.Lit("xy")))), "162"); got["xy"] != 1 {
		t.Errorf("a constant: %v", got)
	}
	if got := calls(from(tt.JSON("s", tt.String, "'a', 'a'")).Select(length(col("s")).Add(length(col("s")))), "2; 2"); got["a"] != 2 {
		t.Errorf("a common subexpression: %v", got)
	}
}

func TestOwnFunctionsOfOneNameStayApart(t *testing.T) {
	plus := func(n int) expr.Expr { return expr.Func1("like", func(v int) int { return v + n })(col("v")) }
	p := from(tt.Ints("v", 2, rowNumber))
	wantInOrder(t, p.Select(plus(10).As("a"), plus(20).As("b"), plus(1).Mul(plus(2))), "10 20 2; 11 21 6")
	want(t, p.Agg(expr.Sum(plus(10)).As("a"), expr.Sum(plus(20)).As("b")), "21 41")
	wantInOrder(t, p.Filter(plus(1).Gt(0), plus(-1).Lt(0)), "0")
}

func TestNeverFailsLetsAConditionMove(t *testing.T) {
	for moves, opts := range map[bool][]expr.FuncOption{false: nil, true: {expr.NeverFails()}} {
		odd := expr.Func1("odd", func(v int) bool { return v%2 == 1 }, opts...)
		lines, profile := profiled(t, from(tt.Ints("v", 4, rowNumber)).Sort(expr.Desc("v")).Filter(odd(col("v"))))
		if inScan := len(operators(profile.Root, "Scan")[0].Filters) == 1; inScan != moves || strings.Join(lines, " ") != "3 1" {
			t.Errorf("got %v from\n%v", lines, profile)
		}
	}
}
