package batch

import (
	"fmt"
	"sync/atomic"
)

// A Budget limits the bytes in use, and counts them against its parent too.
// It is safe for concurrent use.
type Budget struct {
	parent     *Budget
	limit      int64
	used, peak atomic.Int64
	overdraft  atomic.Pointer[error]
}

// NewBudget returns a budget of limit bytes. The parent may be nil.
func NewBudget(parent *Budget, limit int64) *Budget {
	b := &Budget{parent: parent, limit: limit}
	if parent != nil {
		b.limit = min(limit, parent.limit)
	}
	return b
}

// Limit returns the most that the budget and its parents allow.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes that are reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// Available returns the bytes that could be reserved now.
func (b *Budget) Available() int64 {
	available := b.limit - b.used.Load()
	if b.parent != nil {
		return min(available, b.parent.Available())
	}
	return available
}

// Peak returns the most bytes that were ever reserved at once.
func (b *Budget) Peak() int64 { return b.peak.Load() }

// Err returns the first refusal that [Scratch] met, if any.
func (b *Budget) Err() error {
	if err := b.overdraft.Load(); err != nil {
		return *err
	}
	return nil
}

func (b *Budget) reserve(bytes int64) error {
	if b == nil {
		return nil
	}
	used := b.used.Load()
	for ; ; used = b.used.Load() {
		if bytes > b.limit-used {
			return fmt.Errorf("%w: %s more is needed, with %s of %s in use", ErrMemoryLimit, Size(bytes), Size(used), Size(b.limit))
		}
		if b.used.CompareAndSwap(used, used+bytes) {
			break
		}
	}
	if err := b.parent.reserve(bytes); err != nil {
		b.used.Add(-bytes)
		return err
	}
	for peak := b.peak.Load(); peak < used+bytes && !b.peak.CompareAndSwap(peak, used+bytes); {
		peak = b.peak.Load()
	}
	return nil
}

func (b *Budget) release(bytes int64) {
	for ; b != nil; b = b.parent {
		b.used.Add(-bytes)
	}
}

// A Size is a number of bytes that prints in binary units.
type Size int64

func (s Size) String() string {
	if s < 1024 {
		return fmt.Sprintf("%d B", int64(s))
	}
	value, unit := float64(s)/1024, 0
	for ; value >= 1024; value /= 1024 {
		unit++
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTPE"[unit])
}
