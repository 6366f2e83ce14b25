//go:build duckdb_arrow

package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
)

// functionsSuite times one scalar function at a time over 5 million rows. Its results are counted, summed or
// measured, which costs both engines little, and so are compared as well.
func functionsSuite(scale float64) suite {
	table := func(columns string) string {
		return fmt.Sprintf("SELECT %s FROM range(%d) t(i)", columns, int(5e6*scale))
	}
	s := suite{setup: "SET TimeZone = 'Europe/Berlin'", tables: map[string]string{
		"numbers": table(`(hash(i, 1) % 1000000)::BIGINT - 500000 AS n, (hash(i, 2) % 50)::INTEGER AS small,
			(hash(i, 3) % 10000000 + 1)::DOUBLE / 977 AS f, ((hash(i, 4) % 10000000)::BIGINT * 0.01)::DECIMAL(15, 2) AS price,
			CASE WHEN hash(i, 5) % 4 > 0 THEN (hash(i, 6) % 1000)::BIGINT END AS sparse`),
		"texts": table(`'note-' || hash(i, 1) % 100000000000 AS note,
			['AIR', 'FOB', 'MAIL', 'RAIL', 'REG AIR', 'SHIP', 'TRUCK'][(hash(i, 2) % 7)::INTEGER + 1] AS mode,
			' /Api/v' || hash(i, 3) % 3 || '/' || ['users', 'orders', 'special'][(hash(i, 4) % 3)::INTEGER + 1] || '/' || hash(i, 5) % 100000
				|| ['/requests ', '/items/all ', ' '][(hash(i, 6) % 3)::INTEGER + 1] AS path,
			['Köln ', 'Αθήνα ', 'Lima '][(hash(i, 7) % 3)::INTEGER + 1] || hash(i, 8) % 100000 AS place`),
		"written": table(`(hash(i, 1) % 1000000000)::VARCHAR AS n, ((hash(i, 2) % 10000000)::BIGINT * 0.01)::VARCHAR AS price,
			make_timestamp((hash(i, 3) % 1700000000)::BIGINT * 1000000)::VARCHAR AS ts`),
		"times": table(`DATE '1992-01-01' + (hash(i, 1) % 2500)::INTEGER AS d, make_timestamp((1.6e15 + hash(i, 2) % 1e14)::BIGINT) AS ts,
			to_timestamp(1.6e9 + hash(i, 3) % 100000000) AS zoned`),
		"nested": table(`{'id': i, 'name': 'user-' || i % 1000} AS s, range((hash(i, 1) % 5)::BIGINT) AS l,
			MAP {'host': i % 7, 'zone': i % 11, 'pod': i % 13} AS m`),
	}}
	types, n, small, f, price := arrow.PrimitiveTypes, col("n"), col("small"), col("f"), col("price")
	text, money := arrow.BinaryTypes.String, &arrow.Decimal128Type{Precision: 15, Scale: 2}
	members, written := make([]int64, 1000), make([]string, 1000)
	bitmap := roaring64.New()
	for i := range members {
		members[i], written[i] = int64(i*499), fmt.Sprint(i*499)
		bitmap.Add(uint64(members[i]))
	}

	on := onTable{&s, "numbers"}
	on.sum("case", "CASE WHEN small < 10 THEN price WHEN small < 30 THEN price * 2 ELSE 0 END", expr.When(small.Lt(10), price).When(small.Lt(30), price.Mul(2)).Else(0))
	on.size("case_text", "CASE WHEN small < 10 THEN 'low' WHEN small < 30 THEN 'middle' ELSE 'high' END", expr.When(small.Lt(10), "low").When(small.Lt(30), "middle").Else("high"))
	on.sum("coalesce", "coalesce(sparse, n)", expr.Coalesce(col("sparse"), n))
	on.sum("nullif", "nullif(small, 7)", small.NullIf(7))
	on.sum("greatest", "greatest(n, sparse, 5)", expr.Greatest(n, col("sparse"), 5))
	on.count("in_few", "small IN (49, 14, 23, 45, 19, 3, 36, 9)", small.In(49, 14, 23, 45, 19, 3, 36, 9))
	on.count("in_many", "n IN ("+strings.Join(written, ", ")+")", n.In(members))
	on.count("in_bitmap", "n IN ("+strings.Join(written, ", ")+")", n.InBitmap(bitmap))
	on.sum("abs", "abs(n)", n.Abs())
	on.sum("bit_and", "n & 255", n.BitAnd(255))
	on.sum("round_float", "round(f, 2)", f.Round(2))
	on.sum("round_decimal", "round(price, 1)", price.Round(1))
	on.sum("floor", "floor(f)", f.Floor())
	on.sum("sqrt", "sqrt(f)", f.Sqrt())
	on.sum("ln", "ln(f)", f.Ln())
	on.sum("exp", "exp(f / 1000)", f.Div(1000).Exp())
	on.sum("pow", "pow(f, 1.7)", f.Pow(1.7))
	on.sum("sin", "sin(f) + 1", f.Sin().Add(1))
	on.sum("cast_narrow", "n::INTEGER", n.Cast(types.Int32))
	on.sum("cast_float_int", "f::BIGINT", f.Cast(types.Int64))
	on.sum("cast_float_decimal", "f::DECIMAL(15, 2)", f.Cast(money))
	on.sum("cast_decimal_float", "price::DOUBLE", price.Cast(types.Float64))
	on.size("cast_int_text", "n::VARCHAR", n.Cast(text))
	on.size("cast_float_text", "f::VARCHAR", f.Cast(text))

	on = onTable{&s, "written"}
	on.sum("cast_text_int", "n::BIGINT", n.Cast(types.Int64))
	on.sum("cast_text_decimal", "price::DECIMAL(15, 2)", price.Cast(money))
	on.sum("cast_text_float", "price::DOUBLE", price.Cast(types.Float64))
	on.last("cast_text_timestamp", "ts::TIMESTAMP", col("ts").Cast(&arrow.TimestampType{Unit: arrow.Microsecond}))

	on = onTable{&s, "texts"}
	note, mode, path, place := col("note"), col("mode"), col("path"), col("place")
	on.count("equal", "mode = 'MAIL'", mode.Eq("MAIL"))
	on.count("less", "note < 'note-5'", note.Lt("note-5"))
	on.count("in_texts", "mode IN ('MAIL', 'SHIP')", mode.In("MAIL", "SHIP"))
	on.count("like_parts", "path LIKE '%special%requests%'", path.Like("%special%requests%"))
	on.count("like_prefix", "note LIKE 'note-12%'", note.Like("note-12%"))
	on.count("like_suffix", "note LIKE '%12'", note.Like("%12"))
	on.count("like_blanks", "note LIKE '%12_4%'", note.Like("%12_4%"))
	on.count("ilike", "path ILIKE '%api/V1%'", path.ILike("%api/V1%"))
	on.count("regexp_matches", `regexp_matches(path, '/v[12]/\w+/\d{4}\b')`, path.RegexpMatches(`/v[12]/\w+/\d{4}\b`))
	on.size("regexp_extract", `regexp_extract(path, '/(\d+)', 1)`, path.RegexpExtract(`/(\d+)`, 1))
	on.size("regexp_replace", `regexp_replace(path, '\d+', '#', 'g')`, path.RegexpReplace(`\d+`, "#"))
	on.size("substr", "substr(note, 3, 8)", note.Substr(3, 8))
	on.size("substr_unicode", "substr(place, 3, 5)", place.Substr(3, 5))
	on.sum("length", "length(path)", path.Length())
	on.sum("length_unicode", "length(place)", place.Length())
	on.last("upper", "upper(path)", path.Upper())
	on.last("lower_unicode", "lower(place)", place.Lower())
	on.size("trim", "trim(path)", path.Trim())
	on.last("concat", "mode || ':' || note", mode.Concat(":", note))
	on.size("replace", "replace(path, 'users', 'u')", path.Replace("users", "u"))
	on.sum("position", "position('77' IN note)", note.Position("77"))
	on.size("split_part", "split_part(path, '/', 4)", path.SplitPart("/", 4))

	on = onTable{&s, "times"}
	d, ts, zoned := col("d"), col("ts"), col("zoned")
	on.sum("year", "year(d)", d.Year())
	on.sum("week", "week(ts)", ts.ISOWeek())
	on.sum("hour", "hour(ts)", ts.Hour())
	on.sum("hour_zoned", "hour(zoned)", zoned.Hour())
	on.sum("trunc_month", "epoch(date_trunc('month', ts))::BIGINT", ts.DateTrunc("month").Epoch())
	on.sum("trunc_day_zoned", "epoch(date_trunc('day', zoned))::BIGINT", zoned.DateTrunc("day").Epoch())
	on.sum("time_bucket", "epoch(time_bucket(INTERVAL 5 MINUTE, ts))::BIGINT", ts.TimeBucket(5*time.Minute).Epoch())
	on.last("add_duration", "ts + INTERVAL 90 MINUTE", ts.Add(90*time.Minute))
	on.sum("add_months", "epoch(d + INTERVAL 13 MONTH)::BIGINT", d.Add(expr.Interval(13, 0, 0)).Epoch())
	on.size("cast_timestamp_text", "ts::VARCHAR", ts.Cast(text))

	on = onTable{&s, "nested"}
	on.sum("field", "s.id", col("s").Field("id"))
	on.sum("list_length", "len(l)", col("l").Length())
	on.sum("element", "l[2]", col("l").Element(2))
	on.sum("map_value", "m['zone']", col("m").MapValue("zone"))
	return s
}

// An onTable adds to a suite workloads that reduce an expression over one table to one value.
type onTable struct {
	suite *suite
	table string
}

func (on onTable) add(name, selected, where string, reduce func(volley.Plan) volley.Plan) {
	on.suite.workloads = append(on.suite.workloads, workload{
		name: name, target: 1, sql: "SELECT " + selected + " FROM " + on.table + where,
		plan: func(b *bench) volley.Plan { return reduce(b.from(on.table)) },
	})
}

func (on onTable) sum(name, sql string, e expr.Expr) {
	on.add(name, "sum("+sql+")", "", func(p volley.Plan) volley.Plan { return p.Agg(expr.Sum(e)) })
}

func (on onTable) last(name, sql string, e expr.Expr) {
	on.add(name, "max("+sql+")", "", func(p volley.Plan) volley.Plan { return p.Agg(expr.Max(e)) })
}

func (on onTable) size(name, sql string, e expr.Expr) {
	on.sum(name, "strlen("+sql+")", e.ByteLength())
}

func (on onTable) count(name, sql string, e expr.Expr) {
	on.add(name, "count(*)", " WHERE "+sql, func(p volley.Plan) volley.Plan { return p.Filter(e).Agg(expr.CountAll()) })
}
