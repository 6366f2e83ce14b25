package batch

import (
	"errors"
	"testing"
)

func idleBytes() (idle int64) {
	for c := range mapped.shelves {
		idle += mapped.shelves[c].bytes.Load()
	}
	return idle
}

func TestIdleBlocksStayWithinTheLimitAndThenGo(t *testing.T) {
	const limit = 16 << 20
	budget := NewOffHeapBudget(limit)
	if !budget.offHeap {
		t.Skip("this build keeps every block on the heap")
	}
	for size := 64 << 10; size <= limit/2; size *= 2 { // no round can use the blocks of the one before
		arena := NewArena(NewBudget(budget, limit), "test")
		blocks := make([][]byte, limit/size)
		for i := range blocks {
			var err error
			if blocks[i], err = Alloc[byte](arena, size); err != nil {
				t.Fatal(err)
			}
			blocks[i][0], blocks[i][size-1] = byte(i), byte(i)
		}
		for i, block := range blocks {
			if block[0] != byte(i) || block[size-1] != byte(i) {
				t.Fatalf("block %d of %d bytes overlaps another", i, size)
			}
		}
		if arena.Close(); idleBytes() != limit {
			t.Fatalf("%d bytes are idle after blocks of %d", idleBytes(), size)
		}
	}
	sweep()
	if sweep(); idleBytes() != 0 {
		t.Errorf("%d bytes are idle after two sweeps", idleBytes())
	}
}

func TestAssuredBytesAreKeptForTheirBudget(t *testing.T) {
	parent := NewBudget(nil, 1000)
	assured, other := NewBudget(parent, 1000), NewBudget(parent, 1000)
	if !assured.Assure(600, 1000) || other.Assure(300, 800) || other.Available() != 400 || assured.Available() != 1000 {
		t.Fatalf("%d and %d bytes are available", assured.Available(), other.Available())
	}
	if err := errors.Join(other.reserve(400), assured.reserve(600)); err != nil || !errors.Is(other.reserve(1), ErrMemoryLimit) {
		t.Fatal(err)
	}
	assured.release(600)
	other.release(400)
	if assured.Assure(-600, 0); parent.Claimed() != 0 || parent.Peak() != 1000 {
		t.Errorf("%d bytes are claimed, after a peak of %d", parent.Claimed(), parent.Peak())
	}
}
