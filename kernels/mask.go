package kernels

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
)

// A Mask has one bit for each row, and zeros past the last one.
type Mask []uint64

// MaskWords returns the length of a mask over n rows.
func MaskWords(n int) int { return (n + 63) >> 6 }

// Has reports whether a row's bit is set.
func (m Mask) Has(row int) bool { return m[row>>6]>>(row&63)&1 != 0 }

// word returns the i'th word. A nil mask has all ones.
func (m Mask) word(i int) uint64 {
	if m == nil {
		return math.MaxUint64
	}
	return m[i]
}

// Set sets a row's bit.
func (m Mask) Set(row int) { m[row>>6] |= 1 << (row & 63) }

// Unset clears a row's bit.
func (m Mask) Unset(row int) { m[row>>6] &^= 1 << (row & 63) }

// Count returns the number of bits set.
func (m Mask) Count() int {
	count := 0
	for _, word := range m {
		count += bits.OnesCount64(word)
	}
	return count
}

// And clears the bits that other lacks. A nil other stands for every row.
func (m Mask) And(other Mask) {
	for i, word := range other {
		m[i] &= word
	}
}

// AndNot clears the bits that other has.
func (m Mask) AndNot(other Mask) {
	for i, word := range other {
		m[i] &^= word
	}
}

// Or sets the bits that other has.
func (m Mask) Or(other Mask) {
	for i, word := range other {
		m[i] |= word
	}
}

// Not inverts the bits of n rows.
func (m Mask) Not(n int) {
	for i := range MaskWords(n) {
		m[i] = ^m[i]
	}
	m.Trim(n)
}

// Fill sets the bits of n rows.
func (m Mask) Fill(n int) {
	clear(m[:MaskWords(n)])
	m.Not(n)
}

// Trim clears the bits past n rows in the word that holds the last one.
func (m Mask) Trim(n int) {
	if n&63 != 0 {
		m[n>>6] &= 1<<(n&63) - 1
	}
}

// Marked yields, in order, the rows whose bit is set. The loop may clear the bit of its row.
func (m Mask) Marked() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for ; word != 0; word &= word - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// Unmarked yields, in order, the rows below n whose bit is clear. A nil mask has none.
func (m Mask) Unmarked(n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range m {
			for word = ^word; word != 0; word &= word - 1 {
				if row := i<<6 + bits.TrailingZeros64(word); row >= n || !yield(row) {
					return
				}
			}
		}
	}
}

// Load fills m with n bits of an Arrow bitmap, starting at bit from.
func (m Mask) Load(bitmap []byte, from, n int) {
	bitmap = bitmap[from>>3 : (from+n+7)>>3 : len(bitmap)]
	shift := from & 7
	for i := range MaskWords(n) {
		rest := bitmap[8*i:]
		if len(rest) < 9 {
			var padded [9]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		m[i] = binary.LittleEndian.Uint64(rest)>>shift | uint64(rest[8])<<(64-shift)
	}
	m.Trim(n)
}

// Gather sets bit i of m to bit from+rows[i] of an Arrow bitmap.
func (m Mask) Gather(bitmap []byte, from int, rows []int32) {
	for i, block := range blocks(rows, m.lookUp(bitmap, from, rows)) {
		m[i] = gatherBits(bitmap, from, block)
	}
}

func gatherBits(bitmap []byte, from int, rows []int32) uint64 {
	var set marks
	for _, row := range unrolled(rows) {
		bit := from + int(row)
		set = set.and(uint64(*at(bitmap, bit>>3)) >> (bit & 7) & 1)
	}
	return set.word(len(rows))
}

// Append places the n bits of src after the first at bits of m. A nil src stands for all ones.
func (m Mask) Append(at int, src Mask, n int) {
	m.Trim(at)
	dst, shift := m[at>>6:MaskWords(at+n)], at&63
	var carry uint64
	if shift != 0 {
		carry = dst[0]
	}
	for i := range dst {
		word := ^uint64(0)
		if i < len(src) {
			word = src[i]
		}
		dst[i], carry = carry|word<<shift, word>>(64-shift)
	}
	m.Trim(at + n)
}
