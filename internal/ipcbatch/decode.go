package ipcbatch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// Decode returns the batch whose messages are the first size bytes of a buffer, just as [Encoder.Encode]
// gave them. Its arrays retain that buffer or, if they were compressed, one from allocate.
//
// It takes the types from the schema. arrow-go's reader would parse one for each batch that is
// read out of turn, and so forget extension types that are not registered.
func Decode(schema *arrow.Schema, buffer *memory.Buffer, size int, allocate func(size int) (*memory.Buffer, error)) (_ arrow.RecordBatch, err error) {
	data := buffer.Bytes()[:size]
	d := decoder{messages: parseMessages(data), bodies: buffer}
	if d.messages[0].compressed {
		if d.bodies, err = inflate(d.messages, data, allocate); err != nil {
			return nil, err
		}
		defer d.bodies.Release()
	}
	return d.batch(schema), nil
}

// A decoder lays arrays over the plain bodies of a batch's messages, whose lists it consumes.
type decoder struct {
	messages     []message
	bodies       *memory.Buffer
	dictionaries int
}

func (d *decoder) batch(schema *arrow.Schema) arrow.RecordBatch {
	m := &d.messages[len(d.messages)-1]
	columns := make([]arrow.Array, schema.NumFields())
	for i := range columns {
		data := d.array(m, schema.Field(i).Type)
		columns[i] = array.MakeFromData(data)
		data.Release()
	}
	rec := array.NewRecordBatch(schema, columns, int64(m.rows))
	for _, column := range columns {
		column.Release()
	}
	return rec
}

// array returns the message's next array.
func (d *decoder) array(m *message, t arrow.DataType) *array.Data {
	layout := batch.StorageType(t)
	rows, nulls := next(&m.nodes), next(&m.nodes)
	buffers := make([]*memory.Buffer, 1+valueBuffers(m, layout.ID()))
	if hasValidity(layout.ID()) {
		if offset, length := next(&m.buffers), next(&m.buffers); length > 0 {
			buffers[0] = memory.SliceBuffer(d.bodies, m.body+offset, length)
		}
	}
	for i := 1; i < len(buffers); i++ {
		if offset, length := next(&m.buffers), next(&m.buffers); length > 0 {
			buffers[i] = memory.SliceBuffer(d.bodies, m.body+offset, length)
		} else {
			buffers[i] = memory.NewBufferBytes(nil)
		}
	}
	defer memory.ReleaseBuffers(buffers)

	var children []arrow.ArrayData
	switch layout := layout.(type) {
	case *arrow.DictionaryType:
		i := slices.IndexFunc(d.messages, func(m message) bool { return m.dictionary == d.dictionaries })
		d.dictionaries++
		values := d.array(&d.messages[i], layout.ValueType)
		defer values.Release()
		return array.NewDataWithDictionary(t, rows, buffers, nulls, 0, values)
	case arrow.NestedType:
		for _, field := range layout.Fields() {
			child := d.array(m, field.Type)
			defer child.Release()
			children = append(children, child)
		}
	}
	return array.NewData(t, rows, buffers, children, nulls, 0)
}

// valueBuffers returns how many buffers the message's next array has besides its validity.
func valueBuffers(m *message, t arrow.Type) int {
	switch t {
	case arrow.NULL, arrow.STRUCT, arrow.FIXED_SIZE_LIST, arrow.RUN_END_ENCODED:
		return 0
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY,
		arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW, arrow.DENSE_UNION:
		return 2
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return 1 + next(&m.variadic)
	default:
		return 1
	}
}

// next removes and returns a list's first number.
func next(list *[]int) int {
	first := (*list)[0]
	*list = (*list)[1:]
	return first
}
