package volley_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/big"
	"math/rand"
	"reflect"
	"strings"
	"testing"
	"testing/quick"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array/arreflect"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func randomRows[T any](t *testing.T, n int) []T {
	rows, random := make([]T, n), rand.New(rand.NewSource(1))
	for i := range rows {
		value, ok := quick.Value(reflect.TypeFor[T](), random)
		if !ok {
			t.Fatal("no random value")
		}
		rows[i] = value.Interface().(T)
	}
	return rows
}

// Arrow's own conversions are the reference, for the types that they have.
func TestStructsBesideArreflect(t *testing.T) {
	type row struct {
		A int8
		B *uint16
		C int
		D float32
		E *string `arrow:"e"`
		F []byte
		G bool
		H time.Duration
		I []*int32
		J *struct {
			X float64
			Y []string
		}
		K [2]int16
	}
	rows := randomRows[row](t, 100)
	reference, err := arreflect.RecordFromSlice(rows, nil)
	if err != nil {
		t.Fatal(err)
	}
	got, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), volley.From(scan.Structs(rows)), volley.BatchRows(7)))
	if err != nil || !reflect.DeepEqual(got, tt.Lines(reference)) {
		t.Errorf("got the error %v, or other rows", err)
	}
	if back, err := volley.Collect[row](resultOf(reference)); err != nil || !reflect.DeepEqual(back, rows) {
		t.Errorf("got the error %v, or other structs", err)
	}
}

func TestStructsComeBackTheSame(t *testing.T) {
	type name string
	type inner struct {
		ID   [3]byte
		Pair *[2]*bool
	}
	type row struct {
		N      int
		Name   name
		Day    arrow.Date32
		Span   arrow.MonthDayNanoInterval
		Twice  **uint64
		Inner  *inner
		Scores map[int8]*name
		Maybe  sql.NullInt32
	}
	rows := randomRows[row](t, map[bool]int{true: 200, false: 5000}[testing.Short()])
	var pointers, few []*row
	for i := range rows {
		r := &rows[i]
		if r.N = i; !r.Maybe.Valid {
			r.Maybe.Int32, r.Scores = 0, nil
		}
		if r.Twice != nil && *r.Twice == nil {
			r.Twice = nil
		}
		if pointers = append(pointers, r); i%100 == 99 {
			few = append(few, r)
		}
	}
	engine := newEngine(t, volley.Config{})
	if back, err := volley.Collect[row](engine.Run(t.Context(), volley.From(scan.Structs(rows)))); err != nil || !reflect.DeepEqual(back, rows) {
		t.Errorf("got the error %v, or other rows", err)
	}
	picked := volley.From(scan.Structs(pointers)).Filter(col("N").Mod(100).Eq(99))
	if back, err := volley.Collect[*row](engine.Run(t.Context(), picked)); err != nil || !reflect.DeepEqual(back, few) {
		t.Errorf("got the error %v, or other picked rows", err)
	}
	want(t, volley.From(scan.Structs([]row{})).Agg(expr.CountAll()), "0")
}

func TestStructsWithTags(t *testing.T) {
	type row struct {
		Day    time.Time         `arrow:"day,date32"`
		Day64  time.Time         `arrow:",date64"`
		Clock  time.Time         `arrow:",time32"`
		At     []time.Time       `arrow:",timestamp(us)"`
		Digits decimal128.Num    `arrow:",decimal(5,2)"`
		Small  decimal.Decimal32 `arrow:",decimal(3,1)"`
		Text   string            `arrow:",decimal(5,2)"`
		Float  float64           `arrow:",decimal(5,2)"`
		Rat    *big.Rat          `arrow:",decimal(5,2)"`
		Func   func()            `arrow:"-"`
	}
	late := time.Date(1960, 12, 31, 23, 30, 0, 1_500_900, time.FixedZone("", -5*3600))
	p := volley.From(scan.Structs([]row{{late, late, late, []time.Time{late, {}}, decimal128.FromI64(-125), 15, "1.5e1", 0.1, big.NewRat(1, 4), nil}}))
	got, err := volley.Collect[map[string]any](newEngine(t, volley.Config{}).Run(t.Context(), p))
	const text = "[map[At:[1961-01-01 04:30:00.0015 +0000 UTC 0001-01-01 00:00:00 +0000 UTC] Clock:23h30m0.001s Day64:1960-12-31 00:00:00 +0000 UTC " +
		"Digits:-1.25 Float:0.10 Rat:0.25 Small:1.5 Text:15.00 day:1960-12-31 00:00:00 +0000 UTC]]"
	if err != nil || fmt.Sprint(got) != text {
		t.Errorf("got %v and %v", got, err)
	}
	ends := []struct{ At time.Time }{{time.Unix(0, math.MinInt64).UTC()}, {time.Unix(0, math.MaxInt64).UTC()}}
	if back, err := volley.Collect[struct{ At time.Time }](newEngine(t, volley.Config{}).Run(t.Context(), volley.From(scan.Structs(ends)))); !reflect.DeepEqual(back, ends) {
		t.Errorf("got %v and %v", back, err)
	}
}

func planOf[T any](rows ...T) volley.Plan { return volley.From(scan.Structs(rows)) }

func TestStructsThatAreRefused(t *testing.T) {
	type tree struct{ Left, Right *tree }
	type twice struct {
		A int `arrow:"B"`
		B int
	}
	type cents struct {
		A int `arrow:",decimal(5,2)"`
	}
	type price struct {
		P string `arrow:",decimal(5,2)"`
	}
	type digits struct {
		D decimal.Decimal64 `arrow:",decimal(2,0)"`
	}
	type event struct{ At time.Time }
	for text, p := range map[string]volley.Plan{
		"int is not a struct":                   planOf(1),
		"field C: chan int has no Arrow type":   planOf(struct{ C chan int }{}),
		"field A: interface {} has no":          planOf(struct{ A []any }{}),
		"neither strings nor integers":          planOf(struct{ M map[float64]int }{}),
		"contains itself":                       planOf(tree{}),
		`two fields for the column "B"`:         planOf(twice{}),
		"int cannot have the tag of a decimal":  planOf(cents{}),
		"field T: arrow.Timestamp has no unit;": planOf(struct{ T arrow.Timestamp }{}),
	} {
		_, err := newEngine(t, volley.Config{}).Prepare(p)
		checkError(t, err, volley.ErrInvalidPlan, "From structs", text)
	}
	wantError(t, planOf(event{}), volley.ErrOverflow, `column "At"`, "0001-01-01", "timestamp(us)")
	wantError(t, planOf(event{time.Unix(0, math.MaxInt64).Add(1)}), volley.ErrOverflow)
	wantError(t, planOf(event{time.Unix(0, math.MinInt64).Add(-1)}), volley.ErrOverflow)
	wantError(t, planOf(price{"0.125"}), volley.ErrOverflow, "0.125")
	wantError(t, planOf(price{"1000"}), volley.ErrOverflow, "1000")
	wantError(t, planOf(digits{-100}), volley.ErrOverflow, "-100")
	for _, text := range []string{"", ".", "0x10", "1e999999999", strings.Repeat("1", 1<<20)} {
		wantError(t, planOf(price{text}), volley.ErrInvalidCast, "is not a decimal")
	}
	wantError(t, planOf(&event{time.Now()}, nil), volley.ErrCorrupt, "nil pointer")
}
