package ipcfile

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	flatbuffers "github.com/google/flatbuffers/go"
)

type offset = flatbuffers.UOffsetT

// forge builds metadata that arrow-go does not write.
type forge struct{ *flatbuffers.Builder }

func newForge() forge { return forge{flatbuffers.NewBuilder(0)} }

func (b forge) table(scalars map[int]int64, children map[int]offset) offset {
	b.StartObject(8)
	for slot, value := range scalars {
		b.PrependInt64Slot(slot, value, 0)
	}
	for slot, child := range children {
		b.PrependUOffsetTSlot(slot, child, 0)
	}
	return b.EndObject()
}

func (b forge) finish(root offset) []byte {
	b.Finish(root)
	return b.FinishedBytes()
}

// field returns a field of type struct.
func (b forge) field(name offset, children ...offset) offset {
	const kindStruct = 13
	return b.table(map[int]int64{fieldTypeKind: kindStruct},
		map[int]offset{fieldName: name, fieldType: b.table(nil, nil), fieldChildren: b.CreateVectorOfTables(children)})
}

// stream returns a stream with a schema and no batches.
func (b forge) stream(fields ...offset) []byte {
	schema := b.table(nil, map[int]offset{schemaFields: b.CreateVectorOfTables(fields)})
	metadata := b.finish(b.table(
		map[int]int64{messageVersion: version5, messageKind: kindSchema}, map[int]offset{messageHeader: schema}))
	return slices.Concat(binary.LittleEndian.AppendUint32([]byte(continuation), uint32(len(metadata))), metadata, make([]byte, 4))
}

// nested returns a schema in which each level shares one child many times.
func nested(depth, width int, name string) []byte {
	b := newForge()
	shared := b.CreateString(name)
	field := b.field(shared)
	for range depth {
		field = b.field(shared, slices.Repeat([]offset{field}, width)...)
	}
	return b.stream(field)
}

func TestSchemaLimits(t *testing.T) {
	if f := mustOpen(t, nested(maxDepth, 1, "f")); f.layout.end.nodes != maxDepth+1 {
		t.Errorf("got %d arrays", f.layout.end.nodes)
	}
	expectDamage(t, nested(maxDepth+1, 1, "f"), "levels deep")
	expectDamage(t, nested(60, 2, "f"), "too large")
	expectDamage(t, nested(1, 10_000, strings.Repeat("f", 100_000)), "too large")
}

func TestWideSchema(t *testing.T) {
	r := record(slices.Repeat([]arrow.Array{specimens["dictionary"].array(t)}, 10_000)...)
	if f := mustOpen(t, plainStream.write(t, r)); !f.Schema().Equal(r.Schema()) {
		t.Error("the schema differs")
	}
}

func TestBadTypeParameters(t *testing.T) {
	for reason, typ := range map[string]arrow.DataType{
		"negative byte width": &arrow.FixedSizeBinaryType{ByteWidth: -1},
		"precision":           &arrow.Decimal128Type{Precision: 39},
		"scale":               &arrow.Decimal128Type{Precision: 9, Scale: 1 << 30},
	} {
		expectDamage(t, schemaOnly(t, arrow.Field{Name: "x", Type: typ}), reason)
	}
}

func TestCodecOfArrow017(t *testing.T) {
	for name, want := range map[string]codec{"LZ4": lz4Frame, "zstd": zstandard} {
		b := newForge()
		entry := b.table(nil, map[int]offset{
			entryKey: b.CreateString("ARROW:experimental_compression"), entryValue: b.CreateString(name)})
		m := message{table: root(b.finish(b.table(nil, map[int]offset{
			messageHeader: b.table(nil, nil), messageMetadata: b.CreateVectorOfTables([]offset{entry})})))}
		if got := codecOf(m, m.child(messageHeader)); got != want {
			t.Errorf("%s: got codec %d, want %d", name, got, want)
		}
	}
}

// The corpus has no big-endian file with these types.
func TestSwap(t *testing.T) {
	for _, c := range []struct {
		typ         arrow.DataType
		big, little string
	}{
		{arrow.FixedWidthTypes.MonthDayNanoInterval, "abcdefghijklmnop", "dcbahgfeponmlkji"},
		{arrow.BinaryTypes.StringView,
			"\x00\x00\x00\x0cinline bytes" + "\x00\x00\x00\x0dpref12345678",
			"\x0c\x00\x00\x00inline bytes" + "\x0d\x00\x00\x00pref43218765"},
	} {
		_, shapes := buffersOf(c.typ)
		got := []byte(c.big)
		if shapes[0].swap(got); string(got) != c.little {
			t.Errorf("%v: got %q, want %q", c.typ, got, c.little)
		}
	}
}
