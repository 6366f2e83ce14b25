package colops

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/spillfile"
)

// A Tape is a list of blocks of rows on disk, and the one way in which operators spill. It is safe
// for concurrent use. What is not dropped or closed goes with the query.
type Tape struct {
	query *Query
	use   *DiskUse

	mu      sync.Mutex
	formats map[string]*tapeFormat // by the kinds of the columns: a decimal's depends on its values
	blocks  []tapeBlock
	rows    int64
	bytes   int64
	freed   atomic.Int64 // rows
}

type tapeFormat struct {
	stream    *spillfile.Stream
	schema    *arrow.Schema
	exporters []*batch.Exporter
}

type tapeBlock struct {
	*tapeFormat
	number, rows int   // in the stream
	first        int64 // its first row's number on the tape
}

// NewTape returns an empty tape of an operator's. The query must be allowed to spill.
func (q *Query) NewTape(m *Meter) *Tape {
	return &Tape{query: q, use: m.Disk(), formats: map[string]*tapeFormat{}}
}

// Size returns what has been appended.
func (t *Tape) Size() (blocks int, rows, bytes int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.blocks), t.rows, t.bytes
}

// spillTypes are the Arrow types in which the kinds are written.
var spillTypes = [...]arrow.DataType{
	batch.Bool: arrow.FixedWidthTypes.Boolean, batch.Bytes: arrow.BinaryTypes.LargeBinary, batch.Int128: &arrow.Decimal128Type{Precision: 38},
	batch.Int8: arrow.PrimitiveTypes.Int8, batch.Int16: arrow.PrimitiveTypes.Int16, batch.Int32: arrow.PrimitiveTypes.Int32, batch.Int64: arrow.PrimitiveTypes.Int64,
	batch.Uint8: arrow.PrimitiveTypes.Uint8, batch.Uint16: arrow.PrimitiveTypes.Uint16, batch.Uint32: arrow.PrimitiveTypes.Uint32, batch.Uint64: arrow.PrimitiveTypes.Uint64,
	batch.Float32: arrow.PrimitiveTypes.Float32, batch.Float64: arrow.PrimitiveTypes.Float64,
}

func (t *Tape) formatOf(vectors []*batch.Vector) *tapeFormat {
	kinds := make([]byte, len(vectors))
	for i, v := range vectors {
		kinds[i] = byte(v.Kind)
	}
	f := t.formats[string(kinds)]
	if f == nil {
		f = &tapeFormat{}
		fields := make([]arrow.Field, len(kinds))
		for i, kind := range kinds {
			fields[i] = arrow.Field{Name: fmt.Sprint(i), Type: spillTypes[kind], Nullable: true}
			exporter, _ := batch.NewExporter(fields[i].Type) // it fails only for nested types
			f.exporters = append(f.exporters, exporter)
		}
		f.schema = arrow.NewSchema(fields, nil)
		f.stream, t.formats[string(kinds)] = t.query.Spill.NewStream(f.schema), f
	}
	return f
}

// Append writes flat vectors of one or more rows as a block. It only reads them.
func (t *Tape) Append(vectors []*batch.Vector, rows int) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	f, arrays := t.formatOf(vectors), make([]arrow.Array, len(vectors))
	for i, v := range vectors {
		data, err := f.exporters[i].Export(batch.Recycler{}, v)
		if err != nil {
			return err
		}
		arrays[i] = array.MakeFromData(data)
		data.Release()
		defer arrays[i].Release()
		t.bytes += int64(v.Bytes())
	}
	record := array.NewRecordBatch(f.schema, arrays, int64(rows))
	defer record.Release()
	before := f.stream.Written()
	if err := f.stream.Append(record); err != nil {
		return err
	}
	t.use.Bytes.Add(f.stream.Written() - before)
	t.use.Rows.Add(int64(rows))
	t.blocks, t.rows = append(t.blocks, tapeBlock{f, f.stream.Len() - 1, rows, t.rows}), t.rows+int64(rows)
	return nil
}

func (t *Tape) countFreed(rows int64) {
	t.freed.Add(rows)
	t.use.RowsFreed.Add(rows)
}

func (t *Tape) block(i int) tapeBlock {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.blocks[i]
}

// Drop frees the disk of a block, which is not read again.
func (t *Tape) Drop(block int) {
	b := t.block(block)
	b.stream.Drop(b.number)
	t.countFreed(int64(b.rows))
}

// Close frees the disk of every block.
func (t *Tape) Close() {
	if t.query.root.ctx.Err() != nil {
		return // the whole file is about to go, which is quicker
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.countFreed(t.rows - t.freed.Load())
	for _, f := range t.formats {
		f.stream.Close()
	}
}
