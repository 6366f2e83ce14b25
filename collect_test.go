package volley_test

import (
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// resultOf yields batches as they are, in any layout, which an engine would not.
func resultOf(batches ...arrow.RecordBatch) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, record := range batches {
			if !yield(record, nil) {
				return
			}
		}
	}
}

// collects checks a column whole, and in slices of one row.
func collects[T any](t *testing.T, typ arrow.DataType, values string, want ...T) {
	t.Helper()
	record := tt.Batch(tt.JSON("v", typ, values))
	for _, rows := range []int64{1, 100} {
		structs, err := volley.Collect[struct{ V T }](resultOf(tt.Cut(record, rows)...))
		var got []T
		for _, s := range structs {
			got = append(got, s.V)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s %s: got %#v and the error %v, want %#v", typ, values, got, err, want)
		}
	}
}

func refuses[T any](t *testing.T, typ arrow.DataType, values string, kind error, text string) {
	t.Helper()
	rows, err := volley.Collect[struct{ V T }](resultOf(tt.Batch(tt.JSON("v", typ, values))))
	if rows != nil || !errors.Is(err, kind) || !strings.Contains(err.Error(), text) || !strings.Contains(err.Error(), `column "v" into field V`) {
		t.Errorf("%s %s into %v: got %v and the error %v, want %v with %q", typ, values, reflect.TypeFor[T](), rows, err, kind, text)
	}
}

func TestCollectNumbers(t *testing.T) {
	type level uint8
	collects(t, tt.Bool, "true, false", true, false)
	collects(t, tt.Int64, "-128, 127", int8(-128), 127)
	collects(t, tt.Int16, "0, 255", level(0), 255)
	collects(t, tt.Int32, "-7", -7)
	collects(t, tt.Uint64, "'18446744073709551615'", uint64(math.MaxUint64))
	collects(t, tt.Int64, "'-9223372036854775808', '9007199254740992'", -0x1p63, 0x1p53)
	collects(t, tt.Float64, "0.5", float32(0.5))
	collects(t, arrow.FixedWidthTypes.Float16, "1.5", 1.5)
	refuses[int8](t, tt.Int64, "1, 128", volley.ErrOverflow, "row 1: ")
	refuses[uint32](t, tt.Int64, "4294967296", volley.ErrOverflow, "4294967296 does not fit uint32")
	refuses[uint](t, tt.Int64, "-1", volley.ErrOverflow, "-1")
	refuses[int64](t, tt.Uint64, "'9223372036854775808'", volley.ErrOverflow, "9223372036854775808")
	refuses[int8](t, tt.Uint64, "'18446744073709551615'", volley.ErrOverflow, "18446744073709551615")
	refuses[float64](t, tt.Int64, "'9007199254740993'", volley.ErrOverflow, "9007199254740993")
	refuses[float32](t, tt.Int32, "16777217", volley.ErrOverflow, "float32")
	refuses[float32](t, tt.Float64, "0.1", volley.ErrOverflow, "0.1")
	refuses[int](t, tt.Float64, "1", volley.ErrInvalidPlan, "use float64")
	refuses[string](t, tt.Int64, "1", volley.ErrInvalidPlan, "string cannot hold int64")
	refuses[chan int](t, tt.Int64, "1", volley.ErrInvalidPlan, "chan int")
}

func TestCollectDecimals(t *testing.T) {
	const long = "12345678901234567890123.45"
	cents, wide := tt.Decimal(38, 2), &arrow.Decimal256Type{Precision: 60, Scale: 2}
	collects(t, cents, "'-0.05', '"+long+"'", "-0.05", long)
	collects(t, wide, "'1.5'", "1.50")
	collects(t, &arrow.Decimal32Type{Precision: 5, Scale: 1}, "'0.1', '-20'", 0.1, -20)
	collects(t, cents, "'100000000000000000000'", 1e20)
	collects(t, cents, "'-1.25'", decimal128.FromI64(-125))
	collects(t, wide, "'-1.25'", decimal.Decimal32(-125))
	collects(t, cents, "'1.25', null", big.NewRat(5, 4), nil)
	collects(t, tt.Decimal(38, 0), "'-3'", int16(-3))
	collects(t, tt.Decimal(38, 0), "'18446744073709551615'", uint64(math.MaxUint64))
	collects(t, tt.Decimal(38, 0), "'7'", big.NewInt(7))
	refuses[float64](t, cents, "'"+long+"'", volley.ErrOverflow, long)
	refuses[int64](t, cents, "'1'", volley.ErrInvalidPlan, "use string")
	refuses[int64](t, tt.Decimal(38, 0), "'9223372036854775808'", volley.ErrOverflow, "9223372036854775808")
	refuses[uint8](t, tt.Decimal(38, 0), "'-1'", volley.ErrOverflow, "-1")
	refuses[decimal.Decimal64](t, cents, "'"+long+"'", volley.ErrOverflow, long)

	type tenths struct {
		V decimal128.Num `arrow:"v,decimal(9, 1)"`
	}
	if got, err := volley.Collect[tenths](resultOf(tt.Batch(tt.JSON("v", cents, "'1.50'")))); err != nil || got[0].V != decimal128.FromI64(15) {
		t.Errorf("got %v and %v", got, err)
	}
	_, err := volley.Collect[tenths](resultOf(tt.Batch(tt.JSON("v", cents, "'1.55'"))))
	checkError(t, err, volley.ErrOverflow, "1.55")
}

