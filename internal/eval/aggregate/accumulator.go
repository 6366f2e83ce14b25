package aggregate

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// An Accumulator defines a state. It is a comparable value, and holds nothing itself.
type Accumulator interface {
	// Empty returns the state of no rows.
	Empty() []uint64
	// Add adds row i of the arguments to the group ids[i]. Rows in which one is NULL have the id [Skip].
	Add(s Column, ids []int32, args []*batch.Vector) error
	// Fold adds to one state the n rows that the mask marks, or all if it is nil.
	// It reports false, having done nothing, if Add is as good.
	Fold(state []uint64, args []*batch.Vector, rows kernels.Mask, n int) bool
	// Merge adds the state of the group from[i] in src to that of ids[i] in dst.
	Merge(dst Column, ids []int32, src Column, from []int32) error
	// Repeat makes the state of the group from+i what it would be had each of its rows been added
	// times[i] times, which is once or more. It may run concurrently on other groups.
	Repeat(s Column, from int, times []int64) error

	// write writes one state in the stored form.
	write(w *writer, s Column, state []uint64)
	// read adds stored states to their groups. It trusts nothing in them.
	read(s Column, r *reader) error
}

// Parts that accumulators embed.
type (
	// scattered is an accumulator for which Add is as good as Fold.
	scattered struct{}
	// idempotent is an accumulator for which a row that comes again changes nothing.
	idempotent struct{}
)

func (scattered) Fold([]uint64, []*batch.Vector, kernels.Mask, int) bool { return false }

func (idempotent) Repeat(Column, int, []int64) error { return nil }

func (idempotent) ignoresRepeats() {}

func ignoresRepeats(a Accumulator) bool {
	_, ok := a.(interface{ ignoresRepeats() })
	return ok
}

// setValid makes NULL those of n groups, starting at from, for which a word of the state is empty.
func setValid(out *batch.Vector, s Column, from, word int, empty uint64) {
	valid := out.MakeValid()
	clear(valid)
	for i := range out.Len {
		if s.Of(int32(from + i))[word] != empty {
			valid.Set(i)
		}
	}
	out.SettleValid()
}

// oneIf returns 1 or 0, and compiles to no branch.
func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
