package arrow17

import (
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow/array"
	v17 "github.com/apache/arrow/go/v17/arrow"
)

// An exportingReader is a reader of v17 over one of v18.
type exportingReader struct {
	from    array.RecordReader
	out     *exporter
	refs    atomic.Int64
	current v17.Record
	err     error
}

func (r *exportingReader) Next() bool {
	if r.drop(); r.err != nil || r.refs.Load() <= 0 {
		return false
	}
	if !r.from.Next() {
		r.err = r.from.Err()
		return false
	}
	r.current, r.err = r.out.record(r.from.RecordBatch())
	return r.err == nil
}

func (r *exportingReader) drop() {
	if r.current != nil {
		r.current.Release()
		r.current = nil
	}
}

func (r *exportingReader) Schema() *v17.Schema { return r.out.schema }
func (r *exportingReader) Record() v17.Record  { return r.current }
func (r *exportingReader) Err() error          { return r.err }
func (r *exportingReader) Retain()             { r.refs.Add(1) }

func (r *exportingReader) Release() {
	if r.refs.Add(-1) == 0 {
		r.drop()
		r.out.close()
		r.from.Release()
	}
}
