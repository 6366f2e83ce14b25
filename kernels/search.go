package kernels

import (
	"bytes"
	"math/bits"
)

// nearBytes is how much text can be searched in the time that it takes to start on one more string.
const nearBytes = 256

// Find marks in dst the strings, among those that rows marks, that contain a needle which is not empty.
// For each it sets after to the offset past the first occurrence. after may be t.Starts.
//
// Strings that lie near each other and in order are searched as one, and the hits then assigned to rows.
func (t *Texts) Find(dst, rows Mask, after []uint32, needle []byte) {
	clear(dst)
	s := search{data: t.Data, needle: needle, simd: active.Load().search, marks: &t.marks}
	from, to, ordered := t.Span()
	if !ordered || (to-from)/nearBytes >= rows.Count() {
		for row := range rows.Marked() {
			if end := s.next(int(t.Starts[row]), int(t.Ends[row])); end >= 0 {
				dst.Set(row)
				after[row] = uint32(end)
			}
		}
		return
	}
	for row, ends := 0, t.Ends; row < len(ends); {
		ahead := rows[row>>6] >> (row & 63)
		if ahead == 0 {
			row = row&^63 + 64
			continue
		}
		row += bits.TrailingZeros64(ahead)
		end := s.next(int(t.Starts[row]), to)
		if end < 0 {
			return
		}
		if row = firstAtLeast(ends, row, uint32(end)); int(t.Starts[row]) > end-len(needle) {
			continue // it starts before the row does
		}
		if rows.Has(row) {
			dst.Set(row)
			after[row] = uint32(end)
		}
		row++
	}
}

// firstAtLeast returns the first index, from the given one on, at which ascending values reach a bound. There must be one.
func firstAtLeast(values []uint32, i int, bound uint32) int {
	for i+16 <= len(values) && values[i+15] < bound {
		i += 16
	}
	if i+16 <= len(values) {
		for step := 8; step > 0; step >>= 1 { // without a branch
			i += step & int((int64(values[i+step-1])-int64(bound))>>63)
		}
	}
	for values[i] < bound {
		i++
	}
	return i
}

// A search finds a needle at the places where four of its bytes agree, up to 4,096 places at a time.
type search struct {
	data, needle []byte
	simd         routine

	// The places that were tried last, those of them that agree, and the words of marks that have any.
	start, places int
	marks         *[64]uint64
	filled        uint64
}

// try marks those of n places, a multiple of 64, that agree.
func (s *search) try(from, n int) {
	x, y := 2*len(s.needle)/3, len(s.needle)-1
	s.start, s.places, s.filled = from, n, 0
	if s.simd != nil {
		filled, _ := s.simd(first(s.marks[:], 1), &s.data[from], &s.needle[0], nil, n, uint64(x), uint64(y))
		s.filled = filled >> (64 - n/64)
		return
	}
	clear(s.marks[:n/64])
	s.agree(s.data[from:][:n+y], x, y)
}

// agree marks the places in text that have the needle's first byte, and those at x/2, x and y.
func (s *search) agree(text []byte, x, y int) {
	everywhere := func(i int) uint64 { return uint64(s.needle[i]) * everyByte }
	second, third, fourth := text[x/2:], text[x:], text[y:]
	a, b, c, d := everywhere(0), everywhere(x/2), everywhere(x), everywhere(y)
	for i := 0; i < len(fourth); i += 8 {
		differs := (wordAt(text, i) ^ a) | (wordAt(second, i) ^ b) | (wordAt(third, i) ^ c) | (wordAt(fourth, i) ^ d)
		if (differs-everyByte)&^differs&topBits != 0 { // some byte is 0
			zeros := topBits &^ (differs&^topBits + (topBits - everyByte) | differs)
			s.marks[i>>6&63] |= zeros * 0x0002040810204081 >> 56 << (i & 63) // the product has the eight top bits side by side
			s.filled |= 1 << (i >> 6 & 63)
		}
	}
}

// next returns the offset past the first occurrence within data[from:to], or -1.
func (s *search) next(from, to int) int {
	size := len(s.needle)
	// Text that agrees often but in vain is left to bytes.Index, which takes linear time.
	for start, wasted := from, 0; from+size <= to && wasted <= 4*(from-start+size); {
		if uint(from-s.start) >= uint(s.places) {
			n := min(to-size-from+64, len(s.data)-size+1-from, 64*len(s.marks)) &^ 63
			if n == 0 {
				break
			}
			s.try(from, n)
		}
		at := uint(from - s.start)
		word, marks := at>>6, s.marks[at>>6&63]>>(at&63)<<(at&63)
		if marks == 0 {
			word += 1 + uint(bits.TrailingZeros64(s.filled>>word>>1))
			if int(word)*64 >= s.places {
				from = s.start + s.places
				continue
			}
			marks = s.marks[word&63]
		}
		from = s.start + int(word)*64 + bits.TrailingZeros64(marks)
		if end := from + size; end <= to && (size <= 4 || string(s.data[from:end]) == string(s.needle)) {
			return end
		}
		from, wasted = from+1, wasted+size
	}
	if from+size <= to {
		if at := bytes.Index(s.data[from:to], s.needle); at >= 0 {
			return from + at + size
		}
	}
	return -1
}
