package ipcfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/endian"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// Slots of the Schema table.
const (
	schemaEndianness = iota
	schemaFields
	schemaMetadata
)

// Slots of the Field table.
const (
	fieldName       = 0
	fieldTypeKind   = 2
	fieldType       = 3
	fieldDictionary = 4
	fieldChildren   = 5
	fieldMetadata   = 6
)

// Slots of the smaller tables, and the one kind of type that holds a string.
const (
	entryKey      = 0
	entryValue    = 1
	encodingID    = 0
	timestampZone = 1
	kindTimestamp = 10
)

// setSchema decodes a Schema table and lays out its columns.
func (f *File) setSchema(t table) {
	if t.scalar(schemaEndianness, 2) > 1 {
		refuse("bad schema: unknown byte order")
	}
	allowed := allowance(min(maxSchemaWeight, maxSchemaGrowth*int64(len(t.buf))))
	allowed.spendOnFields(t, schemaFields, 0)
	allowed.spendOnMetadata(t, schemaMetadata)

	schema := decodeSchema(t)
	f.foreign = !schema.IsNativeEndian()
	f.schema = schema.WithEndianness(endian.NativeEndian)
	for i, field := range schema.Fields() {
		p := planner{f.dictionaries, &f.layout, field.Name}
		f.layout.columns = append(f.layout.columns, p.plan(field.Type, t.element(schemaFields, i)))
	}
}

// allowance is the weight that a schema may still gain. Spending it visits all
// that arrow-go allocates for or recurses into, which arrow-go does not limit.
type allowance int64

func (a *allowance) spend(weight int) {
	if *a -= allowance(weight); *a < 0 {
		refuse("the schema is too large")
	}
}

func (a *allowance) spendOnFields(parent table, slot int64, depth int) {
	for i := range parent.count(slot) {
		if depth > maxDepth {
			refuse("the schema nests more than %d levels deep", maxDepth)
		}
		field := parent.element(slot, i)
		a.spend(entryWeight + len(field.vector(fieldName, 1)))
		if field.scalar(fieldTypeKind, 1) == kindTimestamp {
			a.spend(len(field.child(fieldType).vector(timestampZone, 1)))
		}
		a.spendOnMetadata(field, fieldMetadata)
		a.spendOnFields(field, fieldChildren, depth+1)
	}
}

func (a *allowance) spendOnMetadata(parent table, slot int64) {
	for i := range parent.count(slot) {
		entry := parent.element(slot, i)
		a.spend(entryWeight + len(entry.vector(entryKey, 1)) + len(entry.vector(entryValue, 1)))
	}
}

// decodeSchema has arrow-go decode a Schema table. Its reader wants a message,
// which a footer is not, so a Message table that points to t goes in front.
func decodeSchema(t table) *arrow.Schema {
	envelope := []byte{
		0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0, // continuation, metadata length
		16, 0, 0, 0, // offset to the table
		10, 0, 12, 0, 6, 0, 4, 0, 8, 0, 0, 0, // vtable: two sizes, version, kind, header
		12, 0, 0, 0, kindSchema, 0, version5, 0, // table: offset to the vtable, kind, version
	}
	envelope = binary.LittleEndian.AppendUint32(envelope, uint32(4+t.pos)) // header
	binary.LittleEndian.PutUint32(envelope[4:], uint32(len(envelope)-8+len(t.buf)))

	stream := io.MultiReader(bytes.NewReader(envelope), bytes.NewReader(t.buf))
	r, err := ipc.NewReader(stream, ipc.WithMetadataSizeLimit(math.MaxInt32), ipc.WithEnsureNativeEndian(false))
	if err != nil {
		refuse("bad schema: %v", err)
	}
	defer r.Release()
	return r.Schema()
}
