package volley_test

import (
	"context"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// BenchmarkOwn times functions, aggregates and a store of our own beside the built-in ones, on one worker.
func BenchmarkOwn(b *testing.B) {
	for _, rows := range []int{1000, 2_000_000} {
		table := tt.Batch(
			tt.Ints("id", rows, rowNumber),
			tt.Ints("v", rows, func(row int) int { return row * 7919 % 100_003 }),
			tt.Ints("few", rows, func(row int) int { return row * 7919 % 100_003 % 4 }),
			tt.Strings("s", rows, func(row int) string { return fmt.Sprint("item-", row*31%100_003) }),
		)
		for _, c := range ownCases(table) {
			b.Run(fmt.Sprint(c.name, "/", rows), func(b *testing.B) {
				stmt, err := volley.New(volley.Config{Workers: 1}).Prepare(c.plan)
				for b.ReportAllocs(); err == nil && b.Loop(); {
					for _, failure := range stmt.Run(b.Context()) {
						err = failure
					}
				}
				if err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}

type ownCase struct {
	name string
	plan volley.Plan
}

func ownCases(table arrow.RecordBatch) (cases []ownCase) {
	add := func(name string, ways []string, plan func(way int) volley.Plan) {
		for i, way := range ways {
			cases = append(cases, ownCase{name + "/" + way, plan(i)})
		}
	}
	p, v, s, forms := fromBatches(table), col("v"), col("s"), []string{"built-in", "rows", "slices"}
	function := func(name string, of func(any) expr.Agg, calls ...expr.Expr) {
		add(name, forms[:len(calls)], func(i int) volley.Plan { return p.Agg(of(calls[i])) })
	}
	times := expr.Func2("times", func(a, b int64) int64 { return a * b })
	timesAll := expr.Func2Slices("times", func(out, a, b []int64) error {
		for i := range out {
			out[i] = a[i] * b[i]
		}
		return nil
	})
	function("multiply", expr.Sum, v.Mul(v), times(v, v), timesAll(v, v))
	nulls := col("few").NullIf(0)
	function("multiply NULLs", expr.Sum, v.Mul(nulls), times(v, nulls), timesAll(v, nulls))
	function("cbrt", expr.Sum, v.Cbrt(), expr.Func1("cbrt", math.Cbrt)(v))
	function("contains", expr.BoolOr, s.Contains("77"), expr.Func2("contains", strings.Contains)(s, expr.Lit("77")))
	function("trim", expr.Max, s.Trim(), expr.Func1("trim", strings.TrimSpace)(s))

	sumAll := expr.Agg1Slices("total", func(total *int64, run []int64) {
		sum := *total
		for _, v := range run {
			sum += v
		}
		*total = sum
	}, plus, asItIs[int64])
	for _, keys := range [][]string{{}, {"few"}, {"v"}} {
		sums := []expr.Agg{expr.Sum("id"), ownSum("id"), sumAll("id")}
		add(fmt.Sprint("sum by ", keys), forms, func(i int) volley.Plan { return p.GroupBy(keys).Agg(sums[i]) })
	}
	list := expr.Agg1("middle", func(all *[]int64, v int64) { *all = append(*all, v) }, appendAll[int64], middle)
	add("median by v", forms[:2], func(i int) volley.Plan { return p.GroupBy(v).Agg([]expr.Agg{expr.Median("id"), list("id")}[i]) })

	for _, segmentRows := range []int64{1000, scan.ChunkRows} {
		segments := tt.Cut(table, segmentRows)
		sources := []volley.Plan{fromBatches(segments...), volley.From(scan.Store(table.Schema(), func(context.Context) (scan.Snapshot, error) {
			snapshot := scan.Snapshot{ZeroCopy: true, Read: func(_ context.Context, c scan.Chunk) (arrow.Array, error) {
				return array.NewSlice(segments[c.Segment].Column(c.Field), int64(c.From), int64(c.To)), nil
			}}
			for _, segment := range segments {
				snapshot.Segments = append(snapshot.Segments, int(segment.NumRows()))
			}
			return snapshot, nil
		}))}
		ways := []string{"built-in", "store"}
		add(fmt.Sprint("scan ", segmentRows), ways, func(i int) volley.Plan { return sources[i].Filter(v.Lt(1000)).Agg(expr.Sum("id"), expr.Max(s)) })
		add(fmt.Sprint("output ", segmentRows), ways, func(i int) volley.Plan { return sources[i] })
	}
	return cases
}
