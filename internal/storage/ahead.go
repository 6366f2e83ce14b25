package storage

import (
	"cmp"
	"slices"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A Range is some bytes of a file.
type Range struct{ Offset, Length int64 }

func (r Range) end() int64 { return r.Offset + r.Length }

const (
	maxGap     = 256 << 10 // between ranges that one request covers; a store sends about this much in a round trip
	maxBlock   = 4 << 20   // of one request
	minBlock   = 16 << 10
	maxAhead   = 64 << 20 // bytes, for one reader
	maxFetches = 16       // at once, for one reader, unless a read waits for more

	unbudgetedAhead  = 1 << 20 // without a budget, as for a look at one row
	neededAllowances = 3       // that a reader may hold while its reads wait for blocks
)

// A block is what one request fetches.
type block struct {
	Range
	before *block // the one that it goes on from

	data []byte // nil unless it is loaded or being fetched
	done chan struct{}
	err  error

	holders int // calls of ReadAhead that are not released
	pins    int // by reads, and by the fetch
	read    bool
	passed  bool // it has been read, and then the one after it
}

// A cache is the blocks of a reader, under its lock.
type cache struct {
	blocks   []*block // by offset; they do not overlap
	queue    []*block // to be fetched
	loaded   []*block // in the order of their fetches
	held     int64
	fetching int
}

// ReadAhead says that some ranges will be read soon, after those of earlier calls, and returns at once.
// If the file is remote, nearby ones are fetched together, several requests at a time, as far ahead as an
// eighth of the free budget allows. So ranges may be of any length. Calling release says that they are done with.
func (r *Reader) ReadAhead(ranges []Range) (release func()) {
	if !r.file.Remote {
		return func() {}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	var added, held []*block
	length := min(max(r.allowance()/16, minBlock), maxBlock)
	for _, whole := range coalesce(ranges, r.file.Size, min(maxGap, length/4)) {
		var before *block
		for at := whole.Offset; at < whole.end(); {
			i, covered := r.find(at)
			if covered {
				held, at, before = append(held, r.blocks[i]), r.blocks[i].end(), nil
				continue
			}
			end := min(whole.end(), at+length)
			if i < len(r.blocks) {
				end = min(end, r.blocks[i].Offset)
			}
			before = &block{Range: Range{at, end - at}, before: before}
			r.blocks, added, at = slices.Insert(r.blocks, i, before), append(added, before), end
		}
	}
	held = append(held, added...)
	for _, b := range held {
		b.holders++
	}
	r.queue = append(r.queue, abreast(added, ranges)...)
	r.pump()
	return sync.OnceFunc(func() { r.release(held) })
}

// abreast orders blocks, given by offset, as they are needed if the ranges are read side by side, as columns are.
func abreast(blocks []*block, ranges []Range) []*block {
	progress, among := map[*block]float64{}, cache{blocks: blocks}
	for _, r := range ranges {
		for i, _ := among.find(r.Offset); i < len(blocks) && blocks[i].Offset < r.end(); i++ {
			if old, seen := progress[blocks[i]]; !seen || old > 0 {
				progress[blocks[i]] = float64(max(blocks[i].Offset-r.Offset, 0)) / float64(r.Length)
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(blocks), func(a, b *block) int { return cmp.Compare(progress[a], progress[b]) })
}

// coalesce returns, in order, the parts of the ranges that are in the file, joined across small gaps.
func coalesce(ranges []Range, size, gap int64) (joined []Range) {
	for _, r := range slices.SortedFunc(slices.Values(ranges), func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) }) {
		if r.Offset < 0 || r.Offset >= size || r.Length <= 0 {
			continue
		}
		r.Length = min(r.Length, size-r.Offset)
		if last := len(joined) - 1; last >= 0 && r.Offset <= joined[last].end()+gap {
			joined[last].Length = max(joined[last].end(), r.end()) - joined[last].Offset
		} else {
			joined = append(joined, r)
		}
	}
	return joined
}

// find returns the first block that ends after an offset, and whether it has that byte.
func (c *cache) find(offset int64) (int, bool) {
	i, _ := slices.BinarySearchFunc(c.blocks, offset+1, func(b *block, end int64) int { return cmp.Compare(b.end(), end) })
	return i, i < len(c.blocks) && c.blocks[i].Offset <= offset
}

// allowance returns the bytes that may be fetched ahead.
func (r *Reader) allowance() int64 {
	if r.arena == nil || r.arena.Budget() == nil {
		return unbudgetedAhead
	}
	return min(r.arena.Budget().Available()/8+r.held/8, maxAhead)
}

// pump fetches queued blocks while there is room.
func (r *Reader) pump() {
	for ; len(r.queue) > 0 && r.fetching < maxFetches && r.ctx.Err() == nil; r.queue = r.queue[1:] {
		if b := r.queue[0]; b.done == nil && b.holders > 0 && (!r.makeRoom(b, 1, isPassed) || !r.fetch(b)) {
			return
		}
	}
}

func isPassed(b *block) bool { return b.passed }
func isUnread(b *block) bool { return !b.read }

// makeRoom unloads spare blocks until another fits so many allowances, and reports whether it does.
func (r *Reader) makeRoom(b *block, allowances int64, spare func(*block) bool) bool {
	for i := len(r.loaded) - 1; r.held+b.Length > allowances*r.allowance(); i-- {
		if i < 0 {
			return false
		}
		if old := r.loaded[i]; old.pins == 0 && spare(old) {
			r.unload(old)
		}
	}
	return true
}

// fetch starts to load a block, unless the budget refuses.
func (r *Reader) fetch(b *block) bool {
	data, err := batch.Alloc[byte](r.arena, int(b.Length))
	if err != nil {
		return false
	}
	b.data, b.done, b.err = data, make(chan struct{}), nil
	b.passed = false // one that is fetched again is not given up again
	b.pins++
	r.loaded, r.held, r.fetching = append(r.loaded, b), r.held+b.Length, r.fetching+1
	r.fetches.Go(func() {
		defer func() {
			r.mu.Lock()
			close(b.done)
			r.fetching--
			r.mu.Unlock()
			r.unpin(b)
		}()
		fault.Guard(&b.err, nil, func() error { return r.read(r.ctx, data, b.Offset) })
	})
	return true
}

func (r *Reader) unload(b *block) {
	if b.data != nil {
		batch.Free(r.arena, &b.data)
		r.loaded, r.held = slices.DeleteFunc(r.loaded, func(other *block) bool { return other == b }), r.held-b.Length
	}
}

// pin returns the block that has a byte, loaded or being fetched, or nil.
func (r *Reader) pin(offset int64) *block {
	r.mu.Lock()
	defer r.mu.Unlock()
	i, covered := r.find(offset)
	if !covered {
		return nil
	}
	b := r.blocks[i]
	if b.data == nil {
		// A block that is needed now may take more than its share, since its parts would otherwise be a request each.
		room := r.makeRoom(b, 1, isPassed) || r.makeRoom(b, neededAllowances, isUnread)
		if !room || !r.fetch(b) {
			return nil
		}
	}
	if b.pins++; !b.read && b.before != nil {
		b.before.passed = b.before.read
	}
	b.read = true
	return b
}

func (r *Reader) unpin(b *block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if b.pins--; b.pins == 0 && b.holders == 0 {
		r.unload(b)
	}
	r.pump()
}

func (r *Reader) release(blocks []*block) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, b := range blocks {
		if b.holders--; b.holders == 0 && b.pins == 0 {
			r.unload(b)
		}
	}
	r.blocks = slices.DeleteFunc(r.blocks, func(b *block) bool { return b.holders == 0 })
	r.pump()
}
