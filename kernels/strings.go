package kernels

import (
	"bytes"
	"math"
	"math/bits"
)

// StringWordBytes is how many bytes of a string one word holds.
const StringWordBytes = 7

// textWords runs a routine that encodes strings, and returns how many rows are done.
func textWords(f routine, dst []int64, data []byte, starts, ends []uint32, skip int) int {
	n, last := len(starts), min(int64(len(data))-8, math.MaxUint32)
	if last < 0 {
		f = nil
	}
	done, _, _ := f.run(first(dst, n), first(starts, n), first(ends, n), first(data, 0), n, min(uint64(skip), math.MaxUint32), uint64(last))
	return done
}

// loadText returns 8 bytes of data as a big-endian number, of which at least the first so many are right.
func loadText(data []byte, from, bytes int) (word uint64) {
	if from <= len(data)-8 {
		return bits.ReverseBytes64(wordAt(data, from))
	}
	for i := range min(bytes, 8) {
		word |= uint64(data[from+i]) << (56 - 8*i)
	}
	return word
}

// textAt is like loadText, for data of at least 8 bytes. It is small enough to be inlined.
func textAt(data []byte, from int) uint64 {
	if over := from - (len(data) - 8); over > 0 {
		return bits.ReverseBytes64(wordAt(data, from-over)) << (8 * over & 63)
	}
	return bits.ReverseBytes64(wordAt(data, from))
}

// padded returns data, or a copy in spare if it is too short for textAt.
func padded(data []byte, spare *[8]byte) []byte {
	if len(data) >= len(spare) {
		return data
	}
	copy(spare[:], data)
	return spare[:]
}

// StringWords encodes, for each string data[starts[i]:ends[i]], up to 7 bytes after the first skip.
// The bytes are a big-endian number below a marker, which is 1 if they end the string and 2 if not.
// A string with no bytes there gives 0. Similar strings so get words in a narrow range.
func StringWords(dst []int64, data []byte, starts, ends []uint32, skip int) {
	done := textWords(active.Load().stringWords, dst, data, starts, ends, skip)
	stringWords(dst[done:], padded(data, new([8]byte)), starts[done:], ends[done:], skip)
}

func stringWords(dst []int64, data []byte, starts, ends []uint32, skip int) {
	for i, start := range starts {
		from := int(start) + skip
		left := int(*at(ends, i)) - from
		text := textAt(data, from) >> 8
		word := when(left > 0, (1<<56|text)>>((56-8*left)&63), 0)
		*at(dst, i) = int64(when(left > StringWordBytes, 2<<56|text, word))
	}
}

// OrderWords is like [StringWords], with the encoding of [TextOrderWord].
func OrderWords(dst []int64, data []byte, starts, ends []uint32, skip int) {
	for i := textWords(active.Load().orderWords, dst, data, starts, ends, skip); i < len(starts); i++ {
		dst[i] = TextOrderWord(data, int(starts[i])+skip, int(ends[i]))
	}
}

// Less marks the strings that are below text, or if orEqual is set, not above it.
// It takes a word of all the rows of a block at a time, until few are tied.
func (t *Texts) Less(dst Mask, text []byte, orEqual bool) {
	const few = blockRows / 8
	for i, starts := range blocks(t.Starts, 0) {
		words, found := t.words[:len(starts)], Mask(t.marks[:1])
		below, tied, skip := uint64(0), ^uint64(0)>>(blockRows-len(starts)), 0
		for ; skip <= 4*StringWordBytes && (skip == 0 || skip < len(text) && bits.OnesCount64(tied) > few); skip += StringWordBytes {
			bound := TextOrderWord(text, skip, len(text))
			OrderWords(words, t.Data, starts, t.Ends[i<<6:], skip)
			InRange(found, words, bound, math.MaxInt64, nil)
			below |= tied &^ found[0]
			InRange(found, words, bound, bound, nil)
			tied &= found[0]
		}
		if skip >= len(text) { // those that are tied are equal
			dst[i] = below | when(orEqual, tied, 0)
			continue
		}
		for ; tied != 0; tied &= tied - 1 {
			order := bytes.Compare(t.At(i<<6+bits.TrailingZeros64(tied)), text)
			below |= when(order < 0 || order == 0 && orEqual, tied&-tied, 0)
		}
		dst[i] = below
	}
}

// Same marks the rows in which another list has the same string.
func (t *Texts) Same(dst Mask, other *Texts) {
	n, simd := len(t.Starts), active.Load().sameText
	marked, _, _ := first(dst, MaskWords(n)), first(t.Ends, n), first(other.Ends, n)
	for row, others := 0, other.Starts[:n:len(other.Starts)]; row < n; row += blockRows {
		if simd != nil && row < n&^63 {
			done, _ := simd(marked, lend(t), lend(other), nil, n&^63, uint64(row), 0)
			if row = int(done) &^ 63; row == n {
				return
			}
		}
		dst[row>>6] = sameText(t.Data, other.Data, t.Starts[row:min(row+blockRows, n)], t.Ends[row:], others[row:], other.Ends[row:])
	}
}

func sameText(data, otherData []byte, starts, ends, otherStarts, otherEnds []uint32) uint64 {
	const short = 64 // bytes; a longer one repays a call
	var same marks
	for i, start := range starts {
		a, b := data[start:*at(ends, i)], otherData[*at(otherStarts, i):*at(otherEnds, i)]
		if len(a) != len(b) || len(a) < 8 || len(a) > short {
			same = same.andIf(string(a) == string(b))
			continue
		}
		last := len(a) - 8
		differs := wordAt(a, last) ^ wordAt(b, last)
		for j := 0; j < last; j += 8 {
			differs |= wordAt(a, j) ^ wordAt(b, j)
		}
		same = same.andIf(differs == 0)
	}
	return same.word(len(starts))
}

// SplitViews takes apart n values of Arrow's view types. It sets parts to their n lengths and then their n buffers.
// For a value that is inline, only the length, which is also end-start, means anything.
func SplitViews(parts []int32, starts, ends []uint32, views []Int128) {
	n := len(views)
	done, _, _ := active.Load().splitViews.run(first(parts, 2*n), first(views, n), first(starts, n), first(ends, n), n, uint64(4*n), 0)
	for i := done; i < n; i++ {
		v := views[i]
		start := uint32(v.Hi>>32) & math.MaxInt32
		*at(parts, i), *at(parts, n+i), *at(starts, i), *at(ends, i) = int32(v.Lo), int32(v.Hi), start, start+uint32(v.Lo)
	}
}
