package ipcfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley/batch"
)

func schemaOnly(t *testing.T, fields ...arrow.Field) []byte {
	var out bytes.Buffer
	if err := ipc.NewWriter(&out, ipc.WithSchema(arrow.NewSchema(fields, nil))).Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestNotOurFormat(t *testing.T) {
	r := record(specimens["int"].array(t))
	stream, file := plainStream.write(t, r), plainFile.write(t, r)
	for reason, data := range map[string][]byte{
		"empty file":             {},
		"Parquet":                []byte("PAR1\x15\x04"),
		"Feather v1":             []byte("FEA1\x00\x00"),
		"gzip":                   []byte("\x1f\x8b\x08\x00"),
		"not an Arrow IPC file":  []byte("id,name\n1,a\n"),
		"no end marker":          stream[:len(stream)-8],
		"follow the end":         slices.Concat(stream, stream),
		"does not account":       slices.Concat(file, file),
		"followed by other byte": slices.Concat(file, stream),
	} {
		expectDamage(t, data, reason)
	}
}

func TestEveryTruncation(t *testing.T) {
	for _, format := range formats {
		r := record(specimens["dictionary"].array(t), specimens["list"].array(t))
		data := format.write(t, r, r)
		for n := 1; n < len(data); n++ {
			expectDamage(t, data[:n:n], "cut short")
		}
	}
}

// An edit changes the first batch of a file in place.
type edit func(*recordBatch)

func setByte(buffer, i int, value byte) edit {
	return func(b *recordBatch) { b.buffer(buffer)[i] = value }
}

func setInt32(buffer, i int, value int32) edit {
	return func(b *recordBatch) { binary.LittleEndian.PutUint32(b.buffer(buffer)[4*i:], uint32(value)) }
}

func put(b []byte, i int, value int64) { binary.LittleEndian.PutUint64(b[8*i:], uint64(value)) }

func setLength(node int, n int64) edit   { return func(b *recordBatch) { put(b.nodes, 2*node, n) } }
func setNulls(node int, n int64) edit    { return func(b *recordBatch) { put(b.nodes, 2*node+1, n) } }
func setOffset(buffer int, n int64) edit { return func(b *recordBatch) { put(b.buffers, 2*buffer, n) } }
func setSize(buffer int, n int64) edit   { return func(b *recordBatch) { put(b.buffers, 2*buffer+1, n) } }

func edited(t *testing.T, data []byte, e edit) []byte {
	e(mustOpen(t, data).batches[0])
	return data
}

func TestEachCheck(t *testing.T) {
	for _, c := range []struct {
		specimen string
		edit     edit
		reason   string
	}{
		{"int", setLength(0, 2), "wrong number of rows"},
		{"int", setNulls(0, 2), "bad null count"},
		{"int", setNulls(0, -1), "bad null count"},
		{"int", setSize(0, 0), "too short"},
		{"int", setSize(1, 11), "too short"},
		{"int", setOffset(1, 1<<63-1), "outside its batch"},
		{"int", func(b *recordBatch) { setSize(0, int64(len(b.body)))(b) }, "overlap"},
		{"string", setSize(1, 12), "too short"},
		{"string", setInt32(1, 0, -1), `bad offsets in column "c0"`},
		{"string", setInt32(1, 1, 2), "bad offsets"},
		{"string", setInt32(1, 3, 99), "bad offsets"},
		{"large string", setInt32(1, 7, 1), "bad offsets"},
		{"view", setInt32(1, 0, -1), "bad string views"},
		{"view", setInt32(1, 2, 1), "bad string views"},
		{"view", setInt32(1, 3, 1<<31-1), "bad string views"},
		{"view", setInt32(1, 4, 1<<20), "bad string views"}, // under a NULL
		{"list", setInt32(1, 3, 4), "bad offsets"},
		{"list", setLength(1, 1<<62), "claims"},
		{"map", setInt32(1, 3, 2), "bad offsets"},
		{"list view", setInt32(2, 1, 9), "bad list views"}, // under a NULL
		{"large list view", setInt32(1, 1, -1), "bad list views"},
		{"fixed list", setLength(1, 5), "too few list elements"},
		{"struct", setLength(1, 2), "too few rows"},
		{"sparse union", setByte(0, 0, 3), "bad union"},
		{"sparse union", setByte(0, 0, 0xff), "bad union"},
		{"dense union", setInt32(1, 1, 1), "bad union"},
		{"runs", setInt32(1, 0, 3), "bad run ends"},
		{"runs", setLength(1, 1), "bad run ends"},
		{"runs", setLength(2, 1), "bad run ends"},
		{"dictionary", setByte(1, 0, 2), "codes out of range"},
		{"dictionary", setByte(1, 2, 0xff), "codes out of range"},
	} {
		t.Run(c.specimen, func(t *testing.T) {
			data := plainStream.write(t, record(specimens[c.specimen].array(t)))
			expectDamage(t, edited(t, data, c.edit), c.reason)
		})
	}
}

func TestTolerated(t *testing.T) {
	for name, e := range map[string]edit{
		"dictionary": setByte(1, 1, 99),   // a wild code under a NULL
		"string":     setByte(2, 0, 0xff), // invalid UTF-8
	} {
		data := edited(t, plainStream.write(t, record(specimens[name].array(t))), e)
		if err := scan(t, data, ample(), nil, func(_, _ int, a arrow.Array) { traverse(t, a.Data()) }); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestClaimedSizeIsNotTrusted(t *testing.T) {
	for _, name := range []string{"lz4 file", "zstd file"} {
		for _, claim := range []int64{8001, 1 << 40, 1<<63 - 1} {
			data := formats[name].write(t, sequence(1000))
			expectDamage(t, edited(t, data, func(b *recordBatch) { put(b.buffer(1), 0, claim) }), "bad compressed data")
		}
	}
}

// seeds returns small files of every type, format and codec.
func seeds(t testing.TB) (files [][]byte) {
	names, joinable := slices.Sorted(maps.Keys(formats)), joinableSpecimens(t)
	for i, name := range slices.Sorted(maps.Keys(specimens)) {
		s := specimens[name]
		r := record(s.array(t))
		s.json = "[" + strings.Repeat(s.json[1:len(s.json)-1]+",", 9) + s.json[1:]
		files = append(files, plainStream.write(t, r), formats[names[i%len(names)]].write(t, record(s.array(t)), r))
		if values, ok := joinable[name]; ok {
			files = append(files, growing(t, values))
		}
	}
	return append(files, slices.Concat(nestedDeltas(t)...))
}

// survive checks that data is refused as damaged, or else can be read in full.
func survive(t *testing.T, data []byte) {
	err := scan(t, data, newBudget(1<<40, 512<<20), nil, func(_, _ int, a arrow.Array) {
		if err := array.Validate(a); err != nil && !strings.Contains(err.Error(), "invalid fixed width 0") {
			t.Errorf("arrow-go finds fault: %v", err)
		}
		traverse(t, a.Data())
	})
	if err != nil && !errors.Is(err, batch.ErrCorrupt) {
		t.Errorf("got %v, want ErrCorrupt", err)
	}
}

func TestDamagedBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, seed := range seeds(t) {
		for i, b := range seed {
			data := slices.Clone(seed)
			data[i] = [...]byte{0, 0x7f, 0xff, b + 1, b - 1, b ^ 1<<random.IntN(8)}[random.IntN(6)]
			if survive(t, data); t.Failed() {
				t.Fatalf("after byte %d changed: %x", i, data)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(survive)
}
