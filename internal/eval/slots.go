package eval

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// slots are places in an Arrow array, one for each row of a batch. They move down to the parts of
// nested values, and then load those. A slot is NULL once any value on its way was.
type slots struct {
	spot
	arena *batch.Arena

	importer *batch.Importer
	exporter *batch.Exporter
	decoded  arrow.ArrayData
	reserved int64

	rows            []int32
	valid, bits     []uint64
	starts, lengths []int64
	offsets         *batch.Vector
}

// A spot is what sel picks among the window rows of data that start at from.
type spot struct {
	data         arrow.ArrayData
	from, window int
	sel          batch.Selection
	known        kernels.Mask // the slots that are not NULL so far; nil for all
}

// newSlots returns slots whose buffers come from an arena. They serve one type and one way down from it.
func newSlots(arena *batch.Arena) slots { return slots{arena: arena} }

// Len returns the number of slots.
func (s *slots) Len() int { return s.sel.Count(s.window) }

// Valid returns the slots that are not NULL on the way, or nil for all.
func (s *slots) Valid() kernels.Mask { return s.known }

// InColumn starts at a batch's column, and reports whether that lies in an array which can be entered.
func (s *slots) InColumn(b *batch.Batch, column int) bool {
	a := b.Origin(column)
	return s.start(spot{data: a.Data, from: a.From, window: a.Rows, sel: b.Selection()})
}

// Continue is like InColumn, for the place that other slots have reached.
func (s *slots) Continue(other *slots) bool { return s.start(other.spot) }

func (s *slots) start(p spot) bool {
	s.spot = p
	return p.data != nil && p.window > 0 && batch.ValueType(batch.StorageType(p.data.DataType())) == batch.StorageType(p.data.DataType())
}

// Assemble starts at a batch's column, or at a member of it, and reports whether an [batch.Assembler] has given that.
func (s *slots) Assemble(b *batch.Batch, column int, path []int) (bool, error) {
	data, err := b.Assemble(column, path, batch.Selection{})
	if data == nil || err != nil {
		return false, err
	}
	err = s.makeRoom(batch.ArrayBytes(data))
	s.decoded, s.spot = data, spot{data: data, window: b.Len}
	return true, err
}

// makeRoom drops the slots' own array, and reserves for the next.
func (s *slots) makeRoom(size int64) (err error) {
	if s.decoded != nil {
		s.decoded.Release()
		s.decoded = nil
	}
	if size > s.reserved {
		if err = s.arena.Reserve(size - s.reserved); err == nil {
			s.reserved = size
		}
	}
	return err
}

// Decode starts at the values of a vector, of which it makes an array. That may be [batch.ErrTooLarge].
func (s *slots) Decode(v *batch.Vector, t arrow.DataType) (err error) {
	if err := s.makeRoom(int64(v.Flat().TextBytes())); err != nil {
		return err
	}
	if s.exporter == nil {
		if s.exporter, err = batch.NewExporter(t); err != nil {
			return err
		}
	}
	if s.decoded, err = s.exporter.Export(batch.Recycler{}, v); err != nil {
		s.decoded = nil
	}
	s.spot = spot{data: s.decoded, window: v.Len}
	return err
}

// Restrict makes NULL the slots that valid lacks. A nil mask lacks none.
func (s *slots) Restrict(valid kernels.Mask) {
	if valid == nil {
		return
	}
	own := kernels.Mask(batch.Scratch(s.arena, &s.valid, len(valid)))
	if copy(own, s.known); s.known == nil {
		own.Fill(s.Len())
	}
	own.And(valid)
	s.known = own
}

// enter makes NULL the slots whose value is.
func (s *slots) enter() {
	if bitmap := s.data.Buffers()[0]; s.window > 0 && s.data.NullN() != 0 && bitmap != nil && bitmap.Len() > 0 {
		s.sel.TakeBits(batch.Scratch(s.arena, &s.bits, kernels.MaskWords(s.Len())), bitmap.Bytes(), s.data.Offset()+s.from, s.Len())
		s.Restrict(s.bits)
	}
}

// Field moves from structs to one of their fields.
func (s *slots) Field(i int) {
	s.enter()
	s.data, s.from = s.data.Children()[i], s.from+s.data.Offset()
}

