package batch

import (
	"fmt"
	"math"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/kernels"
)

// encoded imports dictionary and run-end arrays, which hold their indices and values apart.
type encoded struct {
	arena           *Arena
	indices, values *Importer
	staged, entries Vector
	codes           []int32

	// entries holds the rows [from, to) of held, once loaded. held is retained, so that its
	// address stands for its contents.
	held     [1]Array
	from, to int
	served   int // rows that have referred to those
	loaded   bool
}

// maxEntries is the largest dictionary on which work is done once for each entry.
const maxEntries = 1 << 16

func newEncoded(arena *Arena, indices, values arrow.DataType) (e *encoded, err error) {
	e = &encoded{arena: arena, staged: Vector{arena: arena}, entries: Vector{arena: arena}}
	if e.indices, err = NewImporter(arena, indices); err == nil {
		e.values, err = NewImporter(arena, values)
	}
	return e, err
}

func (e *encoded) close() {
	if e.held[0].Data != nil {
		e.held[0].Data.Release()
		e.held[0] = Array{}
	}
	e.values.Close()
}

func (e *encoded) loadDictionary(dst *Vector, a *Array, from, n int, sel Selection) error {
	if err := e.indices.Load(&e.staged, a, from, n, sel); err != nil {
		return err
	}
	indices, dictionary := &e.staged, a.Data.Dictionary()
	if indices.Valid != nil && indices.Valid.Count() == 0 { // the dictionary may be empty
		dst.MakeNulls(e.values.kind, indices.Len)
		return nil
	}
	codes := Scratch(e.arena, &e.codes, indices.Len)
	switch {
	case indices.Kind == Int32:
		copy(codes, indices.Codes())
	case indices.Kind.Width() < 8:
		Convert(codes, indices)
	default:
		for i, index := range Values[uint64](indices) {
			codes[i] = int32(min(index, math.MaxInt32))
		}
	}
	for row := range indices.Valid.Unmarked(len(codes)) {
		codes[row] = 0
	}
	if lo, hi := kernels.MinMax(codes, nil); lo < 0 || int(hi) >= min(dictionary.Len(), math.MaxInt32) {
		return fmt.Errorf("%w: an index is outside its dictionary of %d entries", ErrCorrupt, dictionary.Len())
	}
	return e.load(dst, dictionary, 0, dictionary.Len(), codes, indices.Valid)
}

func (e *encoded) loadRuns(dst *Vector, data arrow.ArrayData, from, n int, sel Selection) error {
	from += data.Offset()
	runEnds, width := data.Children()[0], e.indices.kind.Width()
	ends := runEnds.Buffers()[1].Bytes()[runEnds.Offset()*width:]
	end := func(run int) int {
		switch width {
		case 2:
			return int(View[int16](ends)[run]) - from
		case 4:
			return int(View[int32](ends)[run]) - from
		}
		return int(View[int64](ends)[run]) - from
	}
	first := sort.Search(runEnds.Len(), func(run int) bool { return end(run) > 0 })
	codes, run := Make[int32](&e.staged, Int32, n), first
	for row := 0; row < n; run++ {
		if run == min(runEnds.Len(), data.Children()[1].Len()) || end(run) <= row {
			return fmt.Errorf("%w: run ends do not rise to the array's length", ErrCorrupt)
		}
		next := min(end(run), n)
		kernels.Fill(codes[row:next], int32(run-first))
		row = next
	}
	return e.load(dst, data.Children()[1], first, run, takeValues(e.arena, &e.codes, codes, sel, nil), nil)
}

// load sets dst to the values that the codes pick among the rows [from, to). It keeps the codes
// once those have served enough rows to repay work on every one, and fetches values until then.
func (e *encoded) load(dst *Vector, values arrow.ArrayData, from, to int, codes []int32, valid kernels.Mask) error {
	if values != e.held[0].Data || from != e.from || to != e.to {
		values.Retain()
		e.close()
		e.held[0], e.from, e.to, e.served, e.loaded = Array{Data: values, Rows: values.Len()}, from, to, 0, false
		Resolve(e.held[:])
	}
	if e.served += len(codes); to-from > min(e.served, maxEntries) || e.values.encoded != nil || e.values.codec != nil {
		if err := e.values.Load(dst, &e.held[0], from, to-from, Selection{Rows: codes}); err != nil {
			return err
		}
	} else {
		if !e.loaded {
			if err := e.values.Load(&e.entries, &e.held[0], from, to-from, Selection{}); err != nil {
				return err
			}
			e.loaded = true
		}
		copy(Make[int32](dst, Int32, len(codes)), codes)
		dst.Encode(dst, &e.entries)
	}
	if valid != nil { // the mask is the importer's, which may be called again while dst is in use
		if dst.Valid == nil {
			dst.MakeValid().Fill(dst.Len)
		}
		dst.Valid.And(valid)
	}
	return nil
}