func TestCollectTimes(t *testing.T) {
	types := arrow.FixedWidthTypes
	for _, typ := range []arrow.DataType{types.Timestamp_s, types.Timestamp_ms, types.Timestamp_us, types.Timestamp_ns} {
		collects(t, typ, "'1969-12-31T23:59:58Z'", time.Unix(-2, 0).UTC())
	}
	collects(t, types.Date32, "'2024-02-29'", time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC))
	collects(t, types.Date64, "'1900-01-01'", time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC))
	collects(t, types.Date32, "'1970-01-03'", arrow.Date32(2))
	collects(t, types.Time32s, "'01:00:02'", time.Hour+2*time.Second)
	collects(t, types.Duration_ms, "-1500", -1500*time.Millisecond)
	collects(t, types.MonthDayNanoInterval, "{'months': 1, 'days': 2, 'nanoseconds': 3}", arrow.MonthDayNanoInterval{Months: 1, Days: 2, Nanoseconds: 3})
	refuses[time.Duration](t, types.Duration_s, "10000000000", volley.ErrOverflow, "time.Duration")
	refuses[time.Duration](t, tt.Int64, "1", volley.ErrInvalidPlan, "use int64")
	refuses[int64](t, types.Timestamp_s, "1", volley.ErrInvalidPlan, "use time.Time")
	refuses[arrow.Date32](t, types.Date64, "0", volley.ErrInvalidPlan, "date64")

	got, err := volley.Collect[time.Time](resultOf(tt.Batch(tt.JSON("", &arrow.TimestampType{TimeZone: "+05:30"}, "0"))))
	if err != nil || got[0].Format(time.RFC3339) != "1970-01-01T05:30:00+05:30" {
		t.Errorf("got %v and %v", got, err)
	}
}

// shout is a sql.Scanner.
type shout struct{ text string }

func (s *shout) Scan(value any) error {
	if value == "bad" {
		return errors.New("not that")
	}
	s.text = strings.ToUpper(fmt.Sprint(value))
	return nil
}

func TestCollectTextAndNulls(t *testing.T) {
	types, long := arrow.BinaryTypes, strings.Repeat("long", 2000)
	for _, typ := range []arrow.DataType{types.String, types.LargeString, types.StringView} {
		collects(t, typ, "'', 'é', '"+long+"', 'z'", "", "é", long, "z")
		collects(t, typ, "'', null, 'a'", []byte{}, nil, []byte("a"))
	}
	for _, typ := range []arrow.DataType{types.Binary, types.LargeBinary, types.BinaryView, &arrow.FixedSizeBinaryType{ByteWidth: 2}} {
		collects(t, typ, "'AP8=', null", &[2]byte{0, 255}, nil)
	}
	refuses[[3]byte](t, types.Binary, "'AP8='", volley.ErrOverflow, "2 bytes")

	collects(t, tt.Int64, "1, null, 3", new(1), nil, new(3))
	collects(t, tt.Int64, "null, 0", sql.NullInt16{}, sql.NullInt16{Valid: true})
	collects(t, tt.String, "'a', null", sql.Null[string]{V: "a", Valid: true}, sql.Null[string]{})
	collects(t, arrow.FixedWidthTypes.Timestamp_s, "5", sql.NullTime{Time: time.Unix(5, 0).UTC(), Valid: true})
	collects[*string](t, arrow.Null, "null", nil)
	collects[any](t, tt.Int16, "1, null", int64(1), nil)
	collects(t, tt.String, "'a', null", shout{"A"}, shout{"<NIL>"})
	refuses[shout](t, tt.String, "'a', 'bad'", volley.ErrInvalidCast, "not that")
	refuses[string](t, tt.String, "'a', 'b', null", volley.ErrInvalidCast, "row 2: ")
	refuses[int](t, arrow.Null, "null", volley.ErrInvalidCast, "use *int or sql.Null[int]")

	collects(t, &arrow.DictionaryType{IndexType: tt.Int16, ValueType: tt.String}, "'b', null, 'a', 'b'", new("b"), nil, new("a"), new("b"))
	collects(t, arrow.RunEndEncodedOf(tt.Int32, tt.String), "'a', 'a', null, 'b'", new("a"), new("a"), nil, new("b"))

	// What lies under a NULL is not a value.
	values, nulls := tt.JSON("", tt.Int64, "1, 1000").Data(), tt.JSON("", tt.Int64, "1, null").Data()
	hidden := array.MakeFromData(array.NewData(tt.Int64, 2, append(nulls.Buffers()[:1:1], values.Buffers()[1]), nil, 1, 0))
	if got, err := volley.Collect[*int8](resultOf(tt.Batch(tt.Column{Array: hidden}))); err != nil || *got[0] != 1 || got[1] != nil {
		t.Errorf("got %v and %v", got, err)
	}
}

