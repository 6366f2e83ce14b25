package kernels

// maxDigit is the most bits that one pass of a radix sort takes: its counts then fit the first-level cache.
const maxDigit = 11

// RadixBits is the most bits that [RadixSort] sorts by.
const RadixBits = 2 * maxDigit

// RadixCounts is scratch for [RadixSort].
type RadixCounts [1 << maxDigit]uint32

// RadixSort sorts items stably by their bits from 32 up, of which only the given number may be set.
// It returns either items or spare, which must be as long.
func RadixSort(items, spare []uint64, bits int, counts *RadixCounts) []uint64 {
	if bits <= maxDigit {
		radixPass(spare, items, 32, bits, counts)
		return spare
	}
	radixPass(spare, items, 32, bits/2, counts)
	radixPass(items, spare, 32+bits/2, bits-bits/2, counts)
	return items
}

// radixPass reads four items before it stores, for the reason that the scatter kernels do.
func radixPass(dst, src []uint64, shift, bits int, next *RadixCounts) {
	mask, whole := uint64(1<<bits-1)&(1<<maxDigit-1), len(src)&^3
	clear(next[:mask+1])
	digit := func(item uint64) uint64 { return item >> (shift & 63) & mask }
	for i := 0; i < whole; i += 4 {
		four := src[i : i+4]
		a, b, c, d := digit(four[0]), digit(four[1]), digit(four[2]), digit(four[3])
		next[a]++
		next[b]++
		next[c]++
		next[d]++
	}
	for _, item := range src[whole:] {
		next[digit(item)]++
	}
	var start uint32
	for d, count := range next[:mask+1] {
		next[d], start = start, start+count
	}

	place := func(d uint64) uint32 {
		next[d]++
		return next[d] - 1
	}
	for i := 0; i < whole; i += 4 {
		four := src[i : i+4]
		p, q, r, s := four[0], four[1], four[2], four[3]
		a, b, c, d := place(digit(p)), place(digit(q)), place(digit(r)), place(digit(s))
		dst[a], dst[b], dst[c], dst[d] = p, q, r, s
	}
	for _, item := range src[whole:] {
		dst[place(digit(item))] = item
	}
}

// TextOrderWord encodes up to 7 bytes of data[from:to] so that words order as the text does.
// Its low byte is the number of bytes that are left, up to 8; at 8, the next 7 break a tie.
func TextOrderWord(data []byte, from, to int) int64 {
	left := min(max(to-from, 0), 8)
	kept := ^(^uint64(0) >> (8 * min(left, StringWordBytes) & 63))
	return int64((loadText(data, from, left)&kept | uint64(left)) ^ 1<<63)
}
