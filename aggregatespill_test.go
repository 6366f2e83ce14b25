package volley_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// digest sums up the groups of some aggregates, in a way that tells which group has which result.
func digest(p volley.Plan, key expr.Expr, aggs ...expr.Agg) volley.Plan {
	named, sums := make([]expr.Agg, len(aggs)), []expr.Agg{expr.CountAll()}
	for i, agg := range aggs {
		name := fmt.Sprint("a", i)
		result := col(name).Cast(tt.Int64).Mod(1009)
		named[i], sums = agg.As(name), append(sums, expr.Sum(result.Mul(col("key").Mod(1013).Add(1))).As(name))
	}
	return p.GroupBy(key.As("key")).Agg(named...).Agg(sums...)
}

// longText is text of digits that does not fit a word.
func longText(e expr.Expr) expr.Expr { return e.Add(1_000_000_000_000).Cast(tt.String) }

func TestEveryStateSpills(t *testing.T) {
	p, v := scattered("k", "v", 80_000, 0), col("v")
	wide := v.Mul(expr.Decimal("100000000000000000000"))
	for _, aggs := range [][]expr.Agg{
		{},
		{expr.CountAll(), expr.Sum(v), expr.Avg(v.Div(2)), expr.VariancePop(v.Mod(2).Mul(2)), expr.BoolOr(v.Gt(9000))},
		{expr.Max(longText(v)), expr.ArgMin(longText(v), wide), expr.AnyValue(longText(col("k"))), expr.ApproxCountDistinct(v), expr.ApproxQuantile(v, 1)},
		{expr.CountDistinct(v.Mod(3)), expr.SumDistinct(v), expr.Median(v), expr.QuantileDisc(longText(v), 1), expr.Median(v.Mod(5)).Distinct(), expr.CountAll()},
	} {
		spilled(t, digest(p, col("k"), aggs...), 4<<20, "partitions of groups")
	}
}

func TestNestedAndDirtyValuesSpill(t *testing.T) {
	p := from(tt.JSON("k", tt.Int64, "1, 2, 1"), tt.JSON("list", arrow.ListOf(tt.Int32), "[1], [2, 3], [4]"), tt.Strings("s", 3, func(row int) string { return fmt.Sprint("not UTF-8: \xff", row) }))
	groups := p.GroupBy("k").Agg(expr.ArgMax("list", "s"), expr.Max("s").As("s")).With(col("s").ByteLength().As("s"))
	want(t, groups, "1 [4] 13; 2 [2,3] 13")
	if _, profile := profiled(t, groups, volley.SpillAfter(1)); profile.SpilledBytes == 0 {
		t.Error(profile)
	}
}

func TestAggregationThatNearlyFitsSpillsLittle(t *testing.T) {
	const rows = 600_000
	p := digest(scattered("k", "v", rows, 0), col("k"), expr.Sum("v"))
	for fits := int64(64 << 20); ; fits = fits / 10 * 9 {
		if _, profile := profiled(t, p, volley.SpillAfter(fits), volley.Workers(1)); profile.SpilledBytes > 0 {
			if all := int64(16 * rows); profile.SpilledBytes > all/2 {
				t.Fatalf("it spilled more than half of %d bytes:\n%v", all, profile)
			}
			return
		}
	}
}

// Each of the 64 partitions is larger than the whole budget.
func TestSpilledPartitionsSplitAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long")
	}
	var aggs []expr.Agg
	for i := range 8 {
		aggs = append(aggs, expr.CovariancePop(col("v").Mod(2).Mul(2), col("v").Mod(2).Mul(2*i)))
	}
	spilled(t, digest(scattered("k", "v", 400_000, 0), col("k"), aggs...), 2<<20, "spilled 64 of 64")
}

func TestAscendingKeysSpill(t *testing.T) {
	p := digest(fromBatches(tt.Cut(tt.Batch(tt.Ints("v", 400_000, rowNumber)), 2048)...), col("v").IntDiv(3), expr.Sum("v"), expr.Median("v"))
	if _, profile := profiled(t, p); !strings.Contains(profile.String(), "keys came in order") {
		t.Fatal(profile)
	}
	spilled(t, p, 8<<20, "partitions of groups")
}

// valuesOfAGroup need more than the budget of the tests below, each by itself.
var valuesOfAGroup = []expr.Agg{
	expr.CountDistinct("v"), expr.SumDistinct(col("v").IntDiv(2)), expr.Median("v"), expr.Quantile("v", 0.001), expr.QuantileDisc(longText(col("v")), 0.9),
	expr.QuantileDisc("v", 1), expr.Median(col("v").Mul(col("v")).Mod(400_009)).Distinct(), expr.Max(longText(col("v"))), expr.CountAll(),
}

func TestValuesOfOneGroupSpill(t *testing.T) {
	p := scattered("k", "v", 300_000, 0)
	spilled(t, p.Agg(valuesOfAGroup...), 4<<20, "spilled the group's values")
	if testing.Short() {
		return
	}
	twoLarge := expr.When(col("v").Mod(5000).Eq(0), col("v")).Else(col("v").Mod(2))
	spilled(t, digest(p, twoLarge, valuesOfAGroup[:3]...), 4<<20, "partitions of groups")

	states := p.GroupBy(col("v").Mod(50_000).As("shard")).Partial(valuesOfAGroup[:3]...)
	spilled(t, states.GroupBy().Final(valuesOfAGroup[:3]...), 12<<20, "partitions of groups", "spilled the group's values")
}

func TestStoredStateMustFit(t *testing.T) {
	p := scattered("k", "v", 600_000, 0).GroupBy().Partial(expr.Median("v"))
	_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), p, volley.MemoryLimit(4<<20)))
	checkError(t, err, volley.ErrMemoryLimit, "aggregate")
}

func TestAggregationsShareOneBudget(t *testing.T) {
	p := scattered("k", "v", 300_000, 0).Distinct().GroupBy("k").Agg(expr.Min("v").As("v")).GroupBy("v").Agg(expr.Max("k").As("k"))
	spilled(t, summary(p.Sort(expr.Desc("k")).Limit(100_000), "k", "v"), 8<<20, "partitions of groups")
}
