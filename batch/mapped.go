package batch

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"
)

// This file keeps blocks outside the Go heap. On it, they would count as live data, and the
// collector would let as much garbage again pile up before it ran.

const (
	// A large block is a mapping of its own. Others are cut from shared ones, so that the mappings stay few.
	largeBlock, sharedMapping = 4 << 20, 32 << 20
	// sweepEvery is how long a block may lie idle before it is given back; it can be twice that.
	sweepEvery = 10 * time.Second
)

var pageSize = os.Getpagesize()

// A shelf holds the idle mapped blocks of one class.
type shelf struct {
	mu    sync.Mutex
	warm  []*byte      // the last one freed is on top
	cold  []*byte      // have addresses, but no memory
	stale int          // warm ones that have not been needed since the last sweep
	bytes atomic.Int64 // of the warm ones
}

var mapped struct {
	shelves [classes]shelf
	watched atomic.Bool // a sweep is due

	mu    sync.Mutex
	uncut []byte
}

// isMapped reports whether a budget's blocks of the class are outside the heap.
func (c sizeClass) isMapped(b *Budget) bool {
	return b != nil && b.offHeap && c.bytes()&(pageSize-1) == 0
}

// getMapped returns a block. If that takes new memory while more than slack bytes are idle, as much
// idle memory goes back to the system first. So the process grows by no more than its budgets allow.
func (c sizeClass) getMapped(b *Budget) (*byte, error) {
	s := &mapped.shelves[c]
	if block := s.takeWarm(c); block != nil {
		return block, nil
	}
	evict(int64(c.bytes()), b.slack())
	s.mu.Lock()
	block := pop(&s.cold)
	s.mu.Unlock()
	if block != nil {
		return block, nil
	}
	fresh, err := cut(c.bytes())
	if err != nil {
		return nil, fmt.Errorf("%w: the system refuses %s more: %w", ErrMemoryLimit, Size(c.bytes()), err)
	}
	adviseHugePages(fresh)
	scribble(fresh)
	return &fresh[0], nil
}

func cut(bytes int) (block []byte, err error) {
	if bytes >= largeBlock {
		return mapPages(bytes)
	}
	mapped.mu.Lock()
	defer mapped.mu.Unlock()
	if len(mapped.uncut) < bytes {
		if mapped.uncut, err = mapPages(sharedMapping); err != nil {
			return nil, err
		}
	}
	block, mapped.uncut = mapped.uncut[:bytes], mapped.uncut[bytes:]
	return block, nil
}

func pop(blocks *[]*byte) (block *byte) {
	if top := len(*blocks) - 1; top >= 0 {
		block, (*blocks)[top], *blocks = (*blocks)[top], nil, (*blocks)[:top]
	}
	return block
}

func (s *shelf) takeWarm(c sizeClass) *byte {
	s.mu.Lock()
	defer s.mu.Unlock()
	block := pop(&s.warm)
	s.stale = min(s.stale, len(s.warm))
	s.bytes.Store(int64(len(s.warm) * c.bytes()))
	return block
}

func (c sizeClass) putMapped(block *byte) {
	scribble(unsafe.Slice(block, c.bytes()))
	s := &mapped.shelves[c]
	s.mu.Lock()
	s.warm = append(s.warm, block)
	s.bytes.Store(int64(len(s.warm) * c.bytes()))
	s.mu.Unlock()
	watch()
}

// discard gives the system the memory of idle blocks, until that is so many bytes or none is left.
func (c sizeClass) discard(bytes int64) (discarded int64) {
	for s := &mapped.shelves[c]; discarded < bytes; discarded += int64(c.bytes()) {
		switch block := s.takeWarm(c); {
		case block == nil:
			return bytes
		case c.bytes() >= largeBlock:
			unmapPages(unsafe.Slice(block, c.bytes()))
		default:
			discardPages(unsafe.Slice(block, c.bytes()))
			s.mu.Lock()
			s.cold = append(s.cold, block)
			s.mu.Unlock()
		}
	}
	return discarded
}

// evict discards up to about so many bytes, from the fullest shelves, while more than slack are idle.
func evict(bytes, slack int64) {
	for bytes > 0 {
		var idle, most int64
		var fullest sizeClass
		for c := range mapped.shelves {
			held := mapped.shelves[c].bytes.Load()
			if idle += held; held > most {
				fullest, most = sizeClass(c), held
			}
		}
		if idle <= slack {
			return
		}
		bytes -= fullest.discard(min(bytes, idle-slack, most))
	}
}

func watch() {
	if !mapped.watched.Load() && !mapped.watched.Swap(true) {
		time.AfterFunc(sweepEvery, sweep)
	}
}

// sweep discards as many blocks as have not been needed since the last sweep.
func sweep() {
	mapped.watched.Store(false)
	for c := range sizeClass(classes) {
		s := &mapped.shelves[c]
		s.mu.Lock()
		stale := s.stale
		s.mu.Unlock()
		c.discard(int64(stale * c.bytes()))
		s.mu.Lock()
		if s.stale = len(s.warm); s.stale > 0 {
			watch()
		}
		s.mu.Unlock()
	}
}
