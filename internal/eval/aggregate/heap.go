package aggregate

import "github.com/volley-arrow/volley/batch"

// A heap holds the parts of states that vary in size. Its blocks never move, and are freed all at once.
// Whoever outgrows a block takes one at least twice as large, so less than half is ever abandoned.
type heap struct {
	pages     [][]uint64
	next, end address // what is left of the page in use

	words, textWords int // in all blocks, and in those of text
}

// An address is a page's number from 1 on, shifted up by 32, plus a word in the page. 0 is none.
type address = uint64

const (
	smallestPage = batch.SmallestBlock / 8
	largestPage  = 1 << 17
)

// at returns the words from an address to the end of its page.
func (h *heap) at(a address) []uint64 { return h.pages[a>>32-1][uint32(a):] }

// alloc returns a dirty block of so many words.
func (s *States) alloc(words int) (address, error) {
	h := &s.heap
	if h.words += words; h.next+uint64(words) > h.end {
		size := min(max(h.words/4, smallestPage), largestPage)
		alone := words > size/4 // so that little is left over at the end of a page
		if alone {
			size = words
		}
		page, err := batch.Alloc[uint64](s.arena, size)
		if err != nil {
			return 0, err
		}
		h.pages = append(h.pages, page[:cap(page)])
		start := address(len(h.pages)) << 32
		if alone {
			return start, nil
		}
		h.next, h.end = start, start+uint64(cap(page))
	}
	h.next += uint64(words)
	return h.next - uint64(words), nil
}

func (h *heap) free(arena *batch.Arena) {
	for i := range h.pages {
		batch.Free(arena, &h.pages[i])
	}
	*h = heap{pages: h.pages[:0]}
}

// text returns the bytes in a block from setText, whose first word is its room in words<<32 | their length.
func (h *heap) text(a address) []byte {
	block := h.at(a)
	return batch.View[byte](block[1:])[:uint32(block[0])]
}

// setText copies bytes to the block at *a, or to a new one if there is none or it is too small.
func (s *States) setText(a *address, text []byte) (err error) {
	room, needed := 0, (len(text)+7)/8
	if *a != 0 {
		room = int(s.heap.at(*a)[0] >> 32)
	}
	if needed > room {
		room = max(needed, 2*room)
		s.heap.textWords += 1 + room
		if *a, err = s.alloc(1 + room); err != nil {
			return err
		}
	}
	s.heap.at(*a)[0] = uint64(room)<<32 | uint64(len(text))
	copy(s.heap.text(*a), text)
	return nil
}
