package aggregate

import (
	"errors"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// An item is a value that counts so many times.
type item struct {
	word   int64
	weight uint64
	whole  address
}

func (it item) value(s Column) value {
	if it.whole == 0 {
		return value{word: it.word}
	}
	return value{it.word, s.all.heap.text(it.whole)}
}

// A place is where a rank is among items: at a word, with so much weight of that word before it, and so much in all.
type place struct {
	word         int64
	within, ties uint64
}

// quickselect finds a rank, counting from 0, that is below the items' total weight. It overwrites them.
func quickselect(items []item, rank uint64) place {
	for {
		pivot := items[rand.Uint32()%uint32(len(items))].word
		var below, ties uint64
		for i := range items {
			below += items[i].weight & -uint64(oneIf(items[i].word < pivot))
			ties += items[i].weight & -uint64(oneIf(items[i].word == pivot))
		}
		var flip int64
		if rank >= below+ties {
			rank, flip = rank-below-ties, -1
		} else if rank >= below {
			return place{pivot, rank - below, ties}
		}
		items = keepBelow(items, pivot, flip)
	}
}

// keepBelow keeps the items whose word^flip is below pivot^flip. It marks 64 before it moves any, as contenders does.
func keepBelow(items []item, pivot, flip int64) []item {
	n := 0
	for from := 0; from < len(items); from += 64 {
		var passed uint64
		for i := min(from+64, len(items)) - 1; i >= from; i-- {
			passed = passed<<1 | uint64(oneIf(items[i].word^flip < pivot^flip))
		}
		for ; passed != 0; passed &= passed - 1 {
			items[n] = items[from+bits.TrailingZeros64(passed)]
			n++
		}
	}
	return items[:n]
}

// A ranker finds ranks in bags, which it only reads. Its scratch is small, unless many wholes share a word.
type ranker struct {
	bag
	s             Column
	items, copied []item
	buckets       []uint64

	state  []uint64 // of the group that is open
	values int
	weight uint64

	visited int   // chunks
	stopped error // of the query; what is found from then on means nothing
}

const (
	// gathered is the most values that are copied to select among them. More are narrowed down in place.
	gathered   = 2048
	bucketBits = 11
)

func (r *ranker) free() {
	batch.Free(r.s.all.arena, &r.items)
	batch.Free(r.s.all.arena, &r.copied)
	batch.Free(r.s.all.arena, &r.buckets)
}

// eachChunk yields the chunks of the group that is open, until the query stops.
func (r *ranker) eachChunk(yield func([]uint64, *uint64) bool) {
	const lookEvery = 256
	for words, weight := range r.chunks(r.s, r.state) {
		if r.visited++; r.visited%lookEvery == 0 {
			r.stopped = r.s.all.arena.Stopped()
		}
		if r.stopped != nil || !yield(words, weight) {
			return
		}
	}
}

// open turns to a group, and counts its values.
func (r *ranker) open(id int32) error {
	r.state, r.values, r.weight = r.s.Of(id), 0, 0
	for words, weight := range r.eachChunk {
		n, rows := len(words)/r.stride(), *weight
		if err := repeatRows(&rows, int64(n)); err != nil || r.weight+rows > math.MaxInt64 {
			return ErrTooManyRows
		}
		r.values, r.weight = r.values+n, r.weight+rows
	}
	return r.stopped
}

// find returns the place of a rank that is below the group's weight.
func (r *ranker) find(rank uint64) place {
	lo, span, weight := int64(math.MinInt64), uint64(math.MaxUint64), r.weight
	if r.values > gathered {
		for lo, span = r.bounds(); span > 0 && weight > gathered; {
			lo, span, weight, rank = r.narrow(lo, span, rank)
		}
		if span == 0 {
			return place{lo, rank, weight}
		}
	}
	items := r.gather(batch.Scratch(r.s.all.arena, &r.items, min(r.values, gathered)), lo, span)
	if r.stopped != nil {
		return place{}
	}
	return quickselect(items, rank)
}

// bounds returns the least word, and how far above it the greatest is.
func (r *ranker) bounds() (lo int64, span uint64) {
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for words := range r.eachChunk {
		if r.wholes() == 0 {
			least, greatest := kernels.MinMax(batch.View[int64](words), nil)
			lo, hi = min(lo, least), max(hi, greatest)
			continue
		}
		for i := 0; i < len(words); i += 2 {
			lo, hi = min(lo, int64(words[i])), max(hi, int64(words[i]))
		}
	}
	return lo, uint64(hi - lo)
}

// narrow cuts a range of words into buckets, and returns the one that has a rank, its weight, and the rank within it.
func (r *ranker) narrow(lo int64, span, rank uint64) (_ int64, _, weight, _ uint64) {
	buckets, shift := batch.Scratch(r.s.all.arena, &r.buckets, 1<<bucketBits), max(bits.Len64(span)-bucketBits, 0)
	clear(buckets)
	for words, weight := range r.eachChunk {
		tally(buckets, words, r.stride(), *weight, uint64(lo), span, shift)
	}
	if r.stopped != nil {
		return 0, 0, 0, 0
	}
	i := 0
	for ; rank >= buckets[i]; i++ {
		rank -= buckets[i]
	}
	skipped := uint64(i) << shift
	return lo + int64(skipped), min(1<<shift-1, span-skipped), buckets[i], rank
}

func tally(buckets, words []uint64, stride int, weight, lo, span uint64, shift int) {
	for i := 0; i < len(words); i += stride {
		if offset := words[i] - lo; offset <= span {
			buckets[offset>>(shift&63)] += weight
		}
	}
}

// gather returns the values in a range of words, in dst.
func (r *ranker) gather(dst []item, lo int64, span uint64) []item {
	n, stride := 0, r.stride()
	for words, weight := range r.eachChunk {
		for i := 0; i < len(words); i += stride {
			if words[i]-uint64(lo) <= span {
				dst[n] = item{int64(words[i]), *weight, words[i+stride-1]}
				n++
			}
		}
	}
	return dst[:n]
}

// after returns the word of the rank that follows a place. There must be one, and the domain has no wholes.
func (r *ranker) after(p place) int64 {
	if p.within+1 < p.ties {
		return p.word
	}
	gap := uint64(math.MaxUint64)
	for words := range r.eachChunk {
		for _, word := range words {
			gap = min(gap, word-uint64(p.word)-1) // lesser words wrap around to above the greater ones
		}
	}
	return p.word + int64(gap) + 1
}

// valueOf returns the value at a place, telling the wholes of its word apart by their further words.
func (r *ranker) valueOf(p place) (item, error) {
	if !r.continues(p.word) {
		return item{word: p.word}, nil
	}
	h, arena, most := &r.s.all.heap, r.s.all.arena, int(min(uint64(r.values), p.ties))
	r.items, r.copied = r.items[:0], r.copied[:0]
	if err := errors.Join(batch.Resize(arena, &r.items, most), batch.Resize(arena, &r.copied, most)); err != nil {
		return item{}, err
	}
	word, items := p.word, r.gather(r.items, p.word, 0)
	if r.stopped != nil {
		return item{}, r.stopped
	}
	for depth, continues := 1, true; continues && len(items) > 1; depth++ {
		for i := range items {
			items[i].word, _ = r.further(h.text(items[i].whole), depth)
		}
		p = quickselect(append(r.copied[:0], items...), p.within)
		items = slices.DeleteFunc(items, func(it item) bool { return it.word != p.word })
		_, continues = r.further(h.text(items[0].whole), depth)
	}
	return item{word: word, whole: items[0].whole}, nil
}
