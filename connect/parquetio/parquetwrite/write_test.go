package parquetwrite_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/connect/parquetio/parquetwrite"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func sequence(last error, batches ...arrow.RecordBatch) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		for _, record := range batches {
			if !yield(record, nil) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	}
}

func readBack(t *testing.T, path string) (*arrow.Schema, []string) {
	t.Helper()
	source, err := parquetio.Open(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	engine := volley.New(volley.Config{})
	defer func() { _ = engine.Close() }()
	lines, err := tt.Read(t, engine.Run(t.Context(), volley.From(source)))
	if err != nil {
		t.Fatal(err)
	}
	return source.Info().Schema, lines
}

func TestEveryType(t *testing.T) {
	p, f, b := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes
	field := func(name string, t arrow.DataType) arrow.Field {
		return arrow.Field{Name: name, Type: t, Nullable: true}
	}
	dictionary, small := &arrow.DictionaryType{IndexType: p.Int8, ValueType: b.String}, &arrow.Decimal32Type{Precision: 9, Scale: 2}
	json, _ := extensions.NewJSONType(b.String)
	const texts, decimals, lists = "'', 'more than twelve bytes'", "'-1234567.89', '0.01'", "[], [1, null, 3]"
	for _, c := range []struct {
		typ    arrow.DataType
		values string
		back   arrow.DataType // if it is another
	}{
		{arrow.Null, "null", nil}, {f.Boolean, "true, false", nil},
		{p.Int8, "-128, 127", nil}, {p.Int16, "-32768", nil}, {p.Int32, "-7", nil}, {p.Int64, "-5000000000", nil},
		{p.Uint8, "255", nil}, {p.Uint16, "65535", nil}, {p.Uint32, "12, 3900000000", nil}, {p.Uint64, "1, '18446744073709551615'", nil},
		{f.Float16, "-1.5", nil}, {p.Float32, "'NaN', 0.25", nil}, {p.Float64, "'-Inf', 1e300", nil},
		{small, decimals, tt.Decimal(9, 2)}, {&arrow.Decimal64Type{Precision: 18, Scale: 2}, decimals, tt.Decimal(18, 2)},
		{tt.Decimal(12, 2), decimals, nil}, {tt.Decimal(38, 2), decimals, nil}, {&arrow.Decimal256Type{Precision: 60, Scale: 2}, decimals, nil},
		{f.Date32, "'1969-12-31'", nil}, {f.Date64, "'1969-12-31'", f.Date32},
		{f.Time32s, "'23:59:59'", f.Time32ms}, {&arrow.Decimal256Type{Precision: 30, Scale: 2}, decimals, tt.Decimal(30, 2)},
		{f.Time32ms, "'01:02:03.004'", nil}, {f.Time64us, "'01:02:03.000004'", nil}, {f.Time64ns, "'01:02:03.000000004'", nil},
		{f.Timestamp_s, "'1900-01-02T03:04:05Z'", f.Timestamp_ms}, {&arrow.TimestampType{Unit: arrow.Nanosecond}, "1", nil},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "+02:00"}, "1", nil}, {f.Duration_ms, "'3ms'", nil},
		{b.String, texts, nil}, {b.LargeString, texts, nil}, {b.StringView, texts, nil}, {dictionary, texts, b.String},
		{b.Binary, "'/wA='", nil}, {b.LargeBinary, "'/wA='", nil}, {b.BinaryView, "'/wA='", nil}, {&arrow.FixedSizeBinaryType{ByteWidth: 2}, "'/wA='", nil},
		{extensions.NewUUIDType(), "'123e4567-e89b-12d3-a456-426614174000'", nil}, {json, "'[1]'", nil},
		{arrow.RunEndEncodedOf(p.Int32, p.Int64), "1, 1, 2", p.Int64},
		{arrow.ListOf(p.Int32), lists, nil}, {arrow.LargeListOf(p.Int32), lists, nil}, {arrow.ListViewOf(p.Int32), lists, arrow.ListOf(p.Int32)},
		{arrow.FixedSizeListOf(2, p.Int32), "[1, null]", nil}, {arrow.ListOf(arrow.ListOf(b.StringView)), "[[], null, [" + texts + "]]", nil},
		{arrow.ListOf(b.String), "[], [], []", nil}, {arrow.RunEndEncodedOf(p.Int32, arrow.ListOf(p.Int32)), lists, arrow.ListOf(p.Int32)},
		{arrow.ListOf(arrow.StructOf(arrow.Field{Name: "r", Type: p.Int8}, field("l", arrow.FixedSizeListOfNonNullable(1, b.String)))), "[null, {'r': 1, 'l': ['x']}, {'r': 2}]", nil},
		{arrow.ListOf(dictionary), "[" + texts + ", null], []", arrow.ListOf(b.String)},
		{arrow.MapOf(b.StringView, f.Duration_s), "[], [{'key': 'a', 'value': '1s'}, {'key': 'b', 'value': null}]", nil},
		{arrow.StructOf(field("a", small), field("b", f.Boolean)), "{'a': '1.25', 'b': null}", arrow.StructOf(field("a", tt.Decimal(9, 2)), field("b", f.Boolean))},
	} {
		t.Run(c.typ.String(), func(t *testing.T) {
			values := strings.Repeat("null, "+c.values+", ", 3) + "null"
			record, path := tt.Batch(tt.JSON("v", c.typ, values)), filepath.Join(t.TempDir(), "out")
			if err := parquetwrite.File(t.Context(), path, record.Schema(), sequence(nil, tt.Cut(record, 3)...), parquet.WithMaxRowGroupLength(4)); err != nil {
				t.Fatal(err)
			}
			if c.back == nil {
				c.back = c.typ
			}
			schema, lines := readBack(t, path)
			if want := tt.Lines(tt.Batch(tt.JSON("v", c.back, values))); !slices.Equal(lines, want) || !batch.SameType(schema.Field(0).Type, c.back) {
				t.Errorf("got %q of type %s, want %q", lines, schema.Field(0).Type, want)
			}
		})
	}
}

