package oracle

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/kernels"
)

// TestFunctionsAgainstReference has many functions in each case, where a random plan has few.
func TestFunctionsAgainstReference(t *testing.T) {
	defer kernels.Use(kernels.Current())
	seen := map[string]int{}
	count := (*seeds + 3) / 4
	if testing.Short() {
		count = min(count, 50)
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		input := g.relation(g.IntN(2) * g.IntN(2))
		if _, ok := g.someColumn(input.columns, isFlat); !ok || len(input.rows) > 1000 {
			continue
		}
		var terms []term
		for len(terms) < 6 {
			before, f := g.outlook, g.function(input.columns, 1+g.IntN(3))
			f.name = ""
			if g.project(input, []term{f}); g.outlook == before || g.oneIn(10) {
				terms = append(terms, f)
			} else {
				g.outlook = before
			}
		}
		want, exprs := g.project(input, terms)
		want = want.then(func(p volley.Plan) volley.Plan { return p.Select(exprs) })
		for variant := range uint64(2) {
			trial := trial{generator: g, want: want, random: rand.New(rand.NewPCG(seed, 1+variant)), plain: variant == 0}
			if err := trial.run(); err != nil {
				t.Fatalf("seed %d, variant %d (%s): %v\n%s\n%v", seed, variant, trial.settings, err, exprs, input.columns)
			}
			seen[trial.outcome]++
		}
	}
	if count >= 100 && (seen["rows"] < seen["error"] || seen["error"] == 0) {
		t.Errorf("the outcomes were %v", seen)
	}
}

// function returns a flat term that calls a scalar function. There must be a flat column.
func (g *generator) function(columns []column, depth int) term {
	if c, ok := g.someColumn(columns, func(t arrow.DataType) bool { return !isFlat(t) }); ok && g.oneIn(5) {
		return g.part(c)
	}
	a := g.operand(columns, depth-1)
	if depth > 1 && g.oneIn(2) {
		a = g.function(columns, depth-1)
	}
	if g.oneIn(2) {
		switch classOf(a.typ) {
		case texts:
			return g.ofText(columns, a)
		case exacts, floats:
			return g.ofNumber(a)
		case instants:
			return g.ofInstant(a)
		}
	}
	return pick(g.Rand, g.conditional, g.conditional, g.membership, g.cast, g.ownFunction)(columns, a, depth)
}

// apply returns a function of terms that is NULL if any of them is.
func apply(e expr.Expr, t arrow.DataType, f func(args []value) value, args ...term) term {
	return term{Expr: e, column: column{typ: t, signless: args[0].signless}, eval: func(r row) value {
		values := evalAll(args, r)
		if slices.Contains(values, nil) {
			return nil
		}
		return f(values)
	}}
}

func evalAll(terms []term, r row) (values []value) {
	for _, t := range terms {
		values = append(values, t.eval(r))
	}
	return values
}

func integer(n int) value { return big.NewRat(int64(n), 1) }

// like returns a term of exactly a's type.
func (g *generator) like(columns []column, a term, depth int) term {
	for range 20 {
		b := g.literal(a.typ)
		if g.oneIn(2) {
			b = g.operand(columns, depth-1)
		} else if r, ok := b.eval(nil).(*big.Rat); ok && !fits(r, a.typ) {
			continue
		}
		if arrow.TypeEqual(a.typ, b.typ) {
			return b
		}
	}
	return constant(expr.Lit(nil), a.typ, nil)
}

// conditional returns a function that gives one of its arguments.
func (g *generator) conditional(columns []column, a term, depth int) term {
	b, c := g.like(columns, a, depth), g.like(columns, a, depth)
	t := term{column: column{typ: a.typ, signless: a.signless || b.signless || c.signless}}
	switch first, second := g.condition(columns, depth-1), g.condition(columns, depth-1); g.IntN(6) {
	case 0:
		t.Expr, t.eval = expr.When(first.Expr, a.Expr).End(), func(r row) value {
			if first.eval(r) == true {
				return a.eval(r)
			}
			return nil
		}
	case 1, 2:
		t.Expr, t.eval = expr.When(first.Expr, b.Expr).When(second.Expr, a.Expr).Else(c.Expr), func(r row) value {
			if first.eval(r) == true {
				return b.eval(r)
			} else if second.eval(r) == true {
				return a.eval(r)
			}
			return c.eval(r)
		}
	case 3:
		t.Expr, t.eval = expr.Coalesce(a.Expr, b.Expr, c.Expr), func(r row) (v value) {
			for _, arg := range []term{a, b, c} {
				if v = arg.eval(r); v != nil {
					break
				}
			}
			return v
		}
	case 4:
		b = g.comparand(columns, a)
		t.Expr, t.eval = a.NullIf(b.Expr), func(r row) value {
			if comparison("=", a, b).eval(r) == true {
				return nil
			}
			return a.eval(r)
		}
	default:
		sign := pick(g.Rand, -1, 1)
		t.signless = classOf(a.typ) == floats
		t.Expr = map[int]func(...any) expr.Expr{-1: expr.Least, 1: expr.Greatest}[sign](b.Expr, a.Expr, c.Expr)
		t.eval = func(r row) (best value) {
			for _, v := range evalAll([]term{a, b, c}, r) {
				if v != nil && (best == nil || compare(v, a.typ, best, a.typ) == sign) {
					best = v
				}
			}
			return best
		}
	}
	return t
}

func (g *generator) membership(columns []column, a term, _ int) term {
	if arrow.IsInteger(a.typ.ID()) && g.oneIn(3) {
		members := roaring64.BitmapOf(pick(g.Rand, 0, 1<<31, 1<<63, 1<<64-1, uint64(7)), g.Uint64N(5), g.Uint64N(400))
		return apply(a.InBitmap(members), fixed.Boolean, func(v []value) value {
			n := v[0].(*big.Rat).Num()
			return n.IsUint64() && members.Contains(n.Uint64())
		}, a)
	}
	if b := g.comparand(columns, a); g.oneIn(4) {
		return boolean(a.IsDistinctFrom(b.Expr), func(r row) value {
			if x, y := a.eval(r), b.eval(r); x == nil || y == nil {
				return x != nil || y != nil
			}
			return comparison("<>", a, b).eval(r)
		})
	}
	var members []expr.Expr
	var tests []term
	for range pick(g.Rand, 1, 2, 3, 5, 20) {
		member := g.literal(a.typ)
		if g.oneIn(10) {
			member = g.comparand(columns, a)
		}
		members, tests = append(members, member.Expr), append(tests, comparison("=", a, member))
	}
	return boolean(a.In(members), func(r row) value {
		switch results := evalAll(tests, r); {
		case slices.Contains(results, true):
			return true
		case slices.Contains(results, nil):
			return nil
		}
		return false
	})
}
