package spillfile

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var (
	int64s = arrow.PrimitiveTypes.Int64
	text   = arrow.BinaryTypes.String
	views  = arrow.BinaryTypes.StringView
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// open returns a Space that must leave its quota empty.
func open(t testing.TB, config Config) *Space {
	if config.Dir == "" {
		config.Dir = t.TempDir()
	}
	space := New(config)
	t.Cleanup(func() {
		check(t, space.Close())
		check(t, space.Close())
		if used := space.quota.Used(); used != 0 {
			t.Errorf("%d bytes of quota are not returned", used)
		}
	})
	return space
}

// dirty is an allocator whose buffers are not zeroed.
type dirty struct{ memory.Allocator }

func (d dirty) Allocate(size int) []byte {
	buffer := d.Allocator.Allocate(size)
	memory.Set(buffer, 0xa5)
	return buffer
}

// checked returns an allocator that must get everything back.
func checked(t *testing.T) memory.Allocator {
	mem := memory.NewCheckedAllocator(dirty{memory.NewGoAllocator()})
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	return mem
}

func batchOf(columns ...arrow.Array) arrow.RecordBatch {
	var fields []arrow.Field
	for i, column := range columns {
		fields = append(fields, arrow.Field{Name: fmt.Sprint(i), Type: column.DataType(), Nullable: true})
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
}

func parse(t *testing.T, dt arrow.DataType, json string) arrow.Array {
	t.Helper()
	column, _, err := array.FromJSON(memory.DefaultAllocator, dt, strings.NewReader(json))
	check(t, err)
	return column
}

func dictionaryOf(values arrow.DataType) *arrow.DictionaryType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int16, ValueType: values}
}

func encoded(t *testing.T, values arrow.Array, codes string) arrow.Array {
	dt := dictionaryOf(values.DataType())
	return array.NewDictionaryArray(dt, parse(t, dt.IndexType, codes), values)
}

func expectBatch(t *testing.T, got, want arrow.RecordBatch) {
	t.Helper()
	if got.NumRows() != want.NumRows() || !array.RecordEqual(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// roundTrip reads batches back in reverse, and in order with arrow-go's reader, compressed and not.
// It returns their plain size on disk.
func roundTrip(t *testing.T, batches ...arrow.RecordBatch) (written int64) {
	t.Helper()
	for _, mode := range []Compression{Always, Never} {
		space, mem := open(t, Config{Compression: mode}), checked(t)
		stream := space.NewStream(batches[0].Schema())
		for _, rec := range batches {
			check(t, stream.Append(rec))
		}
		for i := stream.Len() - 1; i >= 0; i-- {
			got, err := stream.Read(i, mem)
			check(t, err)
			check(t, array.ValidateRecordFull(got))
			expectBatch(t, got, batches[i])
			got.Release()
		}
		var out bytes.Buffer
		n, err := stream.WriteTo(&out)
		check(t, err)
		if n != int64(out.Len()) || !bytes.HasSuffix(out.Bytes(), []byte("\xff\xff\xff\xff\x00\x00\x00\x00")) {
			t.Fatalf("WriteTo counts %d of %d bytes, or omits the end marker", n, out.Len())
		}
		reader, err := ipc.NewReader(&out)
		check(t, err)
		for _, want := range batches {
			got, err := reader.Read()
			check(t, err)
			expectBatch(t, got, want)
		}
		if reader.Next() || reader.Err() != nil {
			t.Fatalf("the stream does not end: %v", reader.Err())
		}
		written = space.Written()
	}
	return written
}

func TestEverySliceOfEveryLayout(t *testing.T) {
	const (
		numbers = `[1, null, 3, 4, 5, 6, null, 8, 9, 10]`
		words   = `["a string that is not inline", null, "", "oak", "another that is long enough", "a third, just as long"]`
		lists   = `[[10], [20, 21], [30, 31, 32], null, [], [null, 40]]`
		unions  = `[[3, 1], [7, "a"], [7, null], [3, 2], [3, null], [7, "b"]]`
		runs    = `["a", "a", null, null, "b", "c", "c", "c"]`
	)
	fields := []arrow.Field{{Name: "n", Type: int64s, Nullable: true}, {Name: "s", Type: text, Nullable: true}}
	codes := []arrow.UnionTypeCode{3, 7}
	inner := parse(t, arrow.ListOf(dictionaryOf(text)), `[["x", "y"], null, ["y"]]`)
	for _, column := range []arrow.Array{
		parse(t, arrow.Null, `[null, null]`),
		parse(t, arrow.FixedWidthTypes.Boolean, `[true, false, null, true, true, false, true, null, false, true]`),
		parse(t, arrow.PrimitiveTypes.Int8, numbers),
		parse(t, arrow.FixedWidthTypes.Float16, numbers),
		parse(t, arrow.FixedWidthTypes.Timestamp_us, numbers),
		parse(t, &arrow.Decimal32Type{Precision: 5}, numbers),
		parse(t, &arrow.Decimal256Type{Precision: 50}, numbers),
		parse(t, arrow.FixedWidthTypes.MonthDayNanoInterval, `[{"months": 1, "days": 2, "nanoseconds": 3}, null]`),
		parse(t, &arrow.FixedSizeBinaryType{ByteWidth: 3}, `["YWJj", null, "ZGVm"]`),
		parse(t, arrow.BinaryTypes.Binary, `["YWJj", null, "", "ZA=="]`),
		parse(t, text, words),
		parse(t, arrow.BinaryTypes.LargeString, words),
		parse(t, views, words),
		parse(t, dictionaryOf(text), words),
		parse(t, arrow.ListOf(views), `[`+words+`, null, ["one more that is not inline"]]`),
		parse(t, arrow.ListOf(int64s), lists),
		parse(t, arrow.LargeListOf(int64s), lists),
		parse(t, arrow.ListViewOf(int64s), lists),
		parse(t, arrow.LargeListViewOf(int64s), lists),
		parse(t, arrow.FixedSizeListOf(2, int64s), `[[1, 2], null, [3, null], [5, 6]]`),
		parse(t, arrow.StructOf(fields...), `[{"n": 1, "s": "a"}, null, {"n": null, "s": "c"}]`),
		parse(t, arrow.MapOf(text, int64s), `[[{"key": "a", "value": 1}], null, [], [{"key": "b", "value": null}]]`),
		parse(t, arrow.SparseUnionOf(fields, codes), unions),
		parse(t, arrow.DenseUnionOf(fields, codes), unions),
		parse(t, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int16, text), runs),
		parse(t, arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, text), runs),
		parse(t, arrow.RunEndEncodedOf(int64s, text), runs),
		parse(t, extensions.NewUUIDType(), `["00000000-0000-0000-0000-000000000001", null]`),
		encoded(t, inner, `[2, 0, null, 1]`),
	} {
		t.Run(column.DataType().String(), func(t *testing.T) {
			// The last column shows whether the others take exactly their own buffers and dictionaries.
			last := parse(t, dictionaryOf(int64s), numbers)
			rec := batchOf(column, column, array.NewSlice(last, 0, int64(column.Len())))
			var slices []arrow.RecordBatch
			for from := range rec.NumRows() + 1 {
				for to := from; to <= rec.NumRows(); to++ {
					slices = append(slices, rec.NewSlice(from, to))
				}
			}
			roundTrip(t, slices...)
		})
	}
}

