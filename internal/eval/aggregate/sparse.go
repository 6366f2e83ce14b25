package aggregate

import (
	"math/bits"
	"runtime"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A sparse table is a small hash table of one group, in the heap, which keeps a sketch as small as what it
// has seen. An entry is never 0, and some of its bits are its key. The state is the table's address,
// and then its slots<<32 | its entries.
type sparse[T uint32 | uint64] struct{ keyMask T }

const fewestSlots = 8

func slotsOf(state []uint64) int   { return int(state[1] >> 32) }
func entriesOf(state []uint64) int { return int(uint32(state[1])) }

func (sparse[T]) Empty() []uint64 { return make([]uint64, 2) }

func (sparse[T]) slots(h *heap, state []uint64) []T {
	if state[0] == 0 {
		return nil
	}
	return batch.View[T](h.at(state[0]))[:slotsOf(state)]
}

func home(key uint32, slots int) int { return int(uint64(key*0x9e3779b1) * uint64(slots) >> 32) }

// find returns the slot that has a key, or else the empty one where it belongs.
func (t sparse[T]) find(slots []T, key T) *T {
	i := home(uint32(key), len(slots))
	for slots[i] != 0 && slots[i]&t.keyMask != key {
		i = (i + 1) & (len(slots) - 1)
	}
	return &slots[i]
}

// holds reports whether so many slots are enough for so many entries.
func holds(slots, entries int) bool { return 4*entries <= 3*slots }

// reserve makes room for so many entries in all.
func (t sparse[T]) reserve(s *States, state []uint64, entries int) error {
	size := slotsOf(state)
	if holds(size, entries) {
		return nil
	}
	for size = max(size, fewestSlots); !holds(size, entries); {
		size *= 2
	}
	at, err := s.alloc(size * bits.Len64(uint64(^T(0))) / 64)
	if err != nil {
		return err
	}
	old := t.slots(&s.heap, state)
	state[0], state[1] = at, uint64(size)<<32|uint64(entriesOf(state))
	slots := t.slots(&s.heap, state)
	clear(slots)
	for _, entry := range old {
		if entry != 0 {
			*t.find(slots, entry&t.keyMask) = entry
		}
	}
	return nil
}

// touch brings into the cache where the keys of some rows belong, with many misses in flight at once.
func (t sparse[T]) touch(s Column, ids []int32, keys []int32) {
	if 8*s.all.heap.words < 2*kernels.CacheBytes {
		return
	}
	var sum T
	for i, id := range ids {
		if slots := t.slots(&s.all.heap, s.Of(id)); len(slots) > 0 {
			sum += slots[home(uint32(keys[i]), len(slots))]
		}
	}
	runtime.KeepAlive(sum)
}
