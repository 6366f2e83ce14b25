package arrow17_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	v18 "github.com/apache/arrow-go/v18/arrow"
	v18memory "github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/arrow17"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checked returns an allocator of v17 and an engine, which must both have freed everything by the end of the test.
func checked(t *testing.T) (*memory.CheckedAllocator, *volley.Engine) {
	mem, output := memory.NewCheckedAllocator(memory.NewGoAllocator()), v18memory.NewCheckedAllocator(v18memory.NewGoAllocator())
	t.Cleanup(func() {
		mem.AssertSize(t, 0)
		output.AssertSize(t, 0)
	})
	return mem, volley.New(volley.Config{Allocator: output})
}

// recordOf takes over its columns, and calls them c0, c1 and so on.
func recordOf(columns ...arrow.Array) arrow.Record {
	var fields []arrow.Field
	for i, column := range columns {
		defer column.Release()
		fields = append(fields, arrow.Field{Name: fmt.Sprint("c", i), Type: column.DataType(), Nullable: true, Metadata: arrow.NewMetadata([]string{"unit"}, []string{"m"})})
	}
	return array.NewRecord(arrow.NewSchema(fields, nil), columns, -1)
}

// readerOf takes over its records.
func readerOf(records ...arrow.Record) array.RecordReader {
	for _, record := range records {
		defer record.Release()
	}
	return must(array.NewRecordReader(records[0].Schema(), records))
}

func valuesOf(column arrow.Array) (values []string) {
	for row := range column.Len() {
		values = append(values, strings.Clone(column.ValueStr(row)))
	}
	return values
}

// addresses lists where an array's memory is, at any depth.
func addresses(data arrow.ArrayData) (all []*byte) {
	for _, buffer := range data.Buffers() {
		if buffer != nil && buffer.Len() > 0 {
			all = append(all, &buffer.Bytes()[0])
		}
	}
	for _, child := range data.Children() {
		all = append(all, addresses(child)...)
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		all = append(all, addresses(data.Dictionary())...)
	}
	return all
}

func TestEveryTypeHasASpecimen(t *testing.T) {
	has := map[arrow.Type]bool{}
	for typ := range specimens() {
		has[typ.ID()] = true
	}
	for id := arrow.Type(0); !strings.HasPrefix(id.String(), "Type("); id++ {
		if !has[id] {
			t.Errorf("%s has none", id)
		}
	}
}

func TestEveryTypeCrossesWithoutACopy(t *testing.T) {
	for typ, values := range specimens() {
		t.Run(typ.String(), func(t *testing.T) {
			mem, _ := checked(t)
			whole := recordOf(fromJSON(mem, typ, values))
			record := whole.NewSlice(1, 4)
			want, where, size := valuesOf(record.Column(0)), addresses(record.Column(0).Data()), mem.CurrentAlloc()

			schema, imported, err := arrow17.Import(record.Schema(), record)
			back, exported, err := arrow17.Export(must(schema, err), imported...)
			if !must(back, err).Equal(record.Schema()) || !back.Field(0).Metadata.Equal(record.Schema().Field(0).Metadata) {
				t.Errorf("the schema came back as %v", back)
			}
			whole.Release()
			record.Release()
			imported[0].Release()
			defer exported[0].Release()
			if column := exported[0].Column(0); mem.CurrentAlloc() != size || !slices.Equal(addresses(column.Data()), where) || !slices.Equal(valuesOf(column), want) {
				t.Errorf("got %v in %d bytes, want %v in %d", column, mem.CurrentAlloc(), want, size)
			}
		})
	}
}

func TestEveryTypeGoesThroughAQuery(t *testing.T) {
	for typ, values := range specimens() {
		for _, reversed := range []bool{false, true} {
			t.Run(fmt.Sprint(typ, reversed), func(t *testing.T) {
				mem, engine := checked(t)
				whole := recordOf(fromJSON(mem, arrow.PrimitiveTypes.Int8, "0, 1, 2, 3"), fromJSON(mem, typ, values))
				want, in := valuesOf(whole.Column(1)), readerOf(whole.NewSlice(0, 1), whole.NewSlice(1, 1), whole.NewSlice(1, 4))
				whole.Release()
				defer in.Release()
				p := volley.From(must(arrow17.Source(in)))
				if reversed {
					p = p.Sort(expr.Desc("c0"))
					slices.Reverse(want)
				}
				out := must(arrow17.Run(t.Context(), must(engine.Prepare(p))))
				defer out.Release()
				var got []string
				for out.Next() {
					got = append(got, valuesOf(out.Record().Column(1))...)
				}
				if _, encoded := map[arrow.Type]bool{arrow.DICTIONARY: true, arrow.RUN_END_ENCODED: true}[typ.ID()]; !encoded && !arrow.TypeEqual(out.Schema().Field(1).Type, typ) {
					t.Errorf("it came out as %v", out.Schema().Field(1))
				}
				if out.Err() != nil || !slices.Equal(got, want) {
					t.Errorf("got %q, %v, want %q", got, out.Err(), want)
				}
			})
		}
	}
}

