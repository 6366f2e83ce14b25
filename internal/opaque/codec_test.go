package opaque

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/internal/testtable"
)

// encoded holds rows in the form that Decode takes.
type encoded struct {
	buf          []byte
	starts, ends []uint32
}

func (e *encoded) add(c *Codec, data arrow.ArrayData, rows []int) {
	sizes, start := make([]int, len(rows)), len(e.buf)
	c.Size(data, rows, sizes)
	for _, size := range sizes {
		e.starts = append(e.starts, uint32(len(e.buf)))
		e.buf = append(e.buf, bytes.Repeat([]byte{0xa5}, size)...)
		e.ends = append(e.ends, uint32(len(e.buf)))
	}
	c.Encode(e.buf[start:], data, rows)
}

func (e *encoded) addNull() { e.starts, e.ends = append(e.starts, 0), append(e.ends, 0) }

func (e *encoded) row(i int) []byte { return e.buf[e.starts[i]:e.ends[i]] }

// decode decodes the first n rows. The test fails if their memory outlives it.
func (e *encoded) decode(t *testing.T, c *Codec, n int) (arrow.Array, error) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	t.Cleanup(func() { mem.AssertSize(t, 0) })
	data, err := c.Decode(mem, e.buf, e.starts[:n], e.ends[:n])
	if err != nil {
		return nil, err
	}
	defer data.Release()
	arr := array.MakeFromData(data)
	t.Cleanup(arr.Release)
	return arr, nil
}

func mustNew(t testing.TB, typ arrow.DataType) *Codec {
	t.Helper()
	c, err := New(typ)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func fromJSON(t *testing.T, typ arrow.DataType, text string) arrow.ArrayData {
	t.Helper()
	arr, _, err := array.FromJSON(memory.DefaultAllocator, typ, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return arr.Data()
}

func sequence(n int) []int {
	rows := make([]int, n)
	for i := range rows {
		rows[i] = i
	}
	return rows
}

// roundTrip decodes, as one array, the rows that choose picks from each input,
// with a padding NULL after each input's rows.
func roundTrip(t *testing.T, c *Codec, choose func(n int) []int, inputs ...arrow.ArrayData) {
	t.Helper()
	typ := inputs[0].DataType()
	var e encoded
	var want []string
	for _, data := range inputs {
		rows := choose(data.Len())
		e.add(c, data, rows)
		e.addNull()
		arr := array.MakeFromData(data)
		for _, row := range rows {
			want = append(want, describe(arr, row))
		}
		want = append(want, nullText)
		arr.Release()
	}

	for _, n := range []int{len(want), 0} {
		got, err := e.decode(t, c, n)
		if err != nil {
			t.Fatalf("%s: %v", typ, err)
		}
		if got.Len() != n || !arrow.TypeEqual(got.DataType(), typ) {
			t.Fatalf("got %d rows of %s, want %d of %s", got.Len(), got.DataType(), n, typ)
		}
		if err := array.ValidateFull(got); err != nil && validatable(typ) {
			t.Fatalf("%s: %v", typ, err)
		}
		checkShape(t, got, false)
		var again encoded
		again.add(c, got.Data(), sequence(n))
		for i := range n {
			if value := describe(got, i); value != want[i] {
				t.Fatalf("%s: row %d is %s, want %s", typ, i, value, want[i])
			}
			if (len(e.row(i)) == 0) != (want[i] == nullText) {
				t.Fatalf("%s: %s encodes as %x", typ, want[i], e.row(i))
			}
			if !bytes.Equal(again.row(i), e.row(i)) {
				t.Fatalf("%s: %s encodes as %x and as %x", typ, want[i], e.row(i), again.row(i))
			}
		}
	}
}

// testTypes returns every leaf, alone and in every nesting, every pair of
// nestings, and random deeper types.
func testTypes(g generator) []arrow.DataType {
	types := slices.Clone(leafTypes)
	for _, t := range slices.Concat(leafTypes, nestings(arrow.PrimitiveTypes.Float32)) {
		types = append(types, nestings(t)...)
	}
	for range 200 {
		t := leafTypes[g.IntN(len(leafTypes))]
		for range 3 + g.IntN(2) {
			choices := nestings(t)
			t = choices[g.IntN(len(choices))]
		}
		types = append(types, t)
	}
	// arrow-go cannot make an array whose storage is itself an extension.
	return slices.DeleteFunc(types, func(t arrow.DataType) bool { return strings.Contains(t.String(), "label<label<") })
}

func TestRoundTrip(t *testing.T) {
	g := newGenerator()
	choose := func(n int) []int { return g.choose(n, n) }
	for _, typ := range testTypes(g) {
		c := mustNew(t, typ)
		roundTrip(t, c, choose, g.array(typ, 20), g.array(typ, 0), g.array(typ, 9))
		roundTrip(t, c, sequence, g.array(typ, 5))
		roundTrip(t, c, sequence, g.array(typ, 0))
	}
}

func TestCorpus(t *testing.T) {
	corpus := os.Getenv("VOLLEY_CORPUS")
	if corpus == "" {
		t.Skip("VOLLEY_CORPUS is not set")
	}
	columns := 0
	files := os.DirFS(filepath.Join(corpus, "ipc"))
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		contents, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		t.Run(path, func(t *testing.T) {
			_, batches := testtable.ReadIPC(t, contents)
			for _, batch := range batches {
				for _, column := range batch.Columns() {
					roundTrip(t, mustNew(t, column.DataType()), sequence, column.Data())
					columns++
				}
			}
		})
		return nil
	})
	if err != nil || columns == 0 {
		t.Fatalf("read %d columns: %v", columns, err)
	}
}

