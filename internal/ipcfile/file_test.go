package ipcfile

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/decompress"
	"github.com/volley-arrow/volley/internal/testtable"
)

// everything returns a batch with a column for each specimen.
func everything(t testing.TB) arrow.RecordBatch {
	var columns []arrow.Array
	for _, name := range slices.Sorted(maps.Keys(specimens)) {
		columns = append(columns, specimens[name].array(t))
	}
	return record(columns...)
}

// sequence returns a batch of n integers that compress very well.
func sequence(n int) arrow.RecordBatch {
	numbers := make([]int64, n)
	for i := range numbers {
		numbers[i] = int64(i >> 16)
	}
	buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(numbers))}
	return record(array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Int64, n, buffers, nil, 0, 0)))
}

func TestRoundTrip(t *testing.T) {
	r := everything(t)
	records := []arrow.RecordBatch{r, r.NewSlice(0, 0), r.NewSlice(0, 2), r}
	for name, format := range formats {
		t.Run(name, func(t *testing.T) {
			data := format.write(t, records...)
			expect(t, data, r.Schema(), records...)
			misaligned := append([]byte{0}, data...)[1:]
			expect(t, misaligned, r.Schema(), records...)
		})
	}
}

func TestBufferBeyondTrustedSize(t *testing.T) {
	r := sequence(decompress.TrustedSize / 2)
	for name, format := range formats {
		t.Run(name, func(t *testing.T) { expect(t, format.write(t, r), r.Schema(), r) })
	}
}

func TestLargeBody(t *testing.T) {
	if testing.Short() {
		t.Skip("needs 600 MB")
	}
	const rows = 34 << 20 // 272 MiB
	var last int64
	err := scan(t, plainFile.write(t, sequence(rows)), newBudget(0, 0), nil, func(_, _ int, a arrow.Array) {
		last = a.(*array.Int64).Value(rows - 1)
	})
	if err != nil || last != (rows-1)>>16 {
		t.Errorf("got %d, %v", last, err)
	}
}

func TestCorpus(t *testing.T) {
	corpus := os.Getenv("VOLLEY_CORPUS")
	if corpus == "" {
		t.Skip("VOLLEY_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "ipc", "*", "*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no files: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimPrefix(path, corpus), func(t *testing.T) {
			data, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			schema, want := testtable.ReadIPC(t, data)
			expect(t, data, schema, want...)
		})
	}
}

func TestZeroCopy(t *testing.T) {
	r := record(specimens["timestamp"].array(t), specimens["string"].array(t))
	data := plainFile.write(t, r)
	f := mustOpen(t, data)
	var owner lease
	arrays, size, err := f.Read(0, []int{0}, &owner, newBudget(0, 0), Pool{})
	if err != nil || size != 3*8 {
		t.Fatalf("got %d bytes, %v", size, err)
	}
	f.Close()
	clear(data)
	if values[int64](arrays[0], 1)[0] != 0 || owner.Load() != 1 {
		t.Errorf("the buffer is a copy, or holds %d references", owner.Load())
	}
	if !f.Schema().Equal(r.Schema()) {
		t.Errorf("the schema aliases the file: %v", f.Schema())
	}
	if arrays[0].Release(); owner.Load() != 0 {
		t.Errorf("%d references are left", owner.Load())
	}
}

func TestNoNulls(t *testing.T) {
	var columns []arrow.Array
	for _, s := range []specimen{{i32, `[1, 2, 3]`}, specimens["int"], specimens["null"], specimens["sparse union"], {arrow.RunEndEncodedOf(i32, str), `[null, "a", "a"]`}} {
		columns = append(columns, s.array(t))
	}
	for _, column := range append(columns, encode(t, specimens["string"].array(t), `[0, 1, 2]`)) {
		r := record(column, column)
		fields := r.Schema().Fields()
		fields[1].Metadata = arrow.NewMetadata([]string{ipc.ExtensionTypeKeyName, ipc.ExtensionMetadataKeyName}, []string{"arrow.opaque", `{"type_name":"t","vendor_name":"v"}`})
		f := mustOpen(t, plainStream.write(t, array.NewRecordBatch(arrow.NewSchema(fields, nil), r.Columns(), 3)))
		if got, want := f.NoNulls(), column == columns[0]; got[0] != want || got[1] != want || f.Schema().Field(1).Type.ID() != arrow.EXTENSION {
			t.Errorf("%v, and an extension of it, give %v", column.DataType(), got)
		}
	}
}

func TestOtherColumnsAreNotRead(t *testing.T) {
	r := record(specimens["dictionary"].array(t), specimens["string"].array(t), specimens["timestamp"].array(t))
	for name, format := range formats {
		data := format.write(t, r)
		f := mustOpen(t, data)
		for i := range f.batches[0].firstBuffer(f.layout.columns[2].at) {
			spoil(f.batches[0].buffer(i))
		}
		spoil(f.dictionaries[0].editions[1].parts[0].body)
		if err := scan(t, data, ample(), []int{2}, func(int, int, arrow.Array) {}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		expectDamage(t, data, `column "c0"`)
	}
}

func spoil(b []byte) { copy(b, bytes.Repeat([]byte{0xee}, len(b))) }

func TestRefusedMemory(t *testing.T) {
	files := map[string][]byte{
		"lz4":        formats["lz4 file"].write(t, everything(t)),
		"zstd":       formats["zstd stream"].write(t, everything(t)),
		"misaligned": append([]byte{0}, plainFile.write(t, everything(t))...)[1:],
		"nested":     slices.Concat(nestedDeltas(t)...),
		"large":      formats["zstd file"].write(t, sequence(decompress.TrustedSize/2)),
	}
	for name, values := range joinableSpecimens(t) {
		if name != "null" {
			files["deltas of "+name] = growing(t, values)
		}
	}
	for name, data := range files {
		t.Run(name, func(t *testing.T) {
			for allowed := int64(0); ; allowed++ {
				mem := newBudget(allowed, 1<<30)
				err := scan(t, data, mem, nil, func(int, int, arrow.Array) {})
				if err == nil && allowed > 0 && mem.left.Load() == 0 {
					return
				}
				if !errors.Is(err, errBudget) || errors.Is(err, batch.ErrCorrupt) {
					t.Fatalf("with %d allocations: %v", allowed, err)
				}
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	const rows, batches = 2048, 100
	text := "[" + strings.Repeat(`"some text", "more",`, rows/2-1) + `"", null]`
	r := record(sequence(rows).Column(0), specimen{str, text}.array(b), specimen{dictionaryType(str), text}.array(b))
	for _, name := range []string{"file", "lz4 file", "zstd file"} {
		data := formats[name].write(b, slices.Repeat([]arrow.RecordBatch{r}, batches)...)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			var owner lease
			for b.Loop() {
				f := mustOpen(b, data)
				for i := range batches {
					arrays, _, err := f.Read(i, []int{0, 1, 2}, &owner, memory.DefaultAllocator, Pool{})
					if err != nil {
						b.Fatal(err)
					}
					for _, a := range arrays {
						a.Release()
					}
				}
				f.Close()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*batches), "ns/batch")
		})
	}
}
