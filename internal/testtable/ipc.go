package testtable

import (
	"bytes"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

// ReadIPC reads an IPC file or stream with Arrow's own reader.
func ReadIPC(t *testing.T, data []byte) (schema *arrow.Schema, records []arrow.RecordBatch) {
	if bytes.HasPrefix(data, ipc.Magic) {
		r, err := ipc.NewFileReader(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		for i := range r.NumRecords() {
			record, err := r.RecordBatchAt(i)
			if err != nil {
				t.Fatal(err)
			}
			records = append(records, record)
		}
		return r.Schema(), records
	}
	r, err := ipc.NewReader(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	for r.Next() {
		r.RecordBatch().Retain()
		records = append(records, r.RecordBatch())
	}
	if r.Err() != nil {
		t.Fatal(r.Err())
	}
	return r.Schema(), records
}