func TestCollectNested(t *testing.T) {
	type point struct{ X, Y int }
	pointType := arrow.StructOf(arrow.Field{Name: "y", Type: tt.Int32, Nullable: true}, arrow.Field{Name: "x", Type: tt.Int32, Nullable: true})
	for _, typ := range []arrow.DataType{arrow.ListOf(tt.Int32), arrow.LargeListOf(tt.Int32), arrow.ListViewOf(tt.Int32)} {
		collects(t, typ, "[1, 2], null, [], [3], []", []int{1, 2}, nil, []int{}, []int{3}, []int{})
	}
	collects(t, arrow.FixedSizeListOf(2, tt.Int32), "[1, 2], null, [3, 4]", &[2]uint8{1, 2}, nil, &[2]uint8{3, 4})
	collects(t, pointType, "null, {'x': 1, 'y': 2}", nil, &point{1, 2})
	collects(t, arrow.ListOf(pointType), "[], [{'x': 1, 'y': 2}, null]", []*point{}, []*point{{1, 2}, nil})
	collects[any](t, arrow.ListOf(pointType), "[{'x': 1, 'y': null}]", []any{map[string]any{"x": int64(1), "y": nil}})
	const twice = "[{'key': 'a', 'value': 1}, {'key': 'a', 'value': 2}]"
	type entry struct {
		Key   string
		Value int
	}
	mapType := arrow.MapOf(tt.String, tt.Int32)
	collects(t, mapType, "[], null, [{'key': 'a', 'value': 1}, {'key': 'b', 'value': 2}]", map[string]int{}, nil, map[string]int{"a": 1, "b": 2})
	collects(t, mapType, twice, []entry{{"a", 1}, {"a", 2}})
	members := []arrow.Field{{Name: "n", Type: tt.Int32, Nullable: true}, {Name: "s", Type: tt.String, Nullable: true}}
	for _, mode := range []arrow.UnionMode{arrow.SparseMode, arrow.DenseMode} {
		collects[any](t, arrow.UnionOf(mode, members, []arrow.UnionTypeCode{3, 5}), "[5, 'a'], [3, 1], [5, null], [3, 2]", "a", int64(1), nil, int64(2))
	}
	refuses[map[string]int](t, mapType, twice, volley.ErrInvalidCast, `"a" twice`)
	refuses[[2]int](t, arrow.ListOf(tt.Int32), "[1, 2], [3]", volley.ErrOverflow, "a list of 1")
	refuses[[]int](t, arrow.ListOf(tt.Int32), "[1, null]", volley.ErrInvalidCast, "NULL")
	refuses[point](t, pointType, "{'x': 1, 'y': null}", volley.ErrInvalidCast, `column "y" into field Y`)
	type loop *loop
	refuses[loop](t, tt.Int32, "1", volley.ErrInvalidPlan, "contains itself")

	// Rows share allocations, and still cannot grow into each other.
	rows, err := volley.Collect[struct {
		L []int
		B []byte
	}](resultOf(tt.Batch(tt.JSON("l", arrow.ListOf(tt.Int32), "[1], [2]"), tt.JSON("b", tt.String, "'a', 'b'"))))
	if err != nil || cap(rows[0].L) != 1 || cap(rows[0].B) != 1 {
		t.Errorf("got %v and %v", rows, err)
	}
}