// Lists returns, for slots that hold lists or maps, where the elements of each start and how many they are.
// A NULL has none. The caller may change both.
func (s *slots) Lists() (starts, lengths []int64) {
	s.enter()
	starts, lengths = batch.Scratch(s.arena, &s.starts, s.Len()), batch.Scratch(s.arena, &s.lengths, s.Len())
	first := s.data.Offset() + s.from
	switch t := batch.StorageType(s.data.DataType()).(type) {
	case *arrow.FixedSizeListType:
		for i := range starts {
			starts[i], lengths[i] = int64(first+s.sel.Row(i))*int64(t.Len()), int64(t.Len())
		}
	case *arrow.ListViewType, *arrow.LargeListViewType:
		s.readOffsets(starts, 1, first)
		s.readOffsets(lengths, 2, first)
	default:
		s.readOffsets(starts, 1, first)
		s.readOffsets(lengths, 1, first+1)
		for i, start := range starts {
			lengths[i] -= start
		}
	}
	for row := range s.known.Unmarked(len(lengths)) {
		lengths[row] = 0
	}
	return starts, lengths
}

func (s *slots) readOffsets(dst []int64, buffer, first int) {
	if s.offsets == nil {
		s.offsets = batch.NewVector(s.arena)
	}
	kind := batch.Int32
	if id := batch.StorageType(s.data.DataType()).ID(); id == arrow.LARGE_LIST || id == arrow.LARGE_LIST_VIEW {
		kind = batch.Int64
	}
	all := batch.Of(kind, s.data.Buffers()[buffer].Bytes()[first*kind.Width():])
	all.Len = s.window
	s.offsets.Take(all, s.sel)
	batch.Convert(dst, s.offsets)
}

// Elements moves from lists to the given ones of their elements. A slot that is given -1 becomes NULL.
func (s *slots) Elements(elements []int64) error {
	found := kernels.Mask(batch.Scratch(s.arena, &s.bits, kernels.MaskWords(len(elements))))
	kernels.InRange(found, elements, 0, math.MaxInt64, nil)
	if found.Count() < len(elements) {
		s.Restrict(found)
		_, greatest := kernels.MinMax(elements, nil)
		for row := range found.Unmarked(len(elements)) {
			elements[row] = greatest
		}
	}
	lo, hi := kernels.MinMax(elements, nil)
	if hi-lo >= math.MaxInt32 {
		return batch.ErrTooLarge
	}
	rows := batch.Scratch(s.arena, &s.rows, len(elements))
	for i, element := range elements {
		rows[i] = int32(element - lo)
	}
	s.data, s.from, s.window, s.sel = s.data.Children()[0], int(lo), int(hi-lo+1), batch.Selection{Rows: rows}
	if hi < 0 {
		s.from, s.window = 0, 0
	}
	return nil
}

// Entries starts at all the elements of other slots, whose [slots.Lists] are given.
func (s *slots) Entries(lists *slots, starts, lengths []int64) error {
	lo, hi, total := int64(math.MaxInt64), int64(0), int64(0)
	for i, length := range lengths {
		if length > 0 {
			lo, hi, total = min(lo, starts[i]), max(hi, starts[i]+length), total+length
		}
	}
	if lo = min(lo, hi); max(hi-lo, total) >= math.MaxInt32 {
		return fmt.Errorf("%w: they have %d elements", batch.ErrTooLarge, max(hi-lo, total))
	}
	s.spot = spot{data: lists.data.Children()[0], from: int(lo), window: int(hi - lo)}
	if lists.sel.All() && total == hi-lo {
		return nil
	}
	if err := batch.Resize(s.arena, &s.rows, int(total)); err != nil {
		return err
	}
	rest := s.rows
	for i, length := range lengths {
		kernels.Count(rest[:length], int(starts[i]-lo))
		rest = rest[length:]
	}
	s.sel.Rows = s.rows
	return nil
}

// Load sets dst to the values in the slots.
func (s *slots) Load(dst *batch.Vector) (err error) {
	if s.window == 0 {
		dst.MakeNulls(batch.KindOf(batch.ValueType(s.data.DataType())), s.Len())
		return nil
	}
	if s.importer == nil {
		if s.importer, err = batch.NewImporter(s.arena, s.data.DataType()); err != nil {
			return err
		}
	}
	defer s.importer.Close() // the array outlives dst
	arrays := [1]batch.Array{{Data: s.data, Rows: s.data.Len()}}
	batch.Resolve(arrays[:])
	if err := s.importer.Load(dst, &arrays[0], s.from, s.window, s.sel); err != nil {
		return err
	}
	dst.Restrict(s.known)
	return nil
}
