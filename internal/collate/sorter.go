package collate

import (
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Sorter sorts rows by any keys, a word at a time. It holds the scratch of one goroutine.
//
// It radix-sorts by the top bits in which the first words differ, and then treats each group
// of rows that still tie in the same way: by lower bits, by the next word, or by the next key.
// So a common prefix costs one pass, and later words are read only for rows that need them.
// Words that come in long ascending runs, as those of a merge do, are merged instead.
type Sorter struct {
	Arena *batch.Arena

	keys         []*batch.Vector
	order        []Direction
	rows, places []int32
	words        []int64
	items, spare []uint64
	falls        []uint64
	counts       kernels.RadixCounts
}

// fewRows is the most that are sorted by insertion.
const fewRows = 24

// Sort returns the numbers of n rows of flat keys in sorted order, valid until the next call. It is stable.
func (s *Sorter) Sort(keys []*batch.Vector, order []Direction, n int) []int32 {
	s.keys, s.order = keys, order
	kernels.Count(batch.Scratch(s.Arena, &s.rows, n), 0)
	batch.Scratch(s.Arena, &s.words, n)
	s.byKey(0, n, 0)
	return s.rows
}

// Free gives the scratch back.
func (s *Sorter) Free() {
	batch.Free(s.Arena, &s.rows)
	batch.Free(s.Arena, &s.places)
	batch.Free(s.Arena, &s.falls)
	batch.Free(s.Arena, &s.words)
	batch.Free(s.Arena, &s.items)
	batch.Free(s.Arena, &s.spare)
}

// byKey sorts rows[from:to], which tie in the keys before this one.
// Every step uses only that range of the rows and words, so a caller's survives.
func (s *Sorter) byKey(from, to, key int) {
	if to-from < 2 || key == len(s.order) {
		return
	}
	v := s.keys[key]
	if v.Valid == nil {
		s.byPart(from, to, key, 0)
		return
	}
	rows, aside := s.rows[from:to], batch.View[int32](s.words[from:to])[:0]
	split, nullsFirst := 0, s.order[key].NullsFirst
	for _, row := range rows {
		if v.Valid.Has(int(row)) == nullsFirst {
			aside = append(aside, row)
		} else {
			rows[split] = row
			split++
		}
	}
	if copy(rows[split:], aside); nullsFirst {
		s.byKey(from, from+split, key+1)
		s.byPart(from+split, to, key, 0)
	} else {
		s.byPart(from, from+split, key, 0)
		s.byKey(from+split, to, key+1)
	}
}

// byPart sorts rows that are not NULL in a key, and tie in its earlier parts.
func (s *Sorter) byPart(from, to, key, part int) {
	if to-from < 2 {
		return
	}
	v, words := s.keys[key], s.words[from:to]
	for ; ; part++ {
		switch all := len(words) == len(s.rows); { // and so still in their first order
		case all && v.Kind.OneWord():
			copy(words, v.Word(0))
		case all && v.Kind == batch.Bytes:
			kernels.OrderWords(words, v.Data, v.Starts[:len(words)], v.Ends, part*kernels.StringWordBytes)
		default:
			wordsOf(words, v, s.rows[from:to], part)
		}
		if !goesOn(v, words[0], part) {
			break
		}
		if lo, hi := kernels.MinMax(words, nil); lo < hi {
			break
		}
	}
	flip := int64(0)
	if s.order[key].Descending {
		flip = -1
		for i := range words {
			words[i] = ^words[i]
		}
	}
	last := v.Kind.OneWord() && key+1 == len(s.order)
	if s.byWords(from, to, last); last {
		return
	}
	for start := from; start < to; {
		word, end := s.words[start], start+1
		for end < to && s.words[end] == word {
			end++
		}
		switch {
		case end-start == 1:
		case goesOn(v, word^flip, part) && !sameText(v, s.rows[start:end]):
			s.byPart(start, end, key, part+1)
		default:
			s.byKey(start, end, key+1)
		}
		start = end
	}
}

// sameText reports whether the rows are of text, and all equal, as those that tie in a word mostly are in a key that repeats.
func sameText(v *batch.Vector, rows []int32) bool {
	if v.Kind != batch.Bytes {
		return false
	}
	text := v.At(int(rows[0]))
	for _, row := range rows[1:] {
		if string(v.At(int(row))) != string(text) {
			return false
		}
	}
	return true
}

// byWords sorts a range of the words, and the rows with them. With onlyRows, it may leave the words as they are.
func (s *Sorter) byWords(from, to int, onlyRows bool) {
	words, rows := s.words[from:to], s.rows[from:to]
	if len(words) <= fewRows {
		insertionSort(words, rows)
		return
	}
	falls := kernels.Mask(batch.Scratch(s.Arena, &s.falls, kernels.MaskWords(len(words)-1)))
	kernels.Less(falls, words[1:], words[:len(words)-1])
	runs := falls.Count() + 1
	if runs == 1 {
		return
	}

	lo, hi := kernels.MinMax(words, nil)
	sort := s.radixSort
	if kernels.MergesBest(runs, len(words)) {
		sort = s.mergeRuns
	}
	places := rows // which are their own numbers, if they are all
	if len(rows) < len(s.rows) {
		places = batch.Scratch(s.Arena, &s.places, len(rows))
	}
	shift := sort(places, words, lo, bits.Len64(uint64(hi-lo)))
	if len(rows) < len(s.rows) {
		permute(rows, places, s.items)
	}
	if shift > 0 || !onlyRows {
		permute(words, places, s.items)
	}
	if shift == 0 {
		return
	}

	top := func(i int) uint64 { return uint64(words[i]-lo) >> shift }
	for i := 1; i < len(words); i++ {
		if words[i] >= words[i-1] {
			continue
		}
		start, end := i-1, i+1
		for start > 0 && top(start-1) == top(i) {
			start--
		}
		for end < len(words) && top(end) == top(i) {
			end++
		}
		s.byWords(from+start, from+end, onlyRows)
		i = end - 1
	}
}

// radixSort orders the places of some words, which differ from lo in so many bits. It returns how many low bits it has ignored.
func (s *Sorter) radixSort(places []int32, words []int64, lo int64, differing int) (shift int) {
	used := bits.Len(uint(len(words))) + 1 // a few more bits than the rows need leave few of them tied
	if used > kernels.RadixBits/2 {        // a second pass is needed anyway
		used += 3
	}
	used = min(used, differing, kernels.RadixBits)
	items, spare := batch.Scratch(s.Arena, &s.items, len(words)), batch.Scratch(s.Arena, &s.spare, len(words))
	kernels.MakeItems(items, words, lo, differing-used, 32, 0)
	kernels.ItemNumbers(places, kernels.RadixSort(items, spare, used, &s.counts), 32)
	return differing - used
}

// mergeRuns is like radixSort, for words that fall only where the sorter has marked it.
func (s *Sorter) mergeRuns(places []int32, words []int64, lo int64, differing int) (shift int) {
	n, numberBits := len(words), bits.Len(uint(len(words)))
	shift = max(differing+numberBits-kernels.ItemBits, 0)
	ends := append(kernels.Select(places, s.falls, n-1), int32(n-1))
	size := n + len(ends)*kernels.RunGap
	items, spare, start := batch.Scratch(s.Arena, &s.items, size), batch.Scratch(s.Arena, &s.spare, size), 0
	for run := range ends {
		ends[run]++
		kernels.MakeItems(items[start+run*kernels.RunGap:], words[start:ends[run]], lo, shift, numberBits, start)
		start = int(ends[run])
	}
	kernels.ItemNumbers(places, kernels.MergeRuns(items, spare, ends), numberBits)
	return shift
}

func permute[T int32 | int64](values []T, places []int32, scratch []uint64) {
	kernels.Gather(batch.View[T](scratch), values, places)
	copy(values, batch.View[T](scratch))
}

func insertionSort(words []int64, rows []int32) {
	rows = rows[:len(words)]
	for i := 1; i < len(words); i++ {
		word, row, j := words[i], rows[i], i
		for ; j > 0 && words[j-1] > word; j-- {
			words[j], rows[j] = words[j-1], rows[j-1]
		}
		words[j], rows[j] = word, row
	}
}
