package parquetio_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// TestFunctionsOfAColumn checks that no function is taken for monotone that is not, and that those which are do prune.
// The table is joined to a few of its own values of each function, and tested for NULL.
func TestFunctionsOfAColumn(t *testing.T) {
	const rows = 400
	random, n := rand.New(rand.NewPCG(3, 4)), col("n")
	// Clocks there went from 00:01 back to 23:01 of the day before.
	fallBack, zoned := time.Date(2000, 10, 29, 2, 31, 0, 0, time.UTC).Unix(), &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "America/St_Johns"}
	data := table(tt.Ints("n", rows, func(row int) int { return 7*(row-rows/2) + random.IntN(20) })).With(
		n.Cast(tt.Int32).Cast(arrow.FixedWidthTypes.Date32).As("day"), n.Mul(30_000_000).Cast(arrow.FixedWidthTypes.Timestamp_ms).As("at"),
		n.Mul(10).Add(fallBack).Mul(1000).Cast(zoned).As("local"), n.Mul(expr.Decimal("0.37")).As("price"), n.Div(3).As("float"),
		n.Cast(tt.String).As("text"),
	)
	p := open(t, folderOf(t, map[string][]byte{"f": encode(t, data, pagesOf(16)...)}))
	day, at, local, price, float := col("day"), col("at"), col("local"), col("price"), col("float")
	for prunes, functions := range map[bool][]expr.Expr{
		true: {
			n.Add(5), expr.Lit(5).Sub(n), n.Mul(3), n.IntDiv(10), n.Cast(tt.Int16), n.Cast(tt.Float64), n.Round(-2), expr.Lit(1).Sub(n.Mul(2)).Cast(tt.Decimal(9, 1)),
			price.Cast(tt.Int32), price.Floor(), price.Round(1), price.Mul(0.5),
			float.Cast(arrow.PrimitiveTypes.Float32), day.Year(), day.DateTrunc("month"), day.Cast(arrow.FixedWidthTypes.Timestamp_us),
			at.Cast(arrow.FixedWidthTypes.Date32), at.TimeBucket(50 * time.Hour), at.Add(time.Hour), expr.Lit(time.Unix(0, 0)).Sub(at), at.Cast(tt.Int64), local,
		},
		false: {
			n.Mul(-3), n.Mod(100), n.Mul(n), n.Cast(tt.String), n.Cast(tt.Bool), n.TryCast(arrow.PrimitiveTypes.Int8), expr.Lit(9000).IntDiv(n.Add(5000)), n.Add(nil),
			day.Month(), at.Cast(arrow.FixedWidthTypes.Time32ms), local.Cast(arrow.FixedWidthTypes.Date32), local.DateTrunc("day"), col("text").Cast(tt.Int64),
		},
	} {
		for _, f := range functions {
			var skipped int64
			for range 4 {
				value := data.Select(f.As("key")).Offset(random.Int64N(rows)).Limit(1)
				for _, kept := range []func(volley.Plan) volley.Plan{
					func(p volley.Plan) volley.Plan {
						return p.Join(value, volley.Semi, volley.On(f, "key"), volley.NullsEqual(), volley.BuildRight())
					},
					func(p volley.Plan) volley.Plan { return p.Filter(f.IsNull()) },
				} {
					rows, _ := run(t, kept(data).Select("n").Sort(expr.Asc("n")))
					skipped += pruned(want(t, kept(p).Select("n").Sort(expr.Asc("n")), rows).Root)[2]
				}
			}
			if prunes && skipped == 0 {
				t.Errorf("%v pruned no page", f)
			}
		}
	}

	for range 100 {
		word := fmt.Sprint(random.IntN(3000) - 1500)
		prefix, members := word[:1+random.IntN(len(word))], roaring64.BitmapOf(random.Uint64N(1500), random.Uint64N(1500), 1<<63)
		test := []expr.Expr{
			col("text").Like(prefix + "%"), col("text").Like(prefix + "_%"), col("text").Like(prefix + "%1"), col("text").Like(word), col("text").Like("_" + prefix + "%"),
			col("text").StartsWith(prefix), n.InBitmap(members), n.In(random.IntN(1500), -random.IntN(1500), 0.5),
		}[random.IntN(8)]
		for _, test := range []expr.Expr{test, test.Not()} {
			rows, _ := run(t, data.Filter(test).Select("n"))
			want(t, p.Filter(test).Select("n"), rows)
		}
	}
}
