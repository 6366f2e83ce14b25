package volley_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func numbersIn(t *testing.T, line string) (numbers []float64) {
	t.Helper()
	for text := range strings.FieldsSeq(line) {
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		numbers = append(numbers, f)
	}
	return numbers
}

// wantNear checks that each row of a plan has the given numbers, up to a relative error.
func wantNear(t *testing.T, p volley.Plan, tolerance float64, numbers ...float64) {
	t.Helper()
	eachWay(t, p, func(way string, lines []string, err error) {
		t.Helper()
		near := func(got, want float64) bool { return math.Abs(got-want) <= tolerance*math.Abs(want) }
		if err != nil || len(lines) == 0 || slices.ContainsFunc(lines, func(line string) bool { return !slices.EqualFunc(numbersIn(t, line), numbers, near) }) {
			t.Fatalf("%s: got %v and the error %v, want %v", way, lines, err, numbers)
		}
	})
}

func TestMoments(t *testing.T) {
	p := pairs("x", "2, 4, 4, 4, 5, 5, 7, 9, null", "y", "1, 1, 1, 1, 1, 1, 1, 9, 50")
	wantNear(t, p.Agg(expr.VariancePop("x"), expr.StdDevPop("x"), expr.Variance("x"), expr.StdDev("x"), expr.CovariancePop("x", "y"), expr.Covariance("x", "y"), expr.Corr("x", "y")),
		1e-14, 4, 2, 32.0/7, math.Sqrt(32.0/7), 4, 32.0/7, 2/math.Sqrt(7))
	wantAggregates(t, ints("3"), "NULL 0 NULL 0 NULL", expr.StdDev("v"), expr.StdDevPop("v"), expr.Covariance("v", "v"), expr.CovariancePop("v", "v"), expr.Corr("v", "v"))

	tenths := from(tt.Ints("v", 700, rowNumber)).With(expr.Lit(0.1).As("f"))
	wantAggregates(t, tenths, "0 0 NULL", expr.Variance("f"), expr.Covariance("f", "v"), expr.Corr("v", "f"))
	for _, odd := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), 1e300} {
		wantAggregates(t, from(floats("f", nil, 1, odd, 2)), "NaN NaN NaN", expr.Variance("f"), expr.StdDevPop("f"), expr.Corr("f", "f"))
	}
}

// The sums of these values' squares lack the digits that their variance is in.
func TestMomentsFarFromZero(t *testing.T) {
	const rows = 3600
	p := from(tt.Ints("v", rows, func(row int) int { return 1e10 + row%3 }), tt.Ints("k", rows, func(row int) int { return row / 3 }))
	for _, groups := range []int{1, 4, 40} {
		wantNear(t, p.GroupBy(col("k").Mod(groups).As("g")).Agg(expr.VariancePop("v"), expr.Corr("v", col("v").Mul(-2))).Drop("g"), 1e-5, 2.0/3, -1)
	}
}

func TestQuantiles(t *testing.T) {
	wantAggregates(t, ints("40, 10, null, 30, 20"), "25 17.5 10 40 20 10 30", expr.Median("v"), expr.Quantile("v", 0.25), expr.Quantile("v", 0), expr.Quantile("v", 1),
		expr.QuantileDisc("v", 0.5), expr.QuantileDisc("v", 0), expr.QuantileDisc("v", 0.51))
	wantAggregates(t, from(tt.Ints("v", 100, rowNumber)), "6 54 66", expr.QuantileDisc("v", 0.07), expr.QuantileDisc("v", 0.55), expr.Quantile("v", 2.0/3))
	for _, test := range []struct {
		typ            arrow.DataType
		values, median string
	}{
		{tt.Int64, "-9223372036854775808, 9223372036854775807", "0"},
		{tt.Uint64, "0, 18446744073709551615", "9.223372036854776e+18"},
		{tt.Decimal(9, 2), "'1.25', '1.50'", "1.375"},
		{tt.Float64, "-1.7e308, 1.7e308", "0"},
		{tt.Float64, "'-Inf', 1", "-Inf"},
		{tt.Float64, "'NaN', 1, 2", "2"},
		{arrow.FixedWidthTypes.Duration_s, "1, 4", "3s"},
		{arrow.FixedWidthTypes.Date32, "'2024-01-01', '2024-01-03'", "2024-01-01"},
		{tt.String, "'c', 'a', 'b', 'd'", "b"},
	} {
		wantAggregates(t, from(tt.JSON("v", test.typ, test.values)), test.median, expr.Median("v"))
	}
}