func TestBatchesWithoutBuffers(t *testing.T) {
	roundTrip(t, array.NewRecordBatch(arrow.NewSchema(nil, nil), nil, 7))
	roundTrip(t, batchOf(parse(t, int64s, `[]`)))
}

func TestNearlyEqualDictionaries(t *testing.T) {
	floats := arrow.PrimitiveTypes.Float64
	roundTrip(t,
		batchOf(encoded(t, parse(t, floats, `[1]`), `[0]`), encoded(t, parse(t, text, `["a"]`), `[0]`)),
		batchOf(encoded(t, parse(t, floats, `[1.000001]`), `[0]`), encoded(t, parse(t, text, `["a\u0000"]`), `[0]`)))
}

// A label is an extension type that is not registered.
type (
	label      struct{ *extensions.UUIDType }
	labelArray struct{ array.ExtensionArrayBase }
)

func (label) ExtensionName() string   { return "label" }
func (label) ArrayType() reflect.Type { return reflect.TypeFor[labelArray]() }

func TestUnregisteredExtension(t *testing.T) {
	dt := label{extensions.NewUUIDType()}
	want := batchOf(array.NewExtensionArrayWithStorage(dt, parse(t, dt.StorageType(), `["YWJjZGVmZ2hpamtsbW5vcA==", null]`)))
	stream := open(t, Config{}).NewStream(want.Schema())
	check(t, stream.Append(want))
	got, err := stream.Read(0, checked(t))
	check(t, err)
	defer got.Release()
	expectBatch(t, got, want)
}

func TestViewsTakeOnlyWhatTheyUse(t *testing.T) {
	const rows, size = 2000, 100_000
	data := make([]byte, size)
	for i := range data {
		data[i] = 'a' + byte(rand.N(26))
	}
	for name, place := range map[string]func(row int) (offset, length int){
		"in order":    func(row int) (int, int) { return row * 50, 50 },
		"scattered":   func(row int) (int, int) { return row * 997 % rows * 50, 50 },
		"overlapping": func(row int) (int, int) { return row * 40, 1000 },
	} {
		headers := make([]arrow.ViewHeader, rows)
		for row := range headers {
			offset, length := place(row)
			headers[row].SetBytes(data[offset:][:length])
			headers[row].SetIndexOffset(0, int32(offset))
		}
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(headers)), memory.NewBufferBytes(data)}
		rec := batchOf(array.MakeFromData(array.NewData(views, rows, buffers, nil, 0, 0)))
		var slices []arrow.RecordBatch
		for from := int64(0); from < rows; from += 20 {
			slices = append(slices, rec.NewSlice(from, from+20))
		}
		if written := roundTrip(t, slices...); written > 250_000 {
			t.Errorf("%s: %d bytes are written", name, written)
		}
	}
}
