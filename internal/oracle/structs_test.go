package oracle

import (
	"context"
	"encoding/json"
	"math/big"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	arrowfloat "github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/scan"
)

// A wideStruct has a field for most types of column. Those that cannot be NULL come first, and so are preferred.
type wideStruct struct {
	PlainBool    bool
	PlainInt8    int8
	PlainInt32   int32
	PlainInt64   int64
	PlainUint16  uint16
	PlainUint64  uint64
	PlainFloat64 float64
	PlainString  string
	PlainTime    time.Time `arrow:",timestamp(us)"`

	Bool       *bool
	Int8       *int8
	Int16      *int16
	Int32      *int32
	Int64      *int64
	Uint8      *uint8
	Uint16     *uint16
	Uint32     *uint32
	Uint64     *uint64
	Float16    *arrowfloat.Num
	Float32    *float32
	Float64    *float64
	Decimal32  *decimal.Decimal32  `arrow:",decimal(9,1)"`
	Decimal64  *decimal.Decimal64  `arrow:",decimal(18,2)"`
	Decimal128 *decimal.Decimal128 `arrow:",decimal(38,0)"`
	Price      *string             `arrow:",decimal(15,2)"`
	Fraction   *big.Rat            `arrow:",decimal(38,10)"`
	Date32     *arrow.Date32
	Date64     *time.Time `arrow:",date64"`
	Seconds    *time.Time `arrow:",timestamp(s)"`
	Micros     *time.Time `arrow:",timestamp(us)"`
	Nanos      *time.Time
	Time32     *time.Time `arrow:",time32"`
	Time64     *time.Time `arrow:",time64"`
	Duration   *time.Duration
	String     *string
	Binary     []byte
	Nine       *[9]byte
	List       []int32
	Struct     *struct {
		S string `arrow:"s"`
	}
}

var wideSchema = scan.Structs([]wideStruct{}).Info().Schema

func TestEachStructFieldCanBeChosen(t *testing.T) {
	for _, f := range wideSchema.Fields() {
		if !slices.ContainsFunc(columnTypes, func(typ arrow.DataType) bool { return arrow.TypeEqual(f.Type, typ) }) {
			t.Errorf("no column has the type of %v", f)
		}
	}
}

// structFields returns a field of wideStruct for each column, or nil if one has none.
func (t *table) structFields() (fields []int) {
	for i, c := range t.columns {
		hasNulls := slices.ContainsFunc(t.rows, func(r row) bool { return r[i] == nil })
		for place, f := range wideSchema.Fields() {
			if arrow.TypeEqual(f.Type, c.typ) && (f.Nullable || !hasNulls) && !slices.Contains(fields, place) {
				fields = append(fields, place)
				break
			}
		}
		if len(fields) == i {
			return nil
		}
	}
	return fields
}

// inStructs copies a table into those fields of a slice of structs, or of pointers to them.
func (l *layout) inStructs(t *table, fields []int) scan.Source {
	rows, pointers := make([]wideStruct, len(t.rows)), make([]*wideStruct, len(t.rows))
	for r, values := range t.rows {
		pointers[r] = &rows[r]
		for i, v := range values {
			setField(reflect.ValueOf(pointers[r]).Elem().Field(fields[i]), v, t.columns[i].typ)
		}
	}
	if l.oneIn(2) {
		return someFields{scan.Structs(pointers), t, fields}
	}
	return someFields{scan.Structs(rows), t, fields}
}

func setField(field reflect.Value, v value, t arrow.DataType) {
	if v == nil {
		return
	}
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	switch to := field.Addr().Interface().(type) {
	case *arrowfloat.Num:
		*to = arrowfloat.FromBits(float16.Fromfloat32(float32(v.(float64))).Bits())
	case *decimal.Decimal128:
		stored, _ := toStored(v, t)
		*to = decimal128.FromBigInt(stored)
	case *big.Rat:
		to.Set(v.(*big.Rat))
	case *time.Time:
		seconds, nanos := new(big.Int).DivMod(v.(*big.Rat).Num(), power(10, 9), new(big.Int))
		*to = time.Unix(seconds.Int64(), nanos.Int64()).UTC()
	case *[9]byte:
		copy(to[:], v.(string))
	default:
		setPlain(field, v, t)
	}
}

func setPlain(field reflect.Value, v value, t arrow.DataType) {
	switch v := v.(type) {
	case nested:
		if err := json.Unmarshal([]byte(v), field.Addr().Interface()); err != nil {
			panic(err)
		}
	case *big.Rat:
		switch stored, _ := toStored(v, t); {
		case field.CanInt():
			field.SetInt(stored.Int64())
		case field.CanUint():
			field.SetUint(stored.Uint64())
		default:
			field.SetString(v.FloatString(scaleOf(t)))
		}
	default:
		field.Set(reflect.ValueOf(v).Convert(field.Type()))
	}
}

// someFields shows some fields of a source as the columns of a table.
type someFields struct {
	source scan.Source
	table  *table
	fields []int
}

func (s someFields) Info() scan.Info {
	info, fields := s.source.Info(), make([]arrow.Field, len(s.fields))
	for i, place := range s.fields {
		fields[i] = info.Schema.Field(place)
		fields[i].Name = s.table.columns[i].name
	}
	noNulls := info.NoNulls
	info.NoNulls = func(field int, atEnds bool) bool { return noNulls(s.fields[field], atEnds) }
	info.Schema, info.SortedBy = arrow.NewSchema(fields, nil), s.table.sortedBy
	return info
}

func (s someFields) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	r.Columns = slices.Clone(r.Columns)
	for i, column := range r.Columns {
		r.Columns[i] = s.fields[column]
	}
	return s.source.Open(ctx, r)
}
