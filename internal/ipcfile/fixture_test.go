package ipcfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

var (
	i32      = arrow.PrimitiveTypes.Int32
	str      = arrow.BinaryTypes.String
	pair     = []arrow.Field{{Name: "a", Type: i32, Nullable: true}, {Name: "b", Type: str, Nullable: true}}
	longText = `"a string too long to be inline"`
)

func dictionaryType(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

// specimen is an array of three rows.
type specimen struct {
	typ  arrow.DataType
	json string
}

var specimens = map[string]specimen{
	"null":            {arrow.Null, `[null, null, null]`},
	"bool":            {arrow.FixedWidthTypes.Boolean, `[true, null, false]`},
	"int":             {i32, `[1, null, 3]`},
	"decimal":         {&arrow.Decimal128Type{Precision: 9, Scale: 2}, `["1.25", "-2", null]`},
	"timestamp":       {arrow.FixedWidthTypes.Timestamp_us, `[1, 2, 3]`},
	"fixed binary":    {&arrow.FixedSizeBinaryType{ByteWidth: 3}, `["YWJj", null, "ZGVm"]`},
	"string":          {str, `["a", null, "bcd"]`},
	"large string":    {arrow.BinaryTypes.LargeString, `["a", "", "bcd"]`},
	"view":            {arrow.BinaryTypes.StringView, `[` + longText + `, null, "short"]`},
	"list":            {arrow.ListOf(str), `[["a"], null, ["b", null]]`},
	"large list":      {arrow.LargeListOf(i32), `[[1], [], [2, 3]]`},
	"list view":       {arrow.ListViewOf(i32), `[[1], null, [2, 3]]`},
	"large list view": {arrow.LargeListViewOf(i32), `[[1], null, [2, 3]]`},
	"fixed list":      {arrow.FixedSizeListOf(2, i32), `[[1, 2], null, [3, 4]]`},
	"struct":          {arrow.StructOf(pair...), `[{"a": 1, "b": "x"}, null, {"a": 2}]`},
	"map":             {arrow.MapOf(str, i32), `[[{"key": "k", "value": 1}], null, []]`},
	"sparse union":    {arrow.SparseUnionOf(pair, []int8{2, 5}), `[[2, 1], [5, "x"], [2, null]]`},
	"dense union":     {arrow.DenseUnionOf(pair, []int8{2, 5}), `[[2, 1], [5, "x"], [2, null]]`},
	"runs":            {arrow.RunEndEncodedOf(i32, str), `["a", "a", "b"]`},
	"dictionary":      {dictionaryType(str), `["a", null, "b"]`},
	"list of codes":   {arrow.ListOf(dictionaryType(str)), `[["a"], ["b"], ["a", null]]`},
	"extension":       {extensions.NewUUIDType(), `["00000000-0000-0000-0000-000000000001", null, null]`},
}

func (s specimen) array(t testing.TB) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, s.typ, strings.NewReader(s.json))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// encode returns a dictionary array with the given codes.
func encode(t testing.TB, values arrow.Array, codes string) arrow.Array {
	return array.NewDictionaryArray(dictionaryType(values.DataType()), specimen{arrow.PrimitiveTypes.Int8, codes}.array(t), values)
}

// record names its columns c0, c1 and so on.
func record(columns ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: c.DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(columns[0].Len()))
}

// format is a way to write batches.
type format struct {
	file    bool
	options []ipc.Option
}

var (
	plainStream = format{}
	plainFile   = format{file: true}
	deltaStream = format{options: []ipc.Option{ipc.WithDictionaryDeltas(true)}}

	formats = map[string]format{
		"stream":      plainStream,
		"file":        plainFile,
		"lz4 stream":  {false, []ipc.Option{ipc.WithLZ4()}},
		"lz4 file":    {true, []ipc.Option{ipc.WithLZ4()}},
		"zstd stream": {false, []ipc.Option{ipc.WithZstd()}},
		"zstd file":   {true, []ipc.Option{ipc.WithZstd()}},
	}
)

