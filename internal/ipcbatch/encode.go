package ipcbatch

import (
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/volley-arrow/volley/batch"
)

// An Encoder turns a batch into messages.
type Encoder struct {
	out         []byte
	raw, packed int // the size of the buffers in out, before and after compression

	message
	parts        [][]byte // the message's buffers, which lie in the batch or in scratch
	scratch      []byte
	builder      *flatbuffers.Builder
	dictionaries int
}

// maxPooled is the most buffer space that an idle encoder keeps.
const maxPooled = 8 << 20

var encoders = sync.Pool{New: func() any { return &Encoder{builder: flatbuffers.NewBuilder(0)} }}

// NewEncoder returns an encoder from a pool. The caller releases it.
func NewEncoder() *Encoder { return encoders.Get().(*Encoder) }

// Release gives the encoder back, unless it has grown large or a panic has left it inside a message.
func (e *Encoder) Release() {
	if cap(e.out)+cap(e.scratch) <= maxPooled && len(e.parts) == 0 && len(e.nodes) == 0 {
		encoders.Put(e)
	}
}

// Sizes returns the bytes of the last batch's buffers, before and after compression.
func (e *Encoder) Sizes() (raw, packed int) { return e.raw, e.packed }

// Encode returns the messages of a batch's dictionaries, and then its own. They are valid until the next call or Release.
func (e *Encoder) Encode(rec arrow.RecordBatch, compress bool) []byte {
	e.out, e.raw, e.packed, e.dictionaries, e.compressed = e.out[:0], 0, 0, 0, compress
	for _, column := range rec.Columns() {
		e.encodeDictionaries(column.Data())
	}
	for _, column := range rec.Columns() {
		e.add(column.Data(), 0, int(rec.NumRows()))
	}
	e.flush(noDictionary, int(rec.NumRows()))
	return e.out
}

// encodeDictionaries writes the dictionaries within an array. As in the schema, one is numbered
// before those nested in it; it is written after them, since a reader needs them first.
func (e *Encoder) encodeDictionaries(data arrow.ArrayData) {
	t, ok := batch.StorageType(data.DataType()).(*arrow.DictionaryType)
	if !ok {
		for _, child := range data.Children() {
			e.encodeDictionaries(child)
		}
		return
	}
	values := data.Dictionary()
	if values == (*array.Data)(nil) { // an empty array may have none
		empty := array.MakeArrayOfNull(memory.DefaultAllocator, t.ValueType, 0)
		defer empty.Release()
		values = empty.Data()
	}
	id := e.dictionaries
	e.dictionaries++
	e.encodeDictionaries(values)
	e.add(values, 0, values.Len())
	e.flush(id, values.Len())
}

// flush writes the arrays that have been added as one message.
func (e *Encoder) flush(dictionary, rows int) {
	size := 0
	for i, part := range e.parts {
		e.raw += len(part)
		if e.compressed {
			start := len(e.scratch)
			e.scratch = deflate(e.scratch, part)
			part = e.scratch[start:]
			e.parts[i] = part
		}
		e.packed += len(part)
		e.buffers = append(e.buffers, size, len(part))
		size += padded(len(part))
	}
	e.dictionary, e.rows = dictionary, rows
	e.out = slices.Grow(e.appendTo(e.out, e.builder, size), size)
	for _, part := range e.parts {
		e.out = appendPadded(e.out, part)
	}
	clear(e.parts)
	e.parts, e.scratch = e.parts[:0], e.scratch[:0]
	e.nodes, e.buffers, e.variadic = e.nodes[:0], e.buffers[:0], e.variadic[:0]
}

// newPart adds a zeroed and aligned buffer to the message, for the caller to fill.
// Earlier parts stay valid when scratch grows, since they keep its old array.
func (e *Encoder) newPart(size int) []byte {
	start := len(e.scratch)
	e.scratch = append(e.scratch, make([]byte, padded(size))...)
	part := e.scratch[start : start+size]
	e.parts = append(e.parts, part)
	return part
}
