package batch

import (
	"fmt"
	"math/bits"
	"sync"
	"unsafe"
)

// An Arena is the memory of one operator. It reserves each buffer from a budget before
// allocating it, and gives everything back on Close, however the query ended.
//
// Buffers are recycled: they arrive dirty, must hold no pointers, and must not be used once
// freed. An Arena is safe for concurrent use. A nil *Arena is the Go heap, without a limit.
type Arena struct {
	name   string
	budget *Budget

	mu         sync.Mutex
	blocks     blockSet
	used, peak int64
	closed     bool
}

// NewArena returns an arena whose errors bear the given name.
func NewArena(budget *Budget, name string) *Arena { return &Arena{name: name, budget: budget} }

// Name returns the name that the arena's errors bear.
func (a *Arena) Name() string { return a.name }

// Budget returns the budget that the arena draws on.
func (a *Arena) Budget() *Budget { return a.budget }

// Peak returns the most bytes that the arena ever held.
func (a *Arena) Peak() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.peak
}

// Used returns the bytes that the arena holds.
func (a *Arena) Used() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.used
}

// Reserve counts memory that is allocated elsewhere, until Release or Close.
func (a *Arena) Reserve(bytes int64) error {
	if a == nil {
		return nil
	}
	if err := a.budget.reserve(bytes); err != nil { // it may wait, so others must be able to free
		return fmt.Errorf("%s: %w", a.name, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed {
		a.budget.release(bytes)
		return nil
	}
	a.used += bytes
	a.peak = max(a.peak, a.used)
	return nil
}

// Release undoes a Reserve.
func (a *Arena) Release(bytes int64) {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed {
		a.used -= bytes
		a.budget.release(bytes)
	}
}

// Close frees every buffer and reservation.
func (a *Arena) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.blocks.drain(a.put)
	a.budget.release(a.used)
	a.used, a.closed = 0, true
}

// Alloc returns a dirty buffer of n elements, or [ErrMemoryLimit].
func Alloc[T any](a *Arena, n int) ([]T, error) {
	if a == nil || n == 0 {
		return make([]T, n), nil
	}
	class := classOf(n * sizeOf[T]())
	if err := a.Reserve(int64(class.bytes())); err != nil {
		return nil, err
	}
	block, err := a.get(class)
	if err != nil {
		a.Release(int64(class.bytes()))
		return nil, fmt.Errorf("%s: %w", a.name, err)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.closed { // nobody would free the block
		a.put(class, block)
		return make([]T, n), nil
	}
	a.blocks.add(block, class)
	return unsafe.Slice((*T)(unsafe.Pointer(block)), class.bytes()/sizeOf[T]())[:n], nil
}

func (a *Arena) get(class sizeClass) (*byte, error) {
	if class.isMapped(a.budget) {
		return class.getMapped(a.budget)
	}
	return class.get(), nil
}

func (a *Arena) put(class sizeClass, block *byte) {
	if class.isMapped(a.budget) {
		class.putMapped(block)
	} else {
		class.put(block)
	}
}

// Free gives a buffer back before the arena closes, and sets it to nil.
// It does nothing else to a buffer that is not the arena's.
func Free[T any](a *Arena, buffer *[]T) {
	block := (*byte)(unsafe.Pointer(unsafe.SliceData(*buffer)))
	*buffer = nil
	if a == nil || block == nil {
		return
	}
	a.mu.Lock()
	class, ok := a.blocks.remove(block)
	a.mu.Unlock()
	if ok {
		a.put(class, block)
		a.Release(int64(class.bytes()))
	}
}

// Resize sets a buffer's length to n and keeps its contents. A buffer that must move
// at least doubles, and both copies are reserved while it does.
func Resize[T any](a *Arena, buffer *[]T, n int) error {
	if n > cap(*buffer) {
		grown, err := Alloc[T](a, max(n, 2*cap(*buffer)))
		if err != nil {
			return err
		}
		for from, step := 0, max(largeBlock/sizeOf[T](), 1); from < len(*buffer); from += step {
			if from > 0 {
				if err := a.Stopped(); err != nil {
					Free(a, &grown)
					return err
				}
			}
			copy(grown[from:], (*buffer)[from:min(from+step, len(*buffer))])
		}
		Free(a, buffer)
		*buffer = grown
	}
	*buffer = (*buffer)[:n]
	return nil
}

// Stopped returns why the arena's query has stopped, if it has.
func (a *Arena) Stopped() error {
	if a == nil || a.budget == nil || a.budget.waiter == nil {
		return nil
	}
	return a.budget.waiter.Err()
}

// Scratch sets a buffer's length to n, dropping its contents, and returns it. It is for buffers
// whose size follows the rows of one batch. So that row loops need no error path, a refusal
// is left in [Budget.Err], for the driver to find after the batch.
func Scratch[T any](a *Arena, buffer *[]T, n int) []T {
	if n > cap(*buffer) {
		growScratch(a, buffer, n)
	}
	*buffer = (*buffer)[:n]
	return *buffer
}

func growScratch[T any](a *Arena, buffer *[]T, n int) {
	Free(a, buffer)
	grown, err := Alloc[T](a, 1<<bits.Len(uint(n-1)))
	if err != nil {
		refusal := err
		a.budget.overdraft.CompareAndSwap(nil, &refusal)
		grown = make([]T, n)
	}
	*buffer = grown
}

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// View returns the memory of s as elements of another type. Neither type may hold pointers.
func View[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*sizeOf[From]()/sizeOf[To]())
}