func TestTypesThatParquetLacks(t *testing.T) {
	union := arrow.DenseUnionOf([]arrow.Field{{Name: "a", Type: tt.Int32}}, []arrow.UnionTypeCode{0})
	extended := extensions.NewOpaqueType(&arrow.DictionaryType{IndexType: tt.Int32, ValueType: tt.String}, "type", "vendor")
	for _, typ := range []arrow.DataType{union, extended, arrow.ListOf(arrow.FixedWidthTypes.MonthDayNanoInterval), arrow.StructOf(), tt.Decimal(5, -2)} {
		var out bytes.Buffer
		err := parquetwrite.To(t.Context(), &out, arrow.NewSchema([]arrow.Field{{Name: "odd", Type: typ}}, nil), nil)
		if !errors.Is(err, errors.ErrUnsupported) || !strings.Contains(err.Error(), `"odd"`) || out.Len() > 0 {
			t.Errorf("%s: %v", typ, err)
		}
	}
}

func TestValuesThatParquetCannotHold(t *testing.T) {
	f := arrow.FixedWidthTypes
	for _, c := range []tt.Column{
		tt.JSON("far", f.Date64, "0, 864000000000000000"), tt.JSON("far", arrow.ListOf(f.Date64), "[null, -864000000000000000]"), tt.JSON("far", f.Time32s, "2147484"),
	} {
		record := tt.Batch(c)
		if err := parquetwrite.To(t.Context(), io.Discard, record.Schema(), sequence(nil, record)); !errors.Is(err, volley.ErrOverflow) || !strings.Contains(err.Error(), `"far"`) {
			t.Errorf("%s: %v", c.DataType(), err)
		}
	}
}

func TestAnEmptyResultKeepsItsSchema(t *testing.T) {
	want, path := tt.Batch(tt.JSON("a", tt.Int16, ""), tt.JSON("b", tt.String, "")).Schema(), filepath.Join(t.TempDir(), "out")
	if err := parquetwrite.File(t.Context(), path, want, sequence(nil)); err != nil {
		t.Fatal(err)
	}
	if schema, lines := readBack(t, path); lines != nil || schema.NumFields() != 2 || schema.Field(1).Name != "b" || schema.Field(0).Type.ID() != arrow.INT16 {
		t.Errorf("got %v and %v", schema, lines)
	}
}

func TestRowGroupsAreBoundedAndIndexed(t *testing.T) {
	record := tt.Batch(tt.Ints("n", 1024, func(row int) int { return row }), tt.Strings("s", 1024, func(int) string { return strings.Repeat("x", 1024) }))
	var out bytes.Buffer
	if err := parquetwrite.To(t.Context(), &out, record.Schema(), sequence(nil, slices.Repeat([]arrow.RecordBatch{record}, 130)...)); err != nil {
		t.Fatal(err)
	}
	r, err := file.NewParquetReader(bytes.NewReader(out.Bytes()))
	if err != nil {
		t.Fatal(err)
	}
	chunk := r.MetaData().RowGroups[0].Columns[0]
	if r.NumRowGroups() != 2 || r.NumRows() != 130<<10 || chunk.ColumnIndexOffset == nil || chunk.OffsetIndexOffset == nil || chunk.MetaData.Statistics.MaxValue == nil {
		t.Errorf("%d row groups, the first with %v", r.NumRowGroups(), chunk)
	}
}