func manyNumbers(mem memory.Allocator, records int) (all []arrow.Record) {
	b := array.NewInt64Builder(mem)
	defer b.Release()
	for i := range records {
		b.AppendValues(slices.Repeat([]int64{int64(i)}, 2048), nil)
		all = append(all, recordOf(b.NewArray()))
	}
	return all
}

func TestOutputOutlivesItsInputAndAnEarlyStop(t *testing.T) {
	mem, engine := checked(t)
	records := manyNumbers(mem, 500)
	where, in := addresses(records[0].Column(0).Data()), readerOf(records...)
	inner := must(engine.Prepare(volley.From(must(arrow17.Source(in))))).Reader(t.Context())
	out := must(arrow17.Reader(inner))
	if inner.Release(); !out.Next() {
		t.Fatal(out.Err())
	}
	kept := out.Record()
	kept.Retain()
	defer kept.Release()
	out.Release()
	in.Release()
	if size := mem.CurrentAlloc(); size < 8*2048 || size > 3*8*2048 || !slices.Equal(addresses(kept.Column(0).Data()), where) || engine.Stats().QueriesRunning != 0 {
		t.Errorf("%d bytes are left, and the engine has %+v", size, engine.Stats())
	}
}

func TestADictionaryKeepsItsIdentity(t *testing.T) {
	mem, _ := checked(t)
	whole := recordOf(fromJSON(mem, &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}, "'a', 'b'"))
	defer whole.Release()
	_, records, err := arrow17.Import(whole.Schema(), whole, whole)
	if must(records, err)[0].Column(0).Data().Dictionary() != records[1].Column(0).Data().Dictionary() {
		t.Error("it was wrapped twice")
	}
	records[0].Release()
	records[1].Release()
}

func TestAnEmptyArrayNeedsNoDictionary(t *testing.T) {
	mem, engine := checked(t)
	typ := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}
	items := array.NewData(typ, 0, []*memory.Buffer{nil, nil}, nil, 0, 0)
	lists := array.NewData(arrow.ListOf(typ), 2, []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, 12))}, []arrow.ArrayData{items}, 0, 0)
	record := recordOf(fromJSON(mem, arrow.PrimitiveTypes.Int8, "1, 2"), array.MakeFromData(lists))
	in := readerOf(record)
	defer in.Release()

	schema, imported, err := arrow17.Import(record.Schema(), record)
	_, exported, err := arrow17.Export(must(schema, err), imported...)
	imported[0].Release()
	must(exported, err)[0].Release()

	got, err := tt.Read(t, engine.Run(t.Context(), volley.From(must(arrow17.Source(in))).Sort(expr.Desc("c0"))))
	if !slices.Equal(got, []string{"2 []", "1 []"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// odd is a reader that gives any records, and then an error.
type odd struct {
	array.RecordReader
	records []arrow.Record
	err     error
}

func (o *odd) Next() bool {
	o.records = o.records[1:]
	return len(o.records) > 0
}
func (o *odd) Record() arrow.Record { return o.records[0] }
func (o *odd) Err() error           { return o.err }

func TestErrors(t *testing.T) {
	mem, engine := checked(t)
	good, other, released := manyNumbers(mem, 1)[0], recordOf(fromJSON(mem, arrow.PrimitiveTypes.Int8, "1")), manyNumbers(mem, 1)[0]
	in := readerOf(good)
	defer in.Release()
	defer other.Release()
	released.Release()
	for _, c := range []struct {
		record     arrow.Record
		ends, want error
	}{
		{good, io.EOF, nil}, {good, io.ErrUnexpectedEOF, io.ErrUnexpectedEOF},
		{other, nil, volley.ErrCorrupt}, {released, nil, volley.ErrCorrupt}, {nil, nil, volley.ErrCorrupt},
	} {
		p := volley.From(must(arrow17.Source(&odd{in, []arrow.Record{nil, good, c.record}, c.ends})))
		if _, err := tt.Read(t, engine.Run(t.Context(), p)); !errors.Is(err, c.want) {
			t.Errorf("got %v, want %v", err, c.want)
		}
		if _, err := tt.Read(t, engine.Run(t.Context(), p)); err == nil || !strings.Contains(err.Error(), "only once") {
			t.Errorf("a second run gives %v", err)
		}
	}
	if _, _, err := arrow17.Import(good.Schema(), good, other); !errors.Is(err, volley.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
	if _, err := arrow17.Source(nil); err == nil {
		t.Error("a nil reader was accepted")
	}

	record := tt.Batch(tt.JSON("n", tt.Int64, "0"), tt.JSON("price", &v18.Decimal64Type{Precision: 9, Scale: 2}, "'1.5'"))
	p := volley.From(scan.Batches(record.Schema(), []v18.RecordBatch{record}))
	if _, err := arrow17.Run(t.Context(), must(engine.Prepare(p))); err == nil || !strings.Contains(err.Error(), "price") {
		t.Errorf("decimal64 gives %v", err)
	}
	out := must(arrow17.Run(t.Context(), must(engine.Prepare(p.Select(expr.Col("n").IntDiv(expr.Col("n")))))))
	defer out.Release()
	if out.Next() || !errors.Is(out.Err(), volley.ErrDivideByZero) {
		t.Errorf("got %v", out.Err())
	}
}
