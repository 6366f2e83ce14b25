package batch

import (
	"fmt"
	"math"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/internal/fault"
)

// A Budget limits the bytes in use, and counts them against its parent too.
//
// A parent can assure a child of some bytes, which no other child may then take. So a child
// claims the greater of what it is assured of and what it uses, and claims never pass the limit.
// A Budget is safe for concurrent use.
type Budget struct {
	parent  *Budget
	limit   int64
	offHeap bool
	waiter  Waiter

	mu      sync.Mutex
	assured int64
	claimed int64 // by its own arenas and its children

	used, peak atomic.Int64
	overdraft  atomic.Pointer[error]
}

// A Waiter is asked for patience when a budget has room, but its siblings hold the parent's.
type Waiter interface {
	// AwaitMemory calls try until it succeeds or that seems hopeless, and reports which.
	AwaitMemory(bytes int64, try func() bool) bool
	// Err says why the work has stopped, if it has. Long copies ask it now and then.
	Err() error
}

// SetWaiter gives a waiter to a budget that is not in use yet.
func (b *Budget) SetWaiter(w Waiter) { b.waiter = w }

// NewBudget returns a budget of limit bytes. The parent may be nil.
func NewBudget(parent *Budget, limit int64) *Budget {
	b := &Budget{parent: parent, limit: limit}
	if parent != nil {
		b.limit, b.offHeap = min(limit, parent.limit), parent.offHeap
	}
	return b
}

// NewOffHeapBudget returns a budget whose arenas, and those of its children, keep whole pages
// outside the Go heap. They must be closed, since the garbage collector does not free those.
// It is an ordinary budget on systems other than Linux, and under the race detector, which sees only the heap.
func NewOffHeapBudget(limit int64) *Budget { return &Budget{limit: limit, offHeap: canMap && !race} }

// Limit returns the most that the budget and its parents allow.
func (b *Budget) Limit() int64 { return b.limit }

// Used returns the bytes that are reserved.
func (b *Budget) Used() int64 { return b.used.Load() }

// Claimed returns the bytes that are reserved, or kept for a child that is assured of them.
func (b *Budget) Claimed() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.claimed
}

// Available returns the bytes that could be reserved now.
func (b *Budget) Available() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	available := b.limit - b.claimed
	if b.parent != nil {
		return min(available, max(b.assured-b.claimed, 0)+b.parent.Available())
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

// Assure changes by so many bytes what the parent keeps for the budget. It reports false,
// and changes nothing, if that would raise the parent's claims above a ceiling.
func (b *Budget) Assure(bytes, ceiling int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.parent.claim(max(b.assured+bytes, b.claimed)-max(b.assured, b.claimed), 0, ceiling) != nil {
		return false
	}
	b.assured += bytes
	return true
}

func (b *Budget) reserve(bytes int64) error {
	if b == nil {
		return nil
	}
	if err := fault.At(fault.Reserve); err != nil {
		return err
	}
	full := b.claim(bytes, bytes, math.MaxInt64)
	if full == nil || full != b && b.waiter != nil && b.waiter.AwaitMemory(bytes, func() bool { return b.claim(bytes, bytes, math.MaxInt64) == nil }) {
		return nil
	}
	return fmt.Errorf("%w: %s more is needed, with %s of %s in use%s", ErrMemoryLimit, Size(bytes), Size(b.Used()), Size(full.limit), b.rivals(full))
}

// rivals says how much of a full parent is not b's.
func (b *Budget) rivals(full *Budget) string {
	if full == b {
		return ""
	}
	return fmt.Sprintf(", and %s held by or kept for other queries", Size(max(full.limit-b.Used()-b.Available(), 0)))
}

func (b *Budget) release(bytes int64) { b.claim(-bytes, -bytes, math.MaxInt64) }

// claim changes the bytes that are claimed and used, or returns the budget that has no room for that.
func (b *Budget) claim(claimed, used, ceiling int64) (full *Budget) {
	if b == nil {
		return nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if claimed > 0 && claimed > min(b.limit, ceiling)-b.claimed {
		return b
	}
	if full = b.parent.claim(max(b.assured, b.claimed+claimed)-max(b.assured, b.claimed), used, math.MaxInt64); full != nil {
		return full
	}
	b.claimed += claimed
	if now := b.used.Add(used); now > b.peak.Load() {
		b.peak.Store(now)
	}
	return nil
}

// slack returns how many bytes of idle blocks may lie beside those in use, for the process to stay near the limit.
func (b *Budget) slack() int64 {
	if b == nil {
		return math.MaxInt64
	}
	return min(b.limit-b.Used(), b.parent.slack())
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