func (f format) write(t testing.TB, records ...arrow.RecordBatch) []byte {
	t.Helper()
	var out bytes.Buffer
	var w interface {
		io.Closer
		Write(arrow.RecordBatch) error
	}
	var err error
	options := append([]ipc.Option{ipc.WithSchema(records[0].Schema())}, f.options...)
	if f.file {
		w, err = ipc.NewFileWriter(&out, options...)
	} else {
		w = ipc.NewWriter(&out, options...)
	}
	for _, r := range records {
		err = errors.Join(err, w.Write(r))
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// growing returns a stream whose dictionary has two values, then gains a third.
func growing(t testing.TB, values arrow.Array) []byte {
	return deltaStream.write(t,
		record(encode(t, array.NewSlice(values, 0, 2), `[1, 0]`)), record(encode(t, values, `[2, null, 0]`)))
}

// lease counts the references on a file.
type lease struct{ atomic.Int64 }

func (l *lease) Retain()  { l.Add(1) }
func (l *lease) Release() { l.Add(-1) }

var errBudget = errors.New("out of budget")

// budget refuses large allocations, and all after a given number.
type budget struct {
	*memory.CheckedAllocator
	left    atomic.Int64
	largest int
}

func newBudget(allocations int64, largest int) *budget {
	b := &budget{CheckedAllocator: memory.NewCheckedAllocator(memory.DefaultAllocator), largest: largest}
	b.left.Store(allocations)
	return b
}

func ample() *budget { return newBudget(1<<40, 1<<30) }

func (b *budget) charge(size int) int {
	if b.left.Add(-1) < 0 || size > b.largest {
		panic(errBudget)
	}
	return size
}

func (b *budget) Allocate(size int) []byte { return b.CheckedAllocator.Allocate(b.charge(size)) }

func (b *budget) Reallocate(size int, old []byte) []byte {
	return b.CheckedAllocator.Reallocate(b.charge(size), old)
}

func mustOpen(t testing.TB, data []byte) *File {
	t.Helper()
	f, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// scan shows visit the given columns, or else all, of every batch, and then
// checks that nothing is left allocated or borrowed.
func scan(t testing.TB, data []byte, mem *budget, columns []int, visit func(batch, column int, a arrow.Array)) error {
	t.Helper()
	f, err := Open(data)
	if err != nil {
		return err
	}
	var owner lease
	defer func() {
		f.Close()
		if mem.CurrentAlloc() != 0 || owner.Load() != 0 {
			t.Errorf("left %d bytes and %d references", mem.CurrentAlloc(), owner.Load())
		}
	}()
	if columns == nil {
		for c := range f.Schema().NumFields() {
			columns = append(columns, c)
		}
	}
	for b := range f.NumBatches() {
		arrays, _, err := f.Read(b, columns, &owner, mem, Pool{})
		if err != nil {
			return err
		}
		for i, data := range arrays {
			if int64(data.Len()) != f.Rows(b) {
				t.Errorf("batch %d has %d rows, and a column of %d", b, f.Rows(b), data.Len())
			}
			a := array.MakeFromData(data)
			visit(b, columns[i], a)
			a.Release()
			data.Release()
		}
	}
	return nil
}

// expect checks that data holds want, read whole and a column at a time.
func expect(t *testing.T, data []byte, schema *arrow.Schema, want ...arrow.RecordBatch) {
	t.Helper()
	if f := mustOpen(t, data); !f.Schema().Equal(schema) || !f.Schema().Metadata().Equal(schema.Metadata()) || f.NumBatches() != len(want) {
		t.Fatalf("got %d batches of %v, want %d of %v", f.NumBatches(), f.Schema(), len(want), schema)
	}
	projections := [][]int{nil}
	for c := range schema.NumFields() {
		projections = append(projections, []int{c})
	}
	for _, columns := range projections {
		err := scan(t, data, ample(), columns, func(b, c int, got arrow.Array) {
			if !array.Equal(got, want[b].Column(c)) {
				t.Errorf("batch %d, column %d: got %v, want %v", b, c, got, want[b].Column(c))
			}
			traverse(t, got.Data())
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}

// traverse has arrow-go, which panics out of bounds, fetch the values at every
// depth. It stops early in the arrays that are long without taking room.
func traverse(t testing.TB, data arrow.ArrayData) {
	for _, buf := range data.Buffers() {
		if buf != nil && buf.Len() > 0 && reflect.ValueOf(buf.Bytes()).Pointer()%alignment != 0 {
			t.Errorf("a buffer of %v is not aligned", data.DataType())
		}
	}
	whole := array.MakeFromData(data)
	defer whole.Release()
	a := whole
	if extension, ok := a.(array.ExtensionArray); ok {
		a = extension.Storage()
	}
	for i := range min(a.Len(), 1<<12) {
		fetch(t, a, i)
	}
	for _, child := range data.Children() {
		traverse(t, child)
	}
	if d, ok := a.(*array.Dictionary); ok {
		traverse(t, d.Data().Dictionary())
	}
}

// fetch reads one value, or checks where a nested one points.
func fetch(t testing.TB, a arrow.Array, i int) {
	var start, end, limit int
	switch a := a.(type) {
	case array.ListLike:
		from, to := a.ValueOffsets(i)
		start, end, limit = int(from), int(to), a.ListValues().Len()
	case *array.Dictionary:
		if a.IsValid(i) {
			start, end, limit = a.GetValueIndex(i), a.GetValueIndex(i)+1, a.Data().Dictionary().Len()
		}
	case *array.DenseUnion:
		start, end, limit = int(a.ValueOffset(i)), int(a.ValueOffset(i))+1, a.Field(a.ChildID(i)).Len()
	case *array.SparseUnion:
		end, limit = i+1, a.Field(a.ChildID(i)).Len()
	case *array.RunEndEncoded:
		end, limit = a.GetPhysicalIndex(i)+1, a.Values().Len()
	case *array.Struct:
		end, limit = i+1, a.Len()
		for f := range a.NumField() {
			limit = min(limit, a.Field(f).Len())
		}
	case array.StringLike:
		_ = a.Value(i)
	default:
		_ = a.ValueStr(i)
	}
	if start < 0 || start > end || end > limit {
		t.Fatalf("row %d of %v refers to [%d, %d) of %d", i, a.DataType(), start, end, limit)
	}
}

// expectDamage checks that reading data fails for the given reason.
func expectDamage(t *testing.T, data []byte, reason string) {
	t.Helper()
	err := scan(t, data, newBudget(1<<40, 4<<20), nil, func(int, int, arrow.Array) {})
	if !errors.Is(err, batch.ErrCorrupt) || !strings.Contains(err.Error(), reason) {
		t.Errorf("got %v, want ErrCorrupt with %q", err, reason)
	}
}
