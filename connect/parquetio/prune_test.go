package parquetio_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// pruned returns the files, row groups and pages that a plan's filters ruled out, and their rows.
func pruned(o *volley.OperatorProfile) (sum [4]int64) {
	for _, f := range o.Filters {
		sum = [4]int64{sum[0] + f.Pruned.Files, sum[1] + f.Pruned.RowGroups, sum[2] + f.Pruned.Pages, sum[3] + f.Pruned.Rows}
	}
	for _, input := range o.Inputs {
		for i, n := range pruned(input) {
			sum[i] += n
		}
	}
	return sum
}

// pagesOf makes pages of so many values.
func pagesOf(rows int64, more ...parquet.WriterProperty) []parquet.WriterProperty {
	return append(more, parquet.WithBatchSize(rows), parquet.WithDataPageSize(1))
}

func TestPruning(t *testing.T) {
	const page, group, file, rows = 128, 16 * 128, 8 * 16 * 128, 4 * 8 * 16 * 128
	files := map[string][]byte{}
	for f := range rows / file {
		at := func(value func(n int) int) func(int) int { return func(row int) int { return value(f*file + row) } }
		p := table(
			tt.Ints("n", file, at(func(n int) int { return n })),
			tt.Ints("scattered", file, at(func(n int) int { return 2 * (n * 7919 % rows) })),
			tt.Strings("name", file, func(row int) string { return fmt.Sprintf("n%05d", f*file+row) }),
			tt.Strings("tag", file, func(row int) string { return []string{"a", "z", fmt.Sprint("g", (f*file+row)/group, "!")}[row%3] }),
		).With(
			col("n").Cast(tt.Int32).Cast(arrow.FixedWidthTypes.Date32).As("day"), col("n").Cast(arrow.FixedWidthTypes.Timestamp_ms).As("at"),
			expr.When(col("n").Ne(777), col("n")).End().As("gap"),
		)
		files[fmt.Sprint("f=", f, "/part")] = encode(t, p, pagesOf(page, parquet.WithMaxRowGroupLength(group),
			parquet.WithBloomFilterEnabledFor("scattered", true), parquet.WithBloomFilterNDV(group), parquet.WithBloomFilterFPP(1e-5),
			parquet.WithDictionaryDefault(false), parquet.WithDictionaryFor("tag", true))...)
	}
	p := open(t, folderOf(t, files))
	join := func(name string, keys volley.Plan) volley.Plan {
		return p.Join(keys, volley.Semi, volley.Using(name), volley.BuildRight())
	}
	const wholeFiles, groups, pages = 0, 1, 2
	for name, c := range map[string]struct {
		plan  volley.Plan
		level int
		read  int64
	}{
		"partition":        {p.Filter(col("f").Mod(3).Eq(1)), wholeFiles, file},
		"range":            {p.Filter(col("n").Ge(page), col("n").Lt(3*page)), pages, 2 * page},
		"or and not":       {p.Filter(col("n").Ge(5).And(col("n").Le(rows - 5)).Not()), pages, 2 * page},
		"partition or row": {p.Filter(col("f").Eq(1).Or(col("n").Eq(0))), groups, file + page},
		"parameter":        {p.Filter(col("n").Eq(expr.Param("p", tt.Int32))), pages, page},
		"null":             {p.Filter(col("gap").IsNull()), pages, page},
		"list":             {p.Filter(col("n").In(1, 2, 1000, 60000, nil)), pages, 3 * page},
		"bitmap":           {p.Filter(col("n").Sub(500).InBitmap(roaring64.BitmapOf(0, 1, 9000, 1<<40))), pages, 2 * page},
		"starts with":      {p.Filter(col("name").StartsWith("n0001")), pages, page},
		"bucket":           {p.Filter(col("at").DateTrunc("second").Eq(time.Unix(0, 0))), pages, 8 * page},
		"prefix":           {p.Filter(col("name").Like("n0001_%")), pages, page},
		"not a prefix":     {p.Filter(col("name").Like("n0%").Not(), col("n").Lt(10112)), pages, page},
		"year":             {p.Filter(col("day").Year().Eq(1970)), pages, 3 * page},
		"finer unit":       {p.Filter(col("at").Lt(expr.Lit(1500).Cast(arrow.FixedWidthTypes.Timestamp_us))), pages, page},
		"arithmetic":       {p.Filter(expr.Lit(10).Sub(col("n")).Mul(2).Gt(0.5)), pages, page},
		"bloom filter":     {p.Filter(col("scattered").Eq(2 * 7919)), groups, group},
		"dictionary":       {p.Filter(col("tag").Like("%17!")), groups, group},
		"scattered keys":   {join("n", table(tt.Ints("n", 100, func(i int) int { return 641 * i }))), pages, 100 * page},
		"text keys":        {join("name", table(tt.JSON("name", tt.String, "'n00001', 'n50000', null"))), pages, 2 * page},
		"keys and bloom":   {join("scattered", table(tt.JSON("scattered", tt.Int32, "0, 30001, 70001"))), groups, group},
		"cut-off":          {p.Sort(expr.Asc("n")).Limit(3), groups, 4 * group},
	} {
		q, opts := c.plan.Agg(expr.CountAll(), expr.Sum("scattered")), []volley.Option{volley.Workers(1)}
		if name == "parameter" {
			opts = append(opts, volley.Bind("p", 9000))
		}
		whole, plain := run(t, q, append(opts, volley.Without(volley.Pruning))...)
		profile := want(t, q, whole, opts...)
		skipped := pruned(profile.Root)
		if read := rows - skipped[3]; read > c.read || skipped[c.level] == 0 || whole[0] == '0' || plain.RowsScanned-profile.RowsScanned != skipped[3] {
			t.Errorf("%s: %d rows were left, not %d, for %s:\n%v", name, read, c.read, whole, profile)
		}
	}
}

