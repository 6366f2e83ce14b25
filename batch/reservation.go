package batch

import (
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A Reservation is an Arrow allocator that counts one record's buffers against the budget, until it
// is closed. Buffers that live on after that are retained output, which leaves the budget.
type Reservation struct {
	Arena *Arena
	// Recycles has it take dirty buffers from the pools. Text in them must be copied before users see
	// it: Arrow's strings point into their buffer, and a Go string must never change.
	Recycles bool

	mu    sync.Mutex
	bytes int
}

func (r *Reservation) allocator() memory.Allocator {
	if r.Recycles {
		return Recycler{}
	}
	return memory.NewGoAllocator()
}

// TryAllocate returns a buffer, or [ErrMemoryLimit].
func (r *Reservation) TryAllocate(size int) ([]byte, error) {
	if err := r.Arena.Reserve(int64(size)); err != nil {
		return nil, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.bytes += size
	return r.allocator().Allocate(size), nil
}

// Allocate implements Arrow's allocator, which has no way to refuse but to panic.
func (r *Reservation) Allocate(size int) []byte {
	buffer, err := r.TryAllocate(size)
	if err != nil {
		panic(err)
	}
	return buffer
}

// Reallocate implements Arrow's allocator.
func (r *Reservation) Reallocate(size int, old []byte) []byte {
	buffer := r.Allocate(size)
	copy(buffer, old)
	r.Free(old)
	return buffer
}

// Free implements Arrow's allocator.
func (r *Reservation) Free(buffer []byte) {
	r.release(len(buffer))
	r.allocator().Free(buffer)
}

// Bytes returns how many bytes are counted.
func (r *Reservation) Bytes() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes
}

// Close stops counting the buffers.
func (r *Reservation) Close() { r.release(math.MaxInt) }

func (r *Reservation) release(bytes int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	bytes = min(bytes, r.bytes)
	r.bytes -= bytes
	r.Arena.Release(int64(bytes))
}
