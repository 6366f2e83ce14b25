package parquetfile_test

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/parquetfile"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func (c *crafted) writtenFrom(t arrow.DataType) *crafted {
	schema := flight.SerializeSchema(arrow.NewSchema([]arrow.Field{optional("v", t)}, nil), memory.DefaultAllocator)
	c.footer[5] = list{fields{1: "ARROW:schema", 2: base64.StdEncoding.EncodeToString(schema)}}
	return c
}

func TestRowsThatCrossPages(t *testing.T) {
	page := func(repetition, definition string, values ...int32) []byte {
		return dataPage(len(repetition), plainEncoding, levels(repetition)+levels(definition)+int32s(values...))
	}
	file := craft(int32Type, repeated, 5, 11, page("010", "111", 1, 2, 3), page("11", "11", 4, 5), page("100", "101", 6, 7), page("1", "1", 8), page("01", "11", 9, 10))
	source := open(t, file.bytes())
	for rows := range 6 {
		want(t, volley.From(source), "[1 2]; [3 4 5 6]; []; [7 8]; [9 10]", volley.BatchRows(rows))
	}
	record := tt.Batch(tt.JSON("v", arrow.ListOf(tt.Int32), "[1, 2], [3, 4, 5, 6], [], [7, 8], [9, 10]"))
	for seed := range uint64(100) {
		loadAtRandom(t, seeded(seed), source, record, nil)
	}
}

func TestDeprecatedPackingOfLevels(t *testing.T) {
	page := dataPage(10, plainEncoding, "\xb0\x40"+int32s(1, 2, 3, 4), func(h fields) { h.at(5)[3] = bitPacked })
	want(t, volley.From(open(t, craft(int32Type, optionalField, 10, 10, page).bytes())), "1; NULL; 2; 3; NULL; NULL; NULL; NULL; NULL; 4")
}

func TestEmptyAndUnknownPagesArePassedOver(t *testing.T) {
	unknown := append(fields{1: 9, 2: 2, 3: 2, 77: list{list{true}}}.bytes(), "??"...)
	file := craft(int32Type, required, 2, 2, dataPage(1, plainEncoding, int32s(7)), unknown, dataPage(0, plainEncoding, ""), dataPage(1, plainEncoding, int32s(8)))
	want(t, volley.From(open(t, file.bytes())), "7; 8")
}

func TestFileWithoutRows(t *testing.T) {
	source := open(t, write(t, tt.Batch(tt.JSON("a", tt.Int64, ""), tt.JSON("b", arrow.ListOf(tt.String), ""))))
	want(t, volley.From(source).Filter(col("a").Gt(1)).Agg(expr.CountAll(), expr.Max("a")), "0 NULL")
}

func TestTypesThatOnlyTheArrowSchemaHas(t *testing.T) {
	for _, c := range []tt.Column{
		tt.JSON("v", arrow.FixedSizeListOf(2, tt.Float64), "[1, 2], [3, null]"),
		tt.JSON("v", arrow.LargeListOf(arrow.BinaryTypes.LargeString), "['a'], null, []"),
		tt.JSON("v", extensions.NewUUIDType(), "'00112233-4455-6677-8899-aabbccddeeff', null"),
		tt.JSON("v", arrow.StructOf(optional("t", &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"})), "{'t': 5}, null"),
		tt.Dictionary(tt.JSON("v", tt.String, "'a', 'b'"), "1, null, 0"),
	} {
		source := open(t, write(t, tt.Batch(c)))
		if got := source.Info().Schema.Field(0).Type; !batch.SameType(got, batch.ValueType(c.DataType())) {
			t.Errorf("%v is read as %v", c.DataType(), got)
		}
		got, _ := run(t, volley.From(source))
		sameRows(t, c.DataType().String(), got, lines(tt.Batch(c)))
	}
}

func TestFixedSizeListsWithNulls(t *testing.T) {
	file := func(rows string) scan.Source {
		lists := takeApart(write(t, tt.Batch(tt.JSON("v", arrow.ListOf(tt.String), rows))))
		return open(t, lists.writtenFrom(arrow.FixedSizeListOf(2, tt.String)).bytes())
	}
	for rows := range 3 {
		want(t, volley.From(file("null, ['a', null], null, ['b', 'c']")), "NULL; [a NULL]; NULL; [b c]", volley.BatchRows(rows))
	}
	if _, _, err := tryRun(t, volley.From(file("['a']"))); !errors.Is(err, batch.ErrCorrupt) {
		t.Errorf("a list of the wrong size gives %v", err)
	}
}

func TestInt96(t *testing.T) {
	file := func(day uint32) *crafted {
		value := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, 1_000_001_001), day)
		return craft(int96Type, required, 1, 1, dataPage(1, plainEncoding, string(value)))
	}
	const y1969, y9999 = 2440587, 5373484
	nanoseconds := &arrow.TimestampType{Unit: arrow.Nanosecond}
	want(t, volley.From(open(t, file(y1969).bytes())), "1969-12-31T00:00:01.000001")
	want(t, volley.From(open(t, file(y9999).bytes())), "9999-12-31T00:00:01.000001")
	want(t, volley.From(open(t, file(y1969).writtenFrom(nanoseconds).bytes())), "1969-12-31T00:00:01.000001001")
	for _, file := range []*crafted{file(y9999).writtenFrom(nanoseconds), file(1 << 30)} {
		if _, _, err := tryRun(t, volley.From(open(t, file.bytes()))); !errors.Is(err, batch.ErrOverflow) {
			t.Errorf("a time that does not fit gives %v", err)
		}
	}
}

func TestNoNulls(t *testing.T) {
	file := takeApart(write(t, tt.Batch(tt.JSON("a", tt.Int64, "1, 2"), tt.JSON("b", tt.Int64, "1, null"), tt.JSON("c", tt.Int64, "1, 2")), parquet.WithMaxRowGroupLength(1)))
	delete(file.footer.statistics(1, 2), 3)
	if noNulls := open(t, file.bytes()).Info().NoNulls; !noNulls(0, false) || noNulls(1, false) || noNulls(2, false) {
		t.Error("only a is known to have no NULL")
	}
}

func TestErrorsGiveARowGroupItsOwnNumber(t *testing.T) {
	file := takeApart(write(t, tt.Batch(tt.JSON("a", tt.Int64, "1, 2, 3")), plain, parquet.WithMaxRowGroupLength(1)))
	file.footer.at(4, 0)[3] = int64(0) // which leaves the first one out
	file.body[file.footer.chunk(2, 0).at(3)[9].(int64)] = 0
	whole := must(tryOpen(t.Context(), file.bytes()))
	for _, f := range []*parquetfile.File{whole, whole.Part(1, 2)} {
		if _, _, err := tryRun(t, volley.From(f.Source(nil))); !errors.Is(err, batch.ErrCorrupt) || !strings.Contains(err.Error(), "row group 2") {
			t.Errorf("got %v", err)
		}
	}
}
