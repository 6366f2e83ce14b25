package colops

import (
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
)

// Partitions are rows on disk, cut by the hash of their keys. Each tape has several of a
// [hashtable.Partitioner]'s partitions if there is too little memory for a buffer for each.
type Partitions struct {
	Tapes []*Tape
	block int // bytes
}

// NewPartitions returns empty partitions, whose writers' buffers take about so many bytes each.
// With the same bytes, two of them have the same partitions on the same tapes.
func (q *Query) NewPartitions(m *Meter, bufferBytes int) *Partitions {
	const goodBlock, largestBlock, leastTapes = 16 << 10, 256 << 10, 8
	count := min(max(1<<bits.Len(uint(bufferBytes/(2*goodBlock)))/2, leastTapes), hashtable.Partitions)
	p := &Partitions{block: min(bufferBytes/(2*count), largestBlock)} // a buffer may be twice its rows
	for range count {
		p.Tapes = append(p.Tapes, q.NewTape(m))
	}
	return p
}

// A PartitionWriter is one worker's buffers for partitions.
type PartitionWriter struct {
	*Partitions
	// Shorten, if not nil, may give a block to write in place of a tape's full buffer.
	Shorten func(tape int, rows *batch.Store) []*batch.Vector

	arena   *batch.Arena
	buffers []*batch.Store
	vectors []*batch.Vector
}

// NewWriter returns a writer of rows with so many columns.
func (p *Partitions) NewWriter(arena *batch.Arena, columns int) *PartitionWriter {
	w := &PartitionWriter{Partitions: p, arena: arena, vectors: batch.NewVectors(arena, columns)}
	for range p.Tapes {
		w.buffers = append(w.buffers, batch.NewStore(arena, columns))
	}
	return w
}

// Add adds the listed rows, among n of some vectors, to a partition.
func (w *PartitionWriter) Add(partition int, vectors []*batch.Vector, n int, rows []int32) error {
	tape := partition % len(w.Tapes)
	for buffer := w.buffers[tape]; len(rows) > 0; {
		count, bytes := batch.FitRows(vectors, rows, w.block-buffer.Bytes())
		if count == 0 && buffer.Len() > 0 {
			if err := w.writeFull(tape); err != nil {
				return err
			}
			continue
		}
		count = max(count, 1)
		if err := buffer.Append(vectors, n, batch.Selection{Rows: rows[:count]}); err != nil {
			return err
		}
		if rows = rows[count:]; bytes > w.block { // one large row, whose room is not kept
			if err := w.write(tape); err != nil {
				return err
			}
			buffer.Free()
		}
	}
	return nil
}

func (w *PartitionWriter) writeFull(tape int) error {
	if w.Shorten != nil {
		if block := w.Shorten(tape, w.buffers[tape]); block != nil {
			defer w.buffers[tape].Reset()
			return w.Tapes[tape].Append(block, block[0].Len)
		}
	}
	return w.write(tape)
}

func (w *PartitionWriter) write(tape int) error {
	buffer := w.buffers[tape]
	if buffer.Len() == 0 {
		return nil
	}
	defer buffer.Reset()
	if err := buffer.LoadFirst(w.vectors, 0, buffer.Len(), batch.Selection{}); err != nil {
		return err
	}
	return w.Tapes[tape].Append(w.vectors, buffer.Len())
}

// Close writes what is left, and frees the buffers.
func (w *PartitionWriter) Close() error {
	for tape, buffer := range w.buffers {
		if err := w.write(tape); err != nil {
			return err
		}
		buffer.Free()
	}
	for _, v := range w.vectors {
		v.Free()
	}
	return nil
}
