package kernels

// ItemBits is the most bits in an item that is merged. AVX2 has no minimum of such integers, and takes them for floats.
const ItemBits = 62

// RunGap is the room that [MergeRuns] needs after each run.
const RunGap = 32

// MakeItems sets dst[i] to (words[i]-base)>>shift, above so many bits that hold the number from+i.
func MakeItems(dst []uint64, words []int64, base int64, shift, bits, from int) {
	n := len(words)
	done, _, _ := active.Load().makeItems.run(first(dst, n), first(words, n), nil, nil, n, uint64(base), uint64(shift|bits<<8)|uint64(from)<<16)
	dst, words, from = dst[done:n], words[done:], from+done
	for i, word := range words[:len(dst)] {
		dst[i] = uint64(word-base)>>(shift&63)<<(bits&63) | uint64(from+i)
	}
}

// ItemNumbers sets dst to so many low bits of the items, at most 32.
func ItemNumbers(dst []int32, items []uint64, bits int) {
	n, mask := len(items), uint64(1)<<bits-1
	done, _, _ := active.Load().itemNumbers.run(first(dst, n), first(items, n), nil, nil, n, mask, 0)
	dst, items = dst[done:n], items[done:]
	for i, item := range items[:len(dst)] {
		dst[i] = int32(item & mask)
	}
}

// MergesBest reports whether [MergeRuns] sorts n items in so many runs sooner than [RadixSort] does.
func MergesBest(runs, n int) bool {
	most := 4
	if active.Load().merge != nil {
		most = 512
	}
	return runs <= min(most, n/(2*RunGap))
}

// MergeRuns merges ascending runs of items, which lie [RunGap] apart. ends counts the items up to the end
// of each run, and is overwritten. It returns the start of either items or spare, which must be as long.
func MergeRuns(items, spare []uint64, ends []int32) []uint64 {
	start := func(run int) int {
		if run == 0 {
			return 0
		}
		return int(ends[run-1]) + run*RunGap
	}
	for ; len(ends) > 1; ends, items, spare = ends[:(len(ends)+1)/2], spare, items {
		for run, at := 0, 0; run < len(ends); run += 2 {
			a, b, end := start(run), start(run+1), start(min(run+2, len(ends)))
			if b == end {
				copy(spare[at:], items[a:b])
			} else {
				merge(spare[at:], items[a:b], items[b:end])
			}
			at = end - (min(run+2, len(ends))-run/2-1)*RunGap
		}
		for run := 0; run < len(ends); run += 2 {
			ends[run/2] = ends[min(run+1, len(ends)-1)]
		}
	}
	return items[:ends[0]]
}

// merge takes runs with their gaps. It fills those with items above all others, and so never looks for an end.
func merge(dst, a, b []uint64) {
	for i := 1; i <= RunGap; i++ {
		a[len(a)-i], b[len(b)-i] = 1<<ItemBits, 1<<ItemBits
	}
	n := len(a) + len(b) - 2*RunGap
	if f := active.Load().merge; f != nil {
		f(first(dst, n+RunGap), first(a, 0), first(b, 0), nil, n, 0, 0)
		return
	}
	i := 0
	for at := range dst[:n] {
		x, y := a[i], b[at-i]
		dst[at], i = min(x, y), i+int((x-y)>>63)
	}
}
