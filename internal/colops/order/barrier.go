package order

import (
	"math"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// maxTracked is the largest N for which each partition's best are tracked.
const maxTracked = 4096

// newBarrier puts a stage before a TopN's that rejects rows by their keys, before anything is copied.
func (s *Sort) newBarrier(next colops.Stage) colops.Stage {
	arena := s.meter.Arena
	if s.cutOff != nil {
		marker := s.cutOff.newMarker(arena, len(s.Order), func(b *batch.Batch, keys []*batch.Vector) error {
			return b.Columns(keys, s.columns[:len(keys)])
		})
		return &barrier{next, marker}
	}
	if s.top.N > maxTracked || s.top.Per == len(s.Order) {
		return next
	}
	return &barrier{next, &partitionBests{
		Sort: s, arena: arena, n: int(s.top.N), cursor: hashtable.NewCursor(arena), keys: make([]*batch.Vector, s.top.Per+1),
	}}
}

type barrier struct {
	colops.Stage
	marker scanner.Marker
}

func (s *barrier) Push(b *batch.Batch) error {
	passed, err := s.marker.Mark(b)
	if err != nil {
		return err
	}
	if b.Keep(passed); b.Len == 0 {
		return nil
	}
	return s.Stage.Push(b)
}

func (s *barrier) Flush() error {
	if bests, ok := s.marker.(*partitionBests); ok {
		bests.clear()
	}
	return s.Stage.Flush()
}

// partitionBests keeps, for each partition that one worker has seen, the N best first words of
// the first key. A row whose word is worse than all of those cannot be among the best.
//
// That only saves work, so when its table is full it clears it and goes on. If it has
// rejected little, as when partitions have few rows each, it first lets rows pass for a while.
type partitionBests struct {
	*Sort
	arena *batch.Arena
	n     int
	loan  colops.Loan
	lent  int // bytes

	table   *hashtable.Table
	cursor  *hashtable.Cursor
	bests   []int64 // n for each partition, ascending
	cutOffs []int64 // the last of those, together so that they stay in the cache

	seen, tested, rejected, resting int // rows

	keys               []*batch.Vector
	ids, rows, offered []int32
	words, limit       []int64
	mask               []uint64
}

func (p *partitionBests) clear() {
	if p.table != nil {
		p.table.Free()
	}
	batch.Free(p.arena, &p.bests)
	batch.Free(p.arena, &p.cutOffs)
	p.table, p.tested, p.rejected, p.lent = nil, 0, 0, p.query.Borrow(&p.loan, 0)
}

// capacity returns the most partitions to track: what suits the cache, or more if there have been many rows.
func (p *partitionBests) capacity() int {
	const tableBytes = 128 // for each key, while the table grows
	each, own := 24*(p.n+1)+tableBytes, p.query.Allowance()/(4*p.query.Workers)
	useful := max(p.query.TableRows(128*p.query.BatchRows, 8), p.seen/32)
	if needed := 2 * min(p.table.Len(), useful) * each; needed > own+p.lent && p.resting <= 0 {
		p.lent = p.query.Borrow(&p.loan, needed+needed/2-own)
	}
	return min(useful, max(own/each, (own+p.lent)/(2*each))) // a batch may take it to twice as many
}

func (p *partitionBests) Mark(b *batch.Batch) (kernels.Mask, error) {
	passed := kernels.Mask(batch.Scratch(p.arena, &p.mask, kernels.MaskWords(b.Len)))
	if p.seen += b.Len; p.table != nil && p.table.Len() > p.capacity() {
		if 4*p.rejected < p.tested {
			p.resting = 8 * p.seen
		}
		p.clear()
	}
	if p.resting -= b.Len; p.resting > 0 {
		passed.Fill(b.Len)
		return passed, nil
	}
	if tracked, err := p.find(b); !tracked || err != nil {
		passed.Fill(b.Len)
		return passed, err
	}
	words := p.wordsOf(p.keys[p.top.Per].Flat())
	p.compare(passed, words, p.exact())
	candidates := kernels.Select(batch.Scratch(p.arena, &p.rows, b.Len), passed, b.Len)
	if len(candidates) > 0 && words[candidates[len(candidates)-1]] < words[candidates[0]] {
		slices.Reverse(candidates) // rows that keep getting better are met best first
	}
	if 8*len(p.bests) > kernels.CacheBytes {
		kernels.Gather(batch.Scratch(p.arena, &p.offered, len(candidates)), p.ids, candidates)
		kernels.Touch(p.bests, p.n, p.offered)
	}
	for _, row := range candidates {
		p.offer(int(p.ids[row]), words[row])
	}
	// Rows that others of the batch have pushed out need not pass.
	for _, row := range candidates {
		if words[row] > p.cutOffs[p.ids[row]] {
			passed.Unset(int(row))
		}
	}
	p.tested, p.rejected = p.tested+b.Len, p.rejected+b.Len-passed.Count()
	return passed, nil
}

// find sets the ids of the rows' partitions, and reports false if those are far too many to track.
func (p *partitionBests) find(b *batch.Batch) (bool, error) {
	if p.table == nil {
		p.table = hashtable.New(p.query.TableConfig(p.meter, p.top.Per))
	}
	if err := b.Columns(p.keys, p.columns[:len(p.keys)]); err != nil {
		return false, err
	}
	if err := p.cursor.Insert(p.table, batch.Scratch(p.arena, &p.ids, b.Len), p.keys[:p.top.Per]); err != nil {
		return false, err
	}
	known, all := len(p.cutOffs), p.table.Len()
	if all > 2*p.capacity() {
		return false, nil
	}
	if err := batch.Resize(p.arena, &p.cutOffs, all); err != nil {
		return false, err
	}
	if err := batch.Resize(p.arena, &p.bests, all*p.n); err != nil {
		return false, err
	}
	kernels.Fill(p.cutOffs[known:], math.MaxInt64)
	kernels.Fill(p.bests[known*p.n:], math.MaxInt64)
	return true, nil
}

// wordsOf returns words such that a row with a lower one is better. The greatest is left for "none yet".
func (p *partitionBests) wordsOf(key *batch.Vector) []int64 {
	words, d := batch.Scratch(p.arena, &p.words, key.Len), p.Order[p.top.Per]
	ascending := words
	switch kind := p.Kinds[p.top.Per]; {
	case kind == batch.Int128 && key.Kind == batch.Int128:
		for i, v := range key.Int128s() {
			var fits bool
			if words[i], fits = v.Int64(); !fits {
				words[i] = v.Hi>>63 ^ math.MaxInt64
			}
		}
	case kind == batch.Bytes:
		kernels.OrderWords(words, key.Data, key.Starts[:key.Len], key.Ends, 0)
	default:
		ascending = key.Word(0)
	}
	flip, null := int64(0), int64(math.MaxInt64-1)
	if d.Descending {
		flip = -1
	}
	if d.NullsFirst {
		null = math.MinInt64
	}
	for i, word := range ascending[:len(words)] {
		words[i] = min(word^flip, math.MaxInt64-1)
	}
	for row := range key.Valid.Unmarked(key.Len) {
		words[row] = null
	}
	return words
}

// exact reports whether a row whose word equals the cut-off ties with that row, and may go.
// The two extreme words stand for NULL too, and are seen to by compare.
func (p *partitionBests) exact() bool {
	return p.top.Func == RowNumber && len(p.Order) == p.top.Per+1 && p.Kinds[p.top.Per].OneWord()
}

// compare marks the rows that may be among their partition's best.
func (p *partitionBests) compare(passed kernels.Mask, words []int64, strictly bool) {
	limits := batch.Scratch(p.arena, &p.limit, len(words))
	kernels.Gather(limits, p.cutOffs, p.ids)
	if lo, hi := kernels.MinMax(words, nil); strictly && lo > math.MinInt64 && hi < math.MaxInt64-1 {
		kernels.Less(passed, words, limits)
		return
	}
	kernels.Less(passed, limits, words)
	passed.Not(len(words))
}

func (p *partitionBests) offer(id int, word int64) {
	if word >= p.cutOffs[id] {
		return
	}
	bests := p.bests[id*p.n:][:p.n]
	if p.n <= 8 && p.top.Func != DenseRank {
		for i, best := range bests { // without a branch
			bests[i], word = min(best, word), max(best, word)
		}
	} else if at, found := slices.BinarySearch(bests, word); !found || p.top.Func != DenseRank {
		copy(bests[at+1:], bests[at:])
		bests[at] = word
	}
	p.cutOffs[id] = bests[p.n-1]
}