func TestTheNewestRowsAreReadFirst(t *testing.T) {
	const rows = 1 << 18
	half := func(from int) []byte { return encode(t, numbers(from, rows/2), parquet.WithMaxRowGroupLength(rows/32)) }
	p := open(t, folderOf(t, map[string][]byte{"1": half(0), "2": half(rows / 2)}))
	if profile := want(t, p.Sort(expr.Desc("n")).Limit(2), "262143; 262142", volley.Workers(1)); profile.RowsScanned > rows/8 {
		t.Error(profile)
	}
}

// The cases in which a reader's statistics and filters are easily taken to say more than they do.
func TestStatisticsDoNotHideRows(t *testing.T) {
	file := func(typ arrow.DataType, values string) volley.Plan {
		content := encode(t, table(tt.JSON("v", typ, values)), pagesOf(2, parquet.WithMaxRowGroupLength(3), parquet.WithBloomFilterEnabled(true),
			parquet.WithBloomFilterNDV(8), parquet.WithDictionaryDefault(false), parquet.WithStoreDecimalAsInteger(false))...)
		return open(t, folderOf(t, map[string][]byte{"f": content}))
	}
	v, withNaN := col("v"), file(tt.Float64, "8.5, 'NaN', 8.5")
	want(t, withNaN.Filter(v.Ne(8.5)), "NaN")
	want(t, withNaN.Filter(v.Gt(20)), "NaN")
	want(t, withNaN.Filter(v.Eq(8.5)), "8.5; 8.5")
	want(t, withNaN.Filter(v.In(math.NaN(), 1)), "NaN")
	want(t, file(tt.Float64, "9.5, 2.5, 1.5, null, 'NaN', 1").Sort(expr.Desc("v")).Limit(2), "NaN; 9.5", volley.BatchRows(1), volley.Workers(1))
	for _, typ := range []arrow.DataType{tt.Float64, arrow.PrimitiveTypes.Float32} {
		want(t, file(typ, "-1, '-0.0', 1").Filter(v.Eq(0)), "-0")
		want(t, file(typ, "-1, 0, 1").Filter(v.In(math.Copysign(0, -1), 7)), "0")
	}
	want(t, file(arrow.PrimitiveTypes.Uint32, "12, 3900000000").Filter(v.Gt(3000000000)), "3900000000")
	want(t, file(tt.String, "'köln', 'kyiv', 'lund'").Filter(v.Eq("kyiv")), "kyiv")
	want(t, file(tt.Decimal(20, 3), "'-9', '-7.250', '1'").Filter(v.Eq(-7.25)), "-7.25")
	want(t, file(tt.Int64, "14, 15, 16, 60, null").Sort(expr.Asc("v").NullsFirst()).Limit(2), "NULL; 14", volley.BatchRows(1), volley.Workers(1))
	want(t, file(tt.Int64, "1, 2, 3, null, null, 4").Filter(v.IsNull()), "NULL; NULL")
	want(t, file(arrow.FixedWidthTypes.Timestamp_ms, "1, 2").Filter(v.Gt(time.UnixMicro(1500))).Agg(expr.CountAll()), "1")
	want(t, file(tt.Int16, "-3, 4464, 12").Join(table(tt.JSON("v", tt.Int64, "-3, 70000")), volley.Semi, volley.Using("v"), volley.BuildRight()), "-3")
	want(t, file(tt.Int64, "1, null, 2").Join(table(tt.JSON("v", tt.Int64, "null, 9")), volley.Semi, volley.Using("v"), volley.NullsEqual(), volley.BuildRight()), "NULL")
}
