// Package ipcbatch writes a batch as Arrow IPC messages that depend on no others, and reads those back.
//
//	[Start]:           schema
//	[Encoder.Encode]:  dictionary  dictionary  batch     any number of times, in any order
//	[End]:             end marker
//
// Together they are a standard stream. Every dictionary is written whole, and a slice without the rest of
// its array. A batch's own metadata is not kept. Compression is Arrow's, with Zstandard.
//
// It stands in for arrow-go's writer, which keeps an old dictionary that is nearly equal to the new
// one, writes every data buffer for a slice of views, and allocates afresh for each batch.
//
// [Decode] trusts its input. Package ipcfile reads what may be damaged, or comes from elsewhere.
package ipcbatch

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// Check refuses a schema that arrow-go would panic on if it were to write it.
func Check(schema *arrow.Schema) error {
	for _, field := range schema.Fields() {
		if extendsDictionary(field.Type) {
			return fmt.Errorf("column %q: %w: Arrow cannot write an extension type whose storage is a dictionary", field.Name, errors.ErrUnsupported)
		}
	}
	return nil
}

func extendsDictionary(t arrow.DataType) bool {
	switch storage := batch.StorageType(t).(type) {
	case *arrow.DictionaryType:
		return t.ID() == arrow.EXTENSION || extendsDictionary(storage.ValueType)
	case arrow.NestedType:
		return slices.ContainsFunc(storage.Fields(), func(child arrow.Field) bool { return extendsDictionary(child.Type) })
	}
	return false
}

// Start returns the first message of a stream.
func Start(schema *arrow.Schema) ([]byte, error) {
	if err := Check(schema); err != nil {
		return nil, err
	}
	payload := ipc.GetSchemaPayload(schema, memory.DefaultAllocator)
	defer payload.Release()
	var message bytes.Buffer
	_, err := payload.WritePayload(&message)
	return message.Bytes(), err
}

// End returns the marker that ends a stream.
func End() []byte { return appendPrefix(nil, 0) }

// Marshal returns a header of the caller's, and then an uncompressed stream of a schema and of a
// batch, which may be nil. The batch must have the schema's types.
func Marshal(header []byte, schema *arrow.Schema, rec arrow.RecordBatch) ([]byte, error) {
	start, err := Start(schema)
	if err != nil {
		return nil, err
	}
	var messages []byte
	if rec != nil {
		e := NewEncoder()
		defer e.Release()
		messages = e.Encode(rec, false)
	}
	return bytes.Join([][]byte{header, start, messages, End()}, nil), nil
}
