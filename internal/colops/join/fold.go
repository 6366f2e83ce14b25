package join

import (
	"errors"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/fault"
)

// This file lets a join that is aggregated by its keys spill states in place of rows.
//
//	1a 2b 1c 1d 2e 1f ─▶ 1f{a c d f} 2e{b e}
//
// Of each key in a block one row is kept, and carries the states of them all in a further column.
// To the join it is a row like any other. A block is written as it is if that would save little,
// or if anything fails: its rows may turn out to join nothing, and must then cause no error.

// A Folder aggregates rows of one side, for one worker.
type Folder interface {
	// Add adds joined rows that have only that side. Their column [KeyID] numbers their keys, of which there are so many so far.
	Add(rows *batch.Batch, keys int) error
	// Write sets states to a byte string for each of the first keys, as many as take about so many bytes.
	Write(states *batch.Vector, bytes int) error
	// Reset drops the keys.
	Reset()
}

// Folders gives each worker its folder of a side, by that side's origin. A side whose rows are needed has nil.
type Folders [2]func(*colops.Meter) Folder

const (
	// rowsPerState is the fewest rows for each key that are folded.
	rowsPerState = 4
	// longestRest is the most blocks of a tape that pass untried after one that could not be folded.
	longestRest = 15
)

var errSavesLittle = errors.New("folding saves little")

// Carries reports whether the rows of a side may have states, in its column [States].
func (h *Hash) Carries(side Origin) bool { return h.carries[side] }

// onTape returns the positions of the columns that a side's tapes have, and of its keys.
func (h *Hash) onTape(side Origin) (columns, keys []int) {
	if side == Build {
		return h.stored, h.BuildKeys
	}
	return h.probed, h.ProbeKeys
}

// withStates returns the positions of a side's columns in a folded block, and that of its states, which no input has.
func (h *Hash) withStates(side Origin) (columns []int, states int) {
	given, _ := h.whole.onTape(side)
	columns, _ = h.onTape(side)
	columns, states = slices.Clone(columns), slices.Max(given)+1
	place(&columns, states)
	return columns, states
}

// tapeSpec returns the spec of the join of a tape, to which the states of a side that has been folded are one of its columns.
func (h *Hash) tapeSpec() (spec Spec, carries [2]bool) {
	spec = h.whole.given
	spec.Output = slices.Clone(spec.Output)
	for i, c := range spec.Output {
		if side := Origin(c.Position); c.From == States && h.whole.folded[side].Load() > 0 {
			_, states := h.withStates(side)
			spec.Output[i], carries[side] = Column{side, states, batch.Bytes}, true
		}
	}
	return spec, carries
}

// A blockFolder folds one worker's blocks of one side. It is a [batch.Loader] of some of their rows as joined ones.
type blockFolder struct {
	*Hash
	Folder
	side   Origin
	arena  *batch.Arena
	cursor *hashtable.Cursor
	rests  [hashtable.Partitions]struct{ left, next int }

	columns      []int // as withStates gives them
	states       int   // their place among those
	rows, keys   []*batch.Vector
	block        []*batch.Vector
	out          *batch.Batch
	ids, keepers []int32
}

func (h *Hash) newBlockFolder(side Origin) *blockFolder {
	arena := h.meter.Arena
	columns, states := h.withStates(side)
	return &blockFolder{
		Hash: h, Folder: h.NewFolder[side](h.meter), side: side, arena: arena, cursor: hashtable.NewCursor(arena),
		columns: columns, states: slices.Index(columns, states), block: batch.NewVectors(arena, len(columns)), out: batch.New(arena, len(h.Output)),
	}
}

// fold returns the block that stands for some rows of a tape, or nil.
func (f *blockFolder) fold(tape int, rows *batch.Store) []*batch.Vector {
	rest := &f.rests[tape]
	if rest.left--; rest.left >= 0 {
		return nil
	}
	var err error
	if fault.Guard(&err, nil, func() error { return f.try(rows) }); err != nil {
		rest.next = min(2*rest.next+1, longestRest)
		rest.left = rest.next
		return nil
	}
	rest.next = 0
	f.whole.folded[f.side].Add(int64(rows.Len()))
	return f.block
}

func (f *blockFolder) try(rows *batch.Store) error {
	table := hashtable.New(f.query.TableConfig(f.meter, f.Hash.keys()))
	defer table.Free()
	defer f.Reset()
	keepers, from := batch.Scratch(f.arena, &f.keepers, rows.Len()/rowsPerState), 0
	_, keys := f.onTape(f.side)
	err := eachBatch(f.query, f.arena, rows, rows.Width(), func(vectors []*batch.Vector, n int) error {
		f.rows, f.keys = vectors, f.keys[:0]
		for _, position := range keys {
			f.keys = append(f.keys, vectors[slices.Index(f.columns, position)])
		}
		if err := f.cursor.Insert(table, batch.Scratch(f.arena, &f.ids, n), f.keys); err != nil {
			return err
		}
		if table.Len() > len(keepers) {
			return errSavesLittle
		}
		for i, id := range f.ids {
			keepers[id] = int32(from + i)
		}
		from += n
		f.out.Reset(f, n)
		return f.Add(f.out, table.Len())
	})
	if err != nil {
		return err
	}
	if err := rows.LoadFirst(f.block[:rows.Width()], 0, rows.Len(), batch.Selection{Rows: keepers[:table.Len()]}); err != nil {
		return err
	}
	states := f.block[f.states]
	if err := f.Write(states, rows.Bytes()/2); err != nil {
		return err
	}
	if states.Len < table.Len() || states.Bytes() > rows.Bytes()/2 {
		return errSavesLittle
	}
	return nil
}

func (f *blockFolder) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	switch c := f.Output[column]; c.From {
	case f.side:
		dst.Take(f.rows[slices.Index(f.columns, c.Position)], sel)
	case KeyID:
		dst.Take(batch.Of(batch.Int32, f.ids), sel)
	default:
		dst.MakeNulls(c.Kind, sel.Count(len(f.ids)))
	}
	return nil
}