func TestDocumentedEncoding(t *testing.T) {
	data := fromJSON(t, arrow.ListOf(int16Type), `[[7, 8, null]]`)
	var e encoded
	e.add(mustNew(t, data.DataType()), data, []int{0})
	if want := slices.Concat([]byte{3, 3, 5}, pack(2, []int{7, 8}).Bytes(), []byte{2}); !bytes.Equal(e.buf, want) {
		t.Errorf("got %x, want %x", e.buf, want)
	}
}

func TestDictionaryEntriesCompareExactly(t *testing.T) {
	const nan, otherNaN, negativeZero = 0x7e00, 0x7e01, 0x8000
	floats := pack(2, []int{0, negativeZero, nan, otherNaN, nan, 0})
	values := array.NewData(arrow.FixedWidthTypes.Float16, 6, []*memory.Buffer{nil, floats}, nil, 0, 0)
	data := dictionaryOver(int8Type, values)
	c := mustNew(t, data.DataType())
	var e encoded
	e.add(c, data, sequence(6))
	got, err := e.decode(t, c, 6)
	if err != nil {
		t.Fatal(err)
	}
	if indices := got.(*array.Dictionary).Indices().String(); indices != "[0 1 2 3 2 0]" {
		t.Errorf("got indices %s", indices)
	}
}

// dictionaryOver returns an array that refers to each of values in turn.
func dictionaryOver(index arrow.DataType, values *array.Data) arrow.ArrayData {
	buffers := []*memory.Buffer{nil, pack(index.(arrow.FixedWidthDataType).Bytes(), sequence(values.Len()))}
	return array.NewDataWithDictionary(dictionaryOf(index, values.DataType()), values.Len(), buffers, 0, 0, values)
}

func TestFillersRespectRequiredChildren(t *testing.T) {
	runs := arrow.RunEndEncodedOf(int16Type, int8Type)
	runs.ValueNullable = false
	var e encoded
	e.addNull()
	got, err := e.decode(t, mustNew(t, arrow.StructOf(
		arrow.Field{Type: arrow.DenseUnionOf([]arrow.Field{{Type: int8Type}}, []arrow.UnionTypeCode{4}), Nullable: true},
		arrow.Field{Type: runs, Nullable: true},
		arrow.Field{Type: dictionaryOf(int8Type, textType)},
		arrow.Field{Type: int8Type, Nullable: true},
	)), 1)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"(4 <00>)", "<00>", `""`, nullText} {
		if value := describe(got.(*array.Struct).Field(i), 0); value != want {
			t.Errorf("field %d holds %s, want %s", i, value, want)
		}
	}
}

func TestSizeAndEncodeDoNotAllocate(t *testing.T) {
	g := newGenerator()
	rows, sizes := sequence(10), make([]int, 10)
	for _, typ := range testTypes(g) {
		c, data := mustNew(t, typ), g.array(typ, len(rows))
		var e encoded
		e.add(c, data, rows)
		if allocs := testing.AllocsPerRun(3, func() {
			c.Size(data, rows, sizes)
			c.Encode(e.buf, data, rows)
		}); allocs != 0 {
			t.Errorf("%s: %v allocations", typ, allocs)
		}
	}
}

func BenchmarkCodec(b *testing.B) {
	const n = 2048
	g := newGenerator()
	rows, sizes := g.Perm(n), make([]int, n)
	floats := arrow.Field{Type: arrow.PrimitiveTypes.Float32}
	offsets := sequence(n + 1)
	for i := range offsets {
		offsets[i] *= 64
	}
	for _, data := range []arrow.ArrayData{
		g.field(arrow.Field{Type: &arrow.Decimal256Type{Precision: 76}}, n),
		array.NewData(arrow.ListOfField(floats), n, []*memory.Buffer{nil, pack(4, offsets)}, []arrow.ArrayData{g.field(floats, 64*n)}, 0, 0),
		g.field(arrow.Field{Type: arrow.MapOf(textType, int64Type)}, n),
	} {
		c := mustNew(b, data.DataType())
		var e encoded
		e.add(c, data, rows)
		measure := func(name string, step func(*testing.B)) {
			b.Run(data.DataType().Name()+"/"+name, func(b *testing.B) {
				for b.Loop() {
					step(b)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/row")
			})
		}
		measure("Size", func(*testing.B) { c.Size(data, rows, sizes) })
		measure("Encode", func(*testing.B) { c.Encode(e.buf, data, rows) })
		measure("Decode", func(b *testing.B) {
			out, err := c.Decode(memory.DefaultAllocator, e.buf, e.starts, e.ends)
			if err != nil {
				b.Fatal(err)
			}
			out.Release()
		})
	}
}
