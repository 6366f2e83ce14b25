package ipcfile

import (
	"slices"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/internal/testtable"
)

// joinableSpecimens returns the arrays that may be a dictionary with deltas.
func joinableSpecimens(t testing.TB) map[string]arrow.Array {
	arrays := map[string]arrow.Array{}
	for name, s := range specimens {
		switch name {
		case "sparse union", "dense union", "list view", "large list view":
		case "dictionary", "extension": // a field cannot describe a dictionary of these
		case "list of codes": // arrow-go writes no deltas for it; see nestedDeltas
		default:
			arrays[name] = s.array(t)
		}
	}
	return arrays
}

// split returns the messages of a stream, and last its end marker.
func split(data []byte) (messages [][]byte) {
	for len(data) > 0 {
		m, _ := readMessage(data, nil)
		messages, data = append(messages, data[:m.size]), data[m.size:]
	}
	return messages
}

func TestDeltas(t *testing.T) {
	for name, values := range joinableSpecimens(t) {
		t.Run(name, func(t *testing.T) {
			var codes []string
			var last arrow.ArrayData
			err := scan(t, growing(t, values), ample(), nil, func(batch, _ int, a arrow.Array) {
				got := a.(*array.Dictionary)
				if !array.Equal(got.Dictionary(), values) || batch > 0 && a.Data().Dictionary() != last {
					t.Errorf("batch %d has the wrong dictionary, or its own: %v", batch, got.Dictionary())
				}
				codes, last = append(codes, got.Indices().String()), a.Data().Dictionary()
			})
			if err != nil || !slices.Equal(codes, []string{"[1 0]", "[2 (null) 0]"}) {
				t.Errorf("got %v, %v", codes, err)
			}
		})
	}
	expectDamage(t, growing(t, specimens["sparse union"].array(t)), "unsupported dictionary deltas")
}

func TestDeltaOnEmptyDictionary(t *testing.T) {
	for name, values := range joinableSpecimens(t) {
		m := split(growing(t, values))
		empty := split(plainStream.write(t, record(encode(t, specimen{values.DataType(), `[]`}.array(t), `[]`))))[1]
		var got int
		err := scan(t, slices.Concat(m[0], empty, m[3], m[3], m[2], m[5]), ample(), nil, func(_, _ int, a arrow.Array) {
			traverse(t, a.Data())
			got = a.Data().Dictionary().Len()
		})
		if err != nil || got != 2 {
			t.Errorf("%s: got %d values, %v", name, got, err)
		}
	}
}

func TestOrderOfDictionaryMessages(t *testing.T) {
	m := split(growing(t, specimens["string"].array(t)))
	schema, base, first, delta, second, end := m[0], m[1], m[2], m[3], m[4], m[5]
	expectDamage(t, slices.Concat(schema, base, second, delta, end), "codes out of range")
	expectDamage(t, slices.Concat(schema, first, base, end), "codes out of range")
	expectDamage(t, slices.Concat(schema, delta, first, end), "a delta comes before")
	expectDamage(t, slices.Concat(schema, base, schema, end), "another kind of message")

	nulls := record(encode(t, specimen{str, `[]`}.array(t), `[null, null]`))
	m = split(plainStream.write(t, nulls))
	expect(t, slices.Concat(m[0], m[2], end), nulls.Schema(), nulls)
}

// nestedDeltas returns the messages of a growing dictionary of "list of codes".
// They are those for lists of plain integers, under the nested schema.
func nestedDeltas(t testing.TB) [][]byte {
	head := split(plainStream.write(t, record(encode(t, specimens["list of codes"].array(t), `[0]`))))
	tail := split(growing(t, specimen{arrow.ListOf(arrow.PrimitiveTypes.Int8), `[[0], [1], [0, null]]`}.array(t)))
	return slices.Concat(head[:2], tail[1:])
}

func TestNestedDeltas(t *testing.T) {
	m, values := nestedDeltas(t), specimens["list of codes"].array(t)
	schema, want := testtable.ReadIPC(t,
		plainStream.write(t, record(encode(t, values, `[1, 0]`)), record(encode(t, values, `[2, null, 0]`))))
	expect(t, slices.Concat(m...), schema, want...)

	inner := m[1]
	expectDamage(t, slices.Concat(slices.Insert(m, 4, inner)...), "replacement of an inner dictionary")
}

func TestReplacedDictionariesAreSharedAcrossGoroutines(t *testing.T) {
	before := record(encode(t, specimens["list of codes"].array(t), `[0, 2]`))
	after := record(encode(t, specimen{specimens["list of codes"].typ, `[["x", "y"]]`}.array(t), `[0]`))
	want := []arrow.RecordBatch{before, before, before, after, after, after}
	data := formats["zstd stream"].write(t, want...)
	expect(t, data, before.Schema(), want...)

	f, mem := mustOpen(t, data), ample()
	got := make([]arrow.ArrayData, len(want))
	var group sync.WaitGroup
	for i := range slices.Backward(want) {
		group.Go(func() {
			arrays, _, err := f.Read(i, []int{0}, &lease{}, mem, Pool{})
			if err != nil {
				t.Error(err)
				return
			}
			got[i] = arrays[0]
		})
	}
	if group.Wait(); t.Failed() {
		return
	}
	f.Close()
	for i, data := range got {
		a := array.MakeFromData(data)
		if data.Dictionary() != got[i/3*3].Dictionary() || !array.Equal(a, want[i].Column(0)) {
			t.Errorf("batch %d has the wrong dictionary, or its own: %v", i, a)
		}
		a.Release()
	}
	for _, data := range got {
		data.Release()
	}
	mem.AssertSize(t, 0)
}