func TestCollectMatchesFields(t *testing.T) {
	type store struct {
		ID int `arrow:"store_id"`
	}
	type item struct {
		ID int `arrow:"item_id"`
	}
	type sale struct {
		store
		item
		UnitPrice float64
		Note      string `arrow:"-"`
		private   int
	}
	result := resultOf(tt.Batch(tt.JSON("item_id", tt.Int32, "1"), tt.JSON("store_id", tt.Int32, "2"), tt.JSON("unit_price", tt.Float64, "3"), tt.JSON("Unitprice", tt.Bool, "true")))
	_, err := volley.Collect[sale](result)
	checkError(t, err, volley.ErrInvalidPlan, `more than one column "UnitPrice"`)

	result = resultOf(tt.Batch(tt.JSON("item_id", tt.Int32, "1"), tt.JSON("store_id", tt.Int32, "2"), tt.JSON("unit_price", tt.Float64, "3"), tt.JSON("more", tt.Bool, "true")))
	if got, err := volley.Collect[*sale](result); err != nil || *got[0] != (sale{store{2}, item{1}, 3, "", 0}) {
		t.Errorf("got %v and %v", got, err)
	}
	if got, err := volley.Collect[map[string]any](result); err != nil || fmt.Sprint(got) != "[map[item_id:1 more:true store_id:2 unit_price:3]]" {
		t.Errorf("got %v and %v", got, err)
	}
	failure := func(_ any, err error) error { return err }
	for text, err := range map[string]error{
		`no column "More" for field A, among "item_id", "store_id"`: failure(volley.Collect[struct {
			A bool `arrow:"More"`
		}](result)),
		`unknown option "often"`: failure(volley.Collect[struct {
			A bool `arrow:"more,often"`
		}](result)),
		"not exported": failure(volley.Collect[struct {
			more bool `arrow:"more"`
		}](result)),
		"no exported field":  failure(volley.Collect[struct{ more bool }](result)),
		"embeds the pointer": failure(volley.Collect[struct{ *item }](result)),
		"there are 4":        failure(volley.Collect[int](result)),
	} {
		checkError(t, err, volley.ErrInvalidPlan, text)
	}
}

func TestCollectAndRowsFromAQuery(t *testing.T) {
	const rows = 20_000
	type row struct {
		N    int16
		Text string
	}
	engine, text := newEngine(t, volley.Config{}), func(row int) string { return fmt.Sprint("row ", row) }
	p := from(tt.Ints("n", rows, func(row int) int { return 2 * row }), tt.Strings("text", rows, text))
	got, err := volley.Collect[row](engine.Run(t.Context(), p.Filter(col("n").Mod(4).Eq(0), col("n").Lt(30_000))))
	if err != nil || len(got) != 7500 {
		t.Fatalf("got %d rows and %v", len(got), err)
	}
	for i, r := range got {
		if r != (row{int16(4 * i), text(2 * i)}) {
			t.Fatalf("row %d is %v", i, r)
		}
	}
	if got, err := volley.Collect[row](engine.Run(t.Context(), p.Limit(0))); err != nil || got == nil || len(got) > 0 {
		t.Errorf("got %v and %v", got, err)
	}
	_, err = volley.Collect[row](engine.Run(t.Context(), p.With(col("n").IntDiv(col("n").Sub(30_000)).As("n"))))
	checkError(t, err, volley.ErrDivideByZero)

	// Every row before the one that does not fit is given, and then the error, once the query has ended.
	var kept []row
	for r, err := range volley.Rows[row](engine.Run(t.Context(), p)) {
		if kept = append(kept, r); len(kept) > 1<<14 {
			if checkError(t, err, volley.ErrOverflow, "row 16384: "); !isIdle(engine.Stats()) {
				t.Error("the query is still running")
			}
		}
	}
	if len(kept) != 1<<14+1 || kept[5] != (row{10, "row 5"}) || kept[16383] != (row{32766, "row 16383"}) {
		t.Errorf("got %d rows", len(kept))
	}
	for _, err := range volley.Rows[row](engine.Run(t.Context(), p)) {
		if err != nil {
			t.Fatal(err)
		}
		break // which frees everything, as newEngine checks
	}
}
