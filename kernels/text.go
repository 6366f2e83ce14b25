package kernels

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Texts are the strings Data[Starts[i]:Ends[i]]. The methods named Keep clear the bits of the rows that fail their test.
type Texts struct {
	Data         []byte
	Starts, Ends []uint32

	// What routines read and write, which as local variables would move to the heap.
	probe [3]int64
	marks [64]uint64
}

// At returns one string.
func (t *Texts) At(row int) []byte { return t.Data[t.Starts[row]:t.Ends[row]] }

// KeepLengths tests for a length from lo to hi.
func (t *Texts) KeepLengths(mask Mask, lo, hi int) {
	if int64(lo) > math.MaxUint32 {
		clear(mask)
		return
	}
	n, low := len(t.Starts), uint32(lo)
	span := uint32(min(int64(hi), math.MaxUint32)) - low
	done, _, _ := active.Load().keepLengths.
		run(first(mask, MaskWords(n)), first(t.Starts, n), first(t.Ends, n), nil, n, uint64(low), uint64(span))
	for i, block := range blocks(t.Starts, done) {
		var word uint64
		for j, end := range t.Ends[i<<6:][:len(block)] {
			word = push(word, end-block[j]-low <= span)
		}
		mask[i] &= word >> (64 - len(block))
	}
}

// KeepEqual tests for one string.
func (t *Texts) KeepEqual(mask Mask, text []byte) {
	t.KeepLengths(mask, len(text), len(text))
	t.keepAt(mask, t.Starts, 0, text)
}

// KeepPrefix tests how a string starts.
func (t *Texts) KeepPrefix(mask Mask, text []byte) {
	t.KeepLengths(mask, len(text), math.MaxInt)
	t.keepAt(mask, t.Starts, 0, text)
}

// KeepSuffix tests how a string ends.
func (t *Texts) KeepSuffix(mask Mask, text []byte) {
	t.KeepLengths(mask, len(text), math.MaxInt)
	t.keepAt(mask, t.Ends, -len(text), text)
}

// keepAt tests for text at offsets[row]+skip, where the marked rows have room for it.
// It takes a word of all the rows at a time, until few are left.
func (t *Texts) keepAt(mask Mask, offsets []uint32, skip int, text []byte) {
	for words := 0; len(text) > 0 && words < 4 && (words == 0 || 16*mask.Count() > len(offsets)); words++ {
		size := min(len(text), 8)
		t.keepWord(mask, offsets, skip, text[:size])
		skip, text = skip+size, text[size:]
	}
	if len(text) == 0 {
		return
	}
	for row := range mask.Marked() {
		if !bytes.HasPrefix(t.Data[int(offsets[row])+skip:], text) {
			mask.Unset(row)
		}
	}
}

// keepWord is keepAt for up to 8 bytes.
func (t *Texts) keepWord(mask Mask, offsets []uint32, skip int, text []byte) {
	word, care := loadText(text, 0, len(text)), ^uint64(0)<<(64-8*len(text))
	// The routine reads whole words, which it may at the offsets from low to high.
	simd, low, high := active.Load().keepWord, int64(max(-skip, 0)), min(int64(len(t.Data)-8-skip), math.MaxUint32)
	if low > high || 4*mask.Count() < len(offsets) {
		simd = nil
	}
	t.probe = [3]int64{low, high - low, int64(skip)}
	for i := 0; i < len(mask); i++ {
		if rest := offsets[i<<6:]; simd != nil {
			_, done, _ := simd.run(first(mask[i:], MaskWords(len(rest))), first(rest, len(rest)), first(t.Data, 0), first(t.probe[:], 3), len(rest),
				bits.ReverseBytes64(word), bits.ReverseBytes64(care))
			if i += int(done >> 6); i == len(mask) {
				return
			}
		}
		var failed uint64
		for rest := mask[i]; rest != 0; rest &= rest - 1 {
			bit := bits.TrailingZeros64(rest)
			failed |= min((loadText(t.Data, int(offsets[i<<6+bit])+skip, len(text))^word)&care, 1) << bit
		}
		mask[i] &^= failed
	}
}

// Less marks the strings that are below text, or if orEqual is set, not above it.
func (t *Texts) Less(dst Mask, text []byte, orEqual bool) {
	bound, limit := TextOrderWord(text, 0, len(text)), 0
	if orEqual {
		limit = 1
	}
	decides := len(text) <= StringWordBytes // equal words are then equal strings
	if decides {
		bound += int64(limit)
	}
	for i, block := range blocks(t.Starts, 0) {
		var marks uint64
		for j, end := range t.Ends[i<<6:][:len(block)] {
			word := TextOrderWord(t.Data, int(block[j]), int(end))
			below := word < bound
			if !decides && word == bound {
				below = bytes.Compare(t.Data[block[j]:end], text) < limit
			}
			marks = push(marks, below)
		}
		dst[i] = marks >> (64 - len(block))
	}
}

// Advance sets dst to the offset that is so many bytes into each string, or else to its end.
func (t *Texts) Advance(dst []uint32, size int64) {
	n, most := len(t.Starts), uint32(min(size, math.MaxUint32))
	done, _, _ := active.Load().advance.run(first(dst, n), first(t.Starts, n), first(t.Ends, n), nil, n, uint64(most), 0)
	for i := done; i < n; i++ {
		dst[i] = t.Starts[i] + min(t.Ends[i]-t.Starts[i], most)
	}
}

// Span returns the part of Data that holds all of one or more strings, if they lie in order and do not overlap.
func (t *Texts) Span() (from, to int, ordered bool) {
	n := len(t.Starts) - 1
	done, overlaps, _ := active.Load().overlaps.run(nil, first(t.Starts[1:], n), first(t.Ends, n), nil, n, 0, 0)
	for i := done; i < n && overlaps == 0; i++ {
		overlaps = uint64(max(t.Starts[i+1], t.Ends[i]) ^ t.Starts[i+1])
	}
	return int(t.Starts[0]), int(t.Ends[n]), overlaps == 0
}

// IsASCII reports whether no byte has its top bit set.
func IsASCII(text []byte) bool {
	done, all, _ := active.Load().orBytes.run(nil, first(text, 0), nil, nil, len(text), 0, 0)
	for text = text[done:]; len(text) >= 8; text = text[8:] {
		all |= binary.LittleEndian.Uint64(text)
	}
	for _, b := range text {
		all |= uint64(b)
	}
	return all&0x8080808080808080 == 0
}

// FlipCase copies text to dst, changing the case of the 26 letters from a on, which is 'a' or 'A'.
func FlipCase(dst, text []byte, a byte) {
	n := len(text)
	done, _, _ := active.Load().flipCase.run(first(dst, n), first(text, n), nil, nil, n, uint64(a), 0)
	for i := done; i < n; i++ {
		dst[i] = text[i] ^ byte((int(text[i]-a)-26)>>8)&0x20
	}
}