func TestEmptyStringsCountInStatistics(t *testing.T) {
	for _, values := range []string{"'z', '', 'b', 'c'", "'', '', 'z', 'c'"} {
		record := tt.Batch(tt.JSON("s", tt.String, values))
		var out bytes.Buffer
		if err := parquetwrite.To(t.Context(), &out, record.Schema(), sequence(nil, tt.Cut(record, 2)...), parquet.WithDataPageSize(1), parquet.WithDictionaryDefault(false)); err != nil {
			t.Fatal(err)
		}
		r, err := file.NewParquetReader(bytes.NewReader(out.Bytes()))
		if err != nil {
			t.Fatal(err)
		}
		if stats := r.MetaData().RowGroups[0].Columns[0].MetaData.Statistics; len(stats.MinValue) > 0 || string(stats.MaxValue) != "z" {
			t.Errorf("%s are said to be from %q to %q", values, stats.MinValue, stats.MaxValue)
		}
	}
}

func TestFailureLeavesNothing(t *testing.T) {
	good, broken := tt.Batch(tt.JSON("v", arrow.FixedWidthTypes.Timestamp_s, "1, 2")), errors.New("broken")
	required := arrow.NewSchema([]arrow.Field{{Name: "v", Type: arrow.FixedWidthTypes.Timestamp_s}}, nil)
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	defer mem.AssertSize(t, 0)
	null := array.MakeArrayOfNull(mem, arrow.FixedWidthTypes.Timestamp_s, 1)
	defer null.Release()
	withNull := tt.Batch(tt.Column{Name: "v", Array: null})
	defer withNull.Release()
	for want, batches := range map[string]func(cancel func()) iter.Seq2[arrow.RecordBatch, error]{
		"broken": func(func()) iter.Seq2[arrow.RecordBatch, error] { return sequence(broken, good) },
		"in place of": func(func()) iter.Seq2[arrow.RecordBatch, error] {
			return sequence(nil, good, tt.Batch(tt.JSON("v", tt.Int16, "1")))
		},
		"not nullable": func(func()) iter.Seq2[arrow.RecordBatch, error] { return sequence(nil, good, withNull) },
		"overflow": func(func()) iter.Seq2[arrow.RecordBatch, error] {
			return sequence(nil, good, tt.Batch(tt.JSON("v", arrow.FixedWidthTypes.Timestamp_s, "90000000000000000")))
		},
		"canceled": func(cancel func()) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) {
				yield(good, nil)
				cancel()
			}
		},
	} {
		folder := t.TempDir()
		path := filepath.Join(folder, "out")
		if err := os.WriteFile(path, []byte("old"), 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		err := parquetwrite.File(ctx, path, required, batches(cancel))
		left, _ := os.ReadDir(folder)
		if content, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 || string(content) != "old" {
			t.Errorf("%s: got %v, with %v left", want, err, left)
		}
		var out bytes.Buffer
		ctx, cancel = context.WithCancel(t.Context())
		if err := parquetwrite.To(ctx, &out, required, batches(cancel), parquet.WithMaxRowGroupLength(1)); err == nil || bytes.Count(out.Bytes(), []byte("PAR1")) > 1 {
			t.Errorf("%s: got %v, and %q", want, err, out.Bytes())
		}
	}
}

func TestReplacingKeepsPermissionsAndLinks(t *testing.T) {
	folder, record := t.TempDir(), tt.Batch(tt.JSON("v", tt.Int16, "1"))
	path, link := filepath.Join(folder, "private"), filepath.Join(folder, "link")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Symlink(path, link)); err != nil {
		t.Skip(err)
	}
	before, _ := os.Stat(path)
	if err := parquetwrite.File(t.Context(), link, record.Schema(), sequence(nil, record)); err != nil {
		t.Fatal(err)
	}
	after, _ := os.Stat(path)
	if _, lines := readBack(t, path); after.Mode() != before.Mode() || len(lines) != 1 {
		t.Errorf("got %v, with the mode %v", lines, after.Mode())
	}
	if err := parquetwrite.File(t.Context(), folder, record.Schema(), sequence(nil, record)); err == nil {
		t.Error("a folder was replaced")
	}
}
