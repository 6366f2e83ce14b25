package kernels

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
)

// Texts are the strings Data[Starts[i]:Ends[i]]. The methods named Keep clear the bits of the rows that fail their test.
type Texts struct {
	Data         []byte // the generator has the offsets of these three
	Starts, Ends []uint32

	// What routines read and write, which as local variables would move to the heap.
	probe [3]int64
	marks [64]uint64
	words [blockRows]int64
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
		mask[i] &= hasLength(block, t.Ends[i<<6:], low, ^uint64(span))
	}
}

func hasLength(starts, ends []uint32, low uint32, excess uint64) uint64 {
	var outside marks
	for i, start := range unrolled(starts) {
		outside = outside.andCarry(uint64(*at(ends, i)-start-low), excess)
	}
	return (^outside).word(len(starts))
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
		mask[i] = hasWord(mask[i], padded(t.Data, new([8]byte)), offsets[i<<6:], skip, word, care)
	}
}

// hasWord returns those rows of a block that have, at their offset plus skip, the bits care of a word.
func hasWord(rows uint64, data []byte, offsets []uint32, skip int, word, care uint64) (passed uint64) {
	for ; rows != 0; rows &= rows - 1 {
		found := textAt(data, int(*at(offsets, bits.TrailingZeros64(rows)))+skip)
		passed |= when((found^word)&care == 0, rows&-rows, 0)
	}
	return passed
}

// Advance sets dst to the offset that is so many bytes into each string, or else to its end.
func (t *Texts) Advance(dst []uint32, size int64) {
	n, most := len(t.Starts), uint32(min(size, math.MaxUint32))
	done, _, _ := active.Load().advance.run(first(dst, n), first(t.Starts, n), first(t.Ends, n), nil, n, uint64(most), 0)
	dst, ends := dst[done:], t.Ends[done:]
	for i, start := range unrolled(t.Starts[done:]) {
		*at(dst, i) = start + min(*at(ends, i)-start, most)
	}
}

// Span returns the part of Data that holds all of one or more strings, if they lie in order and do not overlap.
func (t *Texts) Span() (from, to int, ordered bool) {
	n := len(t.Starts) - 1
	done, overlaps, _ := active.Load().overlaps.run(nil, first(t.Starts[1:], n), first(t.Ends, n), nil, n, 0, 0)
	ends := t.Ends[done:]
	for i, start := range unrolled(t.Starts[1+done:]) {
		overlaps |= (uint64(start) - uint64(*at(ends, i))) >> 63
	}
	return int(t.Starts[0]), int(t.Ends[n]), overlaps == 0
}

// everyByte times a byte is a word of eight such bytes.
const (
	everyByte = 0x0101010101010101
	topBits   = 0x80 * everyByte
)

// IsASCII reports whether no byte has its top bit set.
func IsASCII(text []byte) bool {
	done, all, _ := active.Load().orBytes.run(nil, first(text, 0), nil, nil, len(text), 0, 0)
	for ; done+32 <= len(text); done += 32 {
		all |= wordAt(text, done) | wordAt(text, done+8) | wordAt(text, done+16) | wordAt(text, done+24)
	}
	for _, b := range unrolled(text[done:]) {
		all |= uint64(b)
	}
	return all&topBits == 0
}

// FlipCase copies text to dst, changing the case of the 26 letters from a on, which is 'a' or 'A'.
func FlipCase(dst, text []byte, a byte) {
	n := len(text)
	done, _, _ := active.Load().flipCase.run(first(dst, n), first(text, n), nil, nil, n, uint64(a), 0)
	// A byte below 128 reaches its top bit when the first is added if it is at least a, and with the second if it is past z.
	fromA, pastZ := uint64(128-a)*everyByte, uint64(128-26-a)*everyByte
	flip := func(word uint64) uint64 {
		low := word &^ topBits
		return word ^ (low+fromA)&^(low+pastZ)&^word&topBits>>2
	}
	for ; done+8 <= n; done += 8 {
		binary.LittleEndian.PutUint64(dst[done:done+8], flip(wordAt(text, done)))
	}
	for ; done < n; done++ {
		dst[done] = byte(flip(uint64(text[done])))
	}
}
