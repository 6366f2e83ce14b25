package spillfile

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Marshal returns a header of the caller's, and then an uncompressed Arrow IPC stream of a schema and
// of a batch, which may be nil. The batch is written as in an extent, and must have the schema's types.
func Marshal(header []byte, schema *arrow.Schema, rec arrow.RecordBatch) ([]byte, error) {
	payload := ipc.GetSchemaPayload(schema, memory.DefaultAllocator)
	defer payload.Release()
	var start bytes.Buffer
	if _, err := payload.WritePayload(&start); err != nil {
		return nil, err
	}
	e := encoders.Get().(*encoder)
	defer e.recycle()
	if e.out = e.out[:0]; rec != nil {
		e.encode(rec, false)
	}
	return bytes.Join([][]byte{header, start.Bytes(), e.out, appendPrefix(nil, 0)}, nil), nil
}
