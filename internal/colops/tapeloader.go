package colops

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// A TapeLoader is a [batch.Loader] of some rows of one block after another. It belongs to one worker.
type TapeLoader struct {
	From, Len int   // the rows of the block that it loads
	First     int64 // the number on its tape of the block's first row

	arena     *batch.Arena
	record    arrow.RecordBatch
	arrays    []batch.Array
	importers [len(spillTypes)]*batch.Importer
	kinds     []batch.Kind
}

// NewTapeLoader returns a loader that has no block yet.
func NewTapeLoader(arena *batch.Arena) *TapeLoader { return &TapeLoader{arena: arena} }

// Read moves to all the rows of a block. What was loaded before is no longer valid.
func (l *TapeLoader) Read(t *Tape, block int) (err error) {
	l.Close()
	b := t.block(block)
	if l.record, err = b.stream.Read(b.number, batch.Recycler{}); err != nil {
		return err
	}
	l.From, l.Len, l.First, l.arrays, l.kinds = 0, b.rows, b.first, l.arrays[:0], l.kinds[:0]
	for _, column := range l.record.Columns() {
		kind := batch.KindOf(column.DataType())
		if l.arrays, l.kinds = append(l.arrays, batch.Array{Data: column.Data(), Rows: b.rows}), append(l.kinds, kind); l.importers[kind] == nil {
			l.importers[kind], _ = batch.NewImporter(l.arena, spillTypes[kind]) // it fails only for nested types
		}
	}
	for i := range l.arrays {
		batch.Resolve(l.arrays[i : i+1])
	}
	return nil
}

// Play returns a function that moves to each batch of the blocks [from, to) in turn, and reports false after
// the last. A block that has been read is dropped, unless it is to be kept.
func (l *TapeLoader) Play(t *Tape, from, to int, keep bool) func() (bool, error) {
	left := 0
	return func() (bool, error) {
		if l.From += l.Len; left == 0 {
			if from == to {
				return false, nil
			}
			if err := l.Read(t, from); err != nil {
				return false, err
			}
			if !keep {
				t.Drop(from)
			}
			from, left = from+1, l.Len
		}
		l.Len = min(left, t.query.BatchRows)
		left -= l.Len
		return true, nil
	}
}

// Width returns the number of the block's columns.
func (l *TapeLoader) Width() int { return len(l.arrays) }

// Load implements [batch.Loader].
func (l *TapeLoader) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return l.importers[l.kinds[column]].Load(dst, &l.arrays[column], l.From, l.Len, sel)
}

// Close frees the block.
func (l *TapeLoader) Close() {
	if l.record != nil {
		l.record.Release()
		l.record = nil
	}
}