// Groups this large are narrowed down before values are selected.
func TestQuantilesOfLargeGroups(t *testing.T) {
	const rows = 20_001
	r := rand.New(rand.NewPCG(1, 2))
	for name, next := range map[string]func(row int) int{
		"any":      func(int) int { return int(r.Uint64()) },
		"few":      func(int) int { return r.IntN(3) },
		"rising":   rowNumber,
		"outliers": func(row int) int { return []int{math.MinInt64, math.MaxInt64, r.IntN(5000)}[min(row, 2)] },
		"spread":   func(int) int { return int(r.Uint64()) >> r.IntN(64) },
	} {
		values := make([]int, rows)
		for i := range values {
			values[i] = next(i)
		}
		text := func(v int) string { return fmt.Sprintf("%021d", uint64(v)^1<<63) }
		p := fromBatches(tt.Cut(tt.Batch(tt.Ints("v", rows, func(row int) int { return values[row] }), tt.Strings("s", rows, func(row int) string { return text(values[row]) })), 1000)...)
		slices.Sort(values)
		for _, rank := range []int{0, 1, 777, rows / 2, rows - 2} {
			fraction := float64(rank+1) / rows
			lines, _ := profiled(t, p.Agg(expr.QuantileDisc("v", fraction), expr.QuantileDisc("s", fraction)))
			if want := fmt.Sprint(values[rank], " ", text(values[rank])); lines[0] != want {
				t.Errorf("%s, rank %d: got %s, want %s", name, rank, lines[0], want)
			}
			lines, _ = profiled(t, p.Agg(expr.Quantile("v", (float64(rank)+0.5)/(rows-1))))
			lo, hi := float64(values[rank]), float64(values[rank+1])
			if got := numbersIn(t, lines[0])[0]; math.Abs(got-(lo+hi)/2) > 1e-9*max(-lo, hi) {
				t.Errorf("%s: got %v between %v and %v", name, got, lo, hi)
			}
		}
	}
}

// A group-join repeats the rows of each key by another factor, and Final merges those states.
func TestStatesOfRepeatedRows(t *testing.T) {
	const rows = 300
	left := from(tt.Ints("k", rows, func(row int) int { return row % 3 }), tt.Ints("v", rows, func(row int) int { return row % 3 * 1000000 / (row + 1) }))
	joined := left.Join(listed("k", "0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 2"), volley.Inner, volley.Using("k"))
	aggs := []expr.Agg{expr.Quantile("v", 0.3), expr.QuantileDisc("v", 0.05), expr.ApproxQuantile("v", 0.3), expr.Variance("v"), expr.Sum("v"), expr.SumDistinct("v")}
	plain, _ := profiled(t, joined.Agg(aggs...))
	inSteps := joined.GroupBy("k").Partial(aggs...).GroupBy().Final(aggs...)
	if _, profile := profiled(t, inSteps); len(operators(profile.Root, "GroupJoin")) != 1 {
		t.Fatal(profile)
	}
	wantNear(t, inSteps, 1e-12, numbersIn(t, plain[0])...)
}

func TestApproxQuantileKeepsItsError(t *testing.T) {
	r, values := rand.New(rand.NewPCG(3, 4)), make([]float64, 30_000)
	for i := range values {
		values[i] = []float64{r.NormFloat64(), math.Exp(20 * r.NormFloat64()), -1000 * r.ExpFloat64()}[i%3]
	}
	p := fromBatches(tt.Cut(tt.Batch(floats("f", nil, values...)), 1000)...)
	var aggs []expr.Agg
	for percent := range 101 {
		aggs = append(aggs, expr.ApproxQuantile("f", float64(percent)/100))
	}
	lines, _ := profiled(t, p.Agg(aggs...))
	slices.Sort(values)
	for percent, got := range numbersIn(t, lines[0]) {
		if want := values[max(percent*300-1, 0)]; math.Abs(got-want) > 0.008*math.Abs(want) {
			t.Errorf("at %d%%: got %v, want %v", percent, got, want)
		}
	}
	wantNear(t, from(floats("f", nil, math.MaxFloat64, -math.MaxFloat64)).Agg(aggs[0], aggs[100]), 0.008, -math.MaxFloat64, math.MaxFloat64)
	wantAggregates(t, from(floats("f", nil, math.NaN(), math.Inf(1), 127, math.Inf(-1))), "-Inf 127 +Inf NaN", aggs[0], aggs[50], aggs[75], aggs[100])
}

func TestApproxCountDistinctKeepsItsError(t *testing.T) {
	const rows = 600_000
	v := col("v")
	p := from(tt.Ints("v", rows, rowNumber))
	for _, values := range []expr.Expr{v, v.Mul(1 << 32), v.Div(8), v.Cast(tt.String), v.Mul(expr.Decimal("100000000000000000000"))} {
		for _, size := range []int{300, 1000, 10_000, 30_000} {
			errors := p.GroupBy(v.IntDiv(size)).Agg(expr.ApproxCountDistinct(values).As("n")).Select(col("n").Div(size).Sub(1).As("e"))
			lines, _ := profiled(t, errors.Agg(expr.Avg(col("e").Mul(col("e"))), expr.Max(col("e").Mul(col("e")))))
			squares, stated := numbersIn(t, lines[0]), 0.016
			if size <= 384 {
				stated = 0.001
			}
			// The mean of only a few squares may itself be off, by three of its own standard errors.
			if slack := 1 + 3/math.Sqrt(float64(2*rows/size)); math.Sqrt(squares[0]) > stated*slack || math.Sqrt(squares[1]) > 4*stated {
				t.Errorf("%d of %s: the error is %.4f, and at worst %.4f", size, values, math.Sqrt(squares[0]), math.Sqrt(squares[1]))
			}
		}
		if testing.Short() {
			break
		}
	}
}
