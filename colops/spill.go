package colops

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/spillfile"
)

// A Demand is what a plan asks of the budget.
type Demand struct {
	Holders int // operators that can spill
	Width   int // the most columns in a batch
}

const (
	workerBytes = 4 << 20 // of the budget, for each worker
	valueBytes  = 256     // of a worker's budget, for each value of a batch, which is copied a few times on its way
	leastRows   = 32
)

// Fit shares half the budget among the operators that can spill. If the budget is small,
// it has the query run on fewer workers and in shorter batches, rather than fail.
func (s *Settings) Fit(d Demand) {
	limit := s.Budget.Limit()
	s.SpillAfter = min(s.SpillAfter, limit/int64(2*max(d.Holders, 1)))
	s.Workers = int(min(int64(s.Workers), max(limit/workerBytes, 1)))
	s.BatchRows = int(min(int64(s.BatchRows), max(limit/int64(s.Workers*max(d.Width, 1)*valueBytes), leastRows)))
}

// Allowance returns the bytes around which an operator that can spill plans its buffers.
func (s *Settings) Allowance() int { return int(min(s.SpillAfter, math.MaxInt)) }

// BlockBytes returns about the most that one block should hold: little enough for a merge to have
// hundreds open, but enough to repay a system call unless it could then have only a few.
func (s *Settings) BlockBytes() int {
	return min(max(s.Allowance()/512, min(s.Allowance()/32, 32<<10), 256), 256<<10)
}

// MustSpill reports whether an operator that would then hold so many bytes should write to disk instead.
// It goes by the other operators and queries too.
func (s *Settings) MustSpill(bytes int) bool {
	return s.Spill != nil && (bytes > s.Allowance() || s.Budget.Available() < s.Budget.Limit()/2)
}

// A Spool is a first-in, first-out list of blocks, each of them in memory or on disk.
// It is not safe for concurrent use.
type Spool struct {
	query *Query
	arena *batch.Arena
	kinds []batch.Kind

	blocks []*Block // nil for one that is on disk
	Held   int      // bytes in memory
	Widest int      // the bytes of the largest block that it has had

	stream    *spillfile.Stream
	schema    *arrow.Schema
	exporters []*batch.Exporter
	read      int // batches of the stream
}

// NewSpool returns an empty spool, for blocks whose columns have the given kinds.
func (q *Query) NewSpool(arena *batch.Arena, kinds []batch.Kind) *Spool {
	return &Spool{query: q, arena: arena, kinds: kinds}
}

// Len returns the number of blocks.
func (s *Spool) Len() int { return len(s.blocks) }

// Add takes a block over. With spill, the block must have copies of all its columns, and goes to disk.
func (s *Spool) Add(b *Block, spill bool) error {
	if s.Widest = max(s.Widest, b.Bytes); !spill {
		s.blocks, s.Held = append(s.blocks, b), s.Held+b.Bytes
		return nil
	}
	defer b.Release()
	s.blocks = append(s.blocks, nil)
	return s.write(b)
}

// spillTypes are the Arrow types in which the kinds are written.
var spillTypes = [...]arrow.DataType{
	batch.Bool: arrow.FixedWidthTypes.Boolean, batch.Bytes: arrow.BinaryTypes.LargeBinary, batch.Int128: &arrow.Decimal128Type{Precision: 38},
	batch.Int8: arrow.PrimitiveTypes.Int8, batch.Int16: arrow.PrimitiveTypes.Int16, batch.Int32: arrow.PrimitiveTypes.Int32, batch.Int64: arrow.PrimitiveTypes.Int64,
	batch.Uint8: arrow.PrimitiveTypes.Uint8, batch.Uint16: arrow.PrimitiveTypes.Uint16, batch.Uint32: arrow.PrimitiveTypes.Uint32, batch.Uint64: arrow.PrimitiveTypes.Uint64,
	batch.Float32: arrow.PrimitiveTypes.Float32, batch.Float64: arrow.PrimitiveTypes.Float64,
}

func (s *Spool) write(b *Block) error {
	if s.stream == nil {
		fields := make([]arrow.Field, len(s.kinds))
		for i, kind := range s.kinds {
			fields[i] = arrow.Field{Name: fmt.Sprint(i), Type: spillTypes[kind], Nullable: true}
			exporter, _ := batch.NewExporter(fields[i].Type) // it fails only for nested types
			s.exporters = append(s.exporters, exporter)
		}
		s.schema = arrow.NewSchema(fields, nil)
		s.stream = s.query.Spill.NewStream(s.schema)
	}
	arrays, view := make([]arrow.Array, len(s.kinds)), batch.NewVector(s.arena)
	defer view.Free()
	for i, v := range b.Vectors {
		view.Alias(v)
		data, err := s.exporters[i].Export(batch.Recycler{}, view)
		if err != nil {
			return err
		}
		arrays[i] = array.MakeFromData(data)
		data.Release()
		defer arrays[i].Release()
	}
	record := array.NewRecordBatch(s.schema, arrays, int64(b.Len))
	defer record.Release()
	return s.stream.Append(record)
}

// Next removes the first block, which the caller releases. It returns nil if there is none.
func (s *Spool) Next() (*Block, error) {
	if len(s.blocks) == 0 {
		return nil, nil
	}
	b := s.blocks[0]
	if s.blocks[0], s.blocks = nil, s.blocks[1:]; b != nil {
		s.Held -= b.Bytes
		return b, nil
	}
	record, err := s.stream.Read(s.read, batch.Recycler{})
	if err != nil {
		return nil, err
	}
	defer record.Release()
	s.stream.Drop(s.read)
	s.read++

	vectors, rows := batch.NewVectors(s.arena, len(s.kinds)), int(record.NumRows())
	for i, column := range record.Columns() {
		defer vectors[i].Free()
		importer, _ := batch.NewImporter(s.arena, column.DataType()) // as above
		arrays := []batch.Array{{Data: column.Data(), Rows: rows}}
		batch.Resolve(arrays)
		if err := importer.Load(vectors[i], &arrays[0], 0, rows, batch.Selection{}); err != nil {
			return nil, err
		}
	}
	return NewBlock(s.arena, vectors, 0, rows)
}

// Close frees the blocks that are left.
func (s *Spool) Close() {
	for _, b := range s.blocks {
		if b != nil {
			b.Release()
		}
	}
	if s.blocks, s.Held = nil, 0; s.stream != nil {
		s.stream.Close()
	}
}
