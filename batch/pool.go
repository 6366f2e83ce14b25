package batch

import (
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

// A sizeClass is a size of block: 256 bytes, and then four steps to each doubling.
type sizeClass uint8

// SmallestBlock is the least that a buffer takes from an arena.
const SmallestBlock = 256

func classOf(bytes int) sizeClass {
	last := uint(max(bytes, SmallestBlock) - 1)
	doublings := bits.Len(last) - bits.Len(SmallestBlock)
	return sizeClass(4*doublings + int(last>>(doublings+6)) - 3)
}

func (c sizeClass) bytes() int { return (4 + int(c&3)) << (c/4 + 6) }

// A shelf holds the idle blocks of one class, the last one freed on top.
type shelf struct {
	mu     sync.Mutex
	blocks []*byte
	stale  [2]int       // how many at the bottom have not been used since the last collection, and the one before
	bytes  atomic.Int64 // of the blocks
	_      [8]byte      // fills a cache line
}

// The pool holds the idle blocks of all queries, since fresh pages cost more than the copying that fills them.
var pool struct {
	shelves [4 * 56]shelf
	watched atomic.Bool // a sweep follows the next collection
}

// get returns a block. If that has to be a new one while more than the budget's slack is idle, as
// many bytes of idle ones go back to the system first. So the process grows no more than its budgets.
func (c sizeClass) get(budget *Budget) *byte {
	if block := c.pop(); block != nil {
		return block
	}
	evict(int64(c.bytes()), budget.slack())
	block := make([]byte, c.bytes())
	adviseHugePages(block)
	scribble(block)
	return &block[0]
}

func (c sizeClass) pop() (block *byte) {
	s := &pool.shelves[c]
	s.mu.Lock()
	defer s.mu.Unlock()
	if top := len(s.blocks) - 1; top >= 0 {
		block, s.blocks[top], s.blocks = s.blocks[top], nil, s.blocks[:top]
		s.stale = [2]int{min(s.stale[0], top), min(s.stale[1], top)}
		s.bytes.Add(-int64(c.bytes()))
	}
	return block
}

func (c sizeClass) put(block *byte) {
	scribble(unsafe.Slice(block, c.bytes()))
	s := &pool.shelves[c]
	s.mu.Lock()
	s.blocks = append(s.blocks, block)
	s.bytes.Add(int64(c.bytes()))
	s.mu.Unlock()
	watch()
}

// evict discards up to about so many bytes of idle blocks, from the fullest shelves, while more than slack are idle.
func evict(bytes, slack int64) {
	for bytes > 0 {
		var idle, most int64
		var fullest sizeClass
		for c := range pool.shelves {
			held := pool.shelves[c].bytes.Load()
			if idle += held; held > most {
				fullest, most = sizeClass(c), held
			}
		}
		if idle <= slack {
			return
		}
		for share := min(bytes, idle-slack, most); share > 0; share -= int64(fullest.bytes()) {
			if block := fullest.pop(); block != nil {
				discardPages(unsafe.Slice(block, fullest.bytes()))
			}
			bytes -= int64(fullest.bytes())
		}
	}
}

// watch has a sweep follow the next garbage collection.
func watch() {
	if !pool.watched.Load() && !pool.watched.Swap(true) {
		runtime.AddCleanup(new(*byte), func(struct{}) { sweep() }, struct{}{})
	}
}

// sweep discards the blocks that have been idle through two garbage collections.
func sweep() {
	pool.watched.Store(false)
	for c := range pool.shelves {
		s, size := &pool.shelves[c], sizeClass(c).bytes()
		s.mu.Lock()
		stale := s.blocks[:s.stale[1]]
		s.blocks = s.blocks[len(stale):]
		s.stale = [2]int{len(s.blocks), s.stale[0] - len(stale)}
		s.mu.Unlock()
		for i, block := range stale {
			discardPages(unsafe.Slice(block, size))
			stale[i] = nil
		}
		if s.bytes.Add(-int64(len(stale)*size)) > 0 {
			watch()
		}
	}
}

// scribble exposes, in builds with invariants, code that reads a buffer before writing or after freeing it.
func scribble(block []byte) {
	if invariants {
		for i := range View[uint64](block) {
			View[uint64](block)[i] = 0xa5a5a5a5a5a5a5a5
		}
	}
}

// Recycler is an Arrow allocator over the pool. Its buffers arrive dirty.
type Recycler struct{}

// Allocate implements Arrow's allocator.
func (Recycler) Allocate(size int) []byte {
	class := classOf(size)
	buffer := unsafe.Slice(class.get(nil), class.bytes())[:size]
	clear(buffer[max(size-64, 0):]) // the padding, which nobody writes
	return buffer
}

// Reallocate implements Arrow's allocator.
func (r Recycler) Reallocate(size int, old []byte) []byte {
	buffer := r.Allocate(size)
	copy(buffer, old)
	r.Free(old)
	return buffer
}

// Free implements Arrow's allocator.
func (Recycler) Free(buffer []byte) {
	if cap(buffer) > 0 {
		classOf(cap(buffer)).put(unsafe.SliceData(buffer))
	}
}
