package aggregate

import (
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindApproxCount(c *Call, _ string) error {
	if t := c.Args[0].Type; batch.IsOpaque(t) {
		return fmt.Errorf("values of the type %s cannot be compared", t)
	}
	state := hyperLogLog{sparse: sparse[uint32]{math.MaxUint32}}
	c.Type, c.State = arrow.PrimitiveTypes.Int64, state
	c.Finish = func(out *batch.Vector, s Column, from, n int) error {
		for i, counts := 0, batch.Make[int64](out, batch.Int64, n); i < n; i++ {
			state := s.Of(int32(from + i))
			if counts[i] = int64(entriesOf(state)); state[1] == dense {
				counts[i] = estimate(registersOf(s.all, state))
			}
		}
		return nil
	}
	return nil
}

// hyperLogLog is a sparse table of marks, which are as good as exact, and once those are too many
// the greatest rank for each register. Either depends only on the set of values.
//
// A mark is the top 26 bits of a value's hash, which start with its register, and then 6 bits for its
// rank: one more than the zeros that follow the register in the hash.
type hyperLogLog struct {
	sparse[uint32]
	scattered
	idempotent
}

const (
	registerBits = 12
	registers    = 1 << registerBits
	rankMask     = 63
	highestRank  = 64 - registerBits + 1
	mostMarks    = 384
	dense        = mostMarks + 1 // in place of the table's sizes

	// markSeed, like the hash itself, is part of the stored form.
	markSeed = 0x5851f42d4c957f2d
)

func registersOf(s *States, state []uint64) []byte {
	return batch.View[byte](s.heap.at(state[0]))[:registers]
}

func raise(ranks []byte, mark uint32) {
	if rank, kept := byte(mark&rankMask), &ranks[mark>>(32-registerBits)]; rank > *kept {
		*kept = rank
	}
}

func (a hyperLogLog) add(s *States, state []uint64, mark uint32) error {
	if state[1] == dense {
		raise(registersOf(s, state), mark)
		return nil
	}
	if err := a.reserve(s, state, min(entriesOf(state)+1, mostMarks)); err != nil {
		return err
	}
	entry := a.find(a.slots(&s.heap, state), mark)
	state[1] += uint64(oneIf(*entry == 0))
	if *entry = mark; entriesOf(state) > mostMarks {
		return a.makeDense(s, state)
	}
	return nil
}

func (a hyperLogLog) makeDense(s *States, state []uint64) error {
	at, err := s.alloc(registers / 8)
	if err != nil {
		return err
	}
	marks := a.slots(&s.heap, state)
	state[0], state[1] = at, dense
	ranks := registersOf(s, state)
	clear(ranks)
	for _, mark := range marks {
		raise(ranks, mark)
	}
	return nil
}

// unite raises a state's registers to the given ranks.
func (a hyperLogLog) unite(s *States, state []uint64, ranks []byte) error {
	if state[1] != dense {
		if err := a.makeDense(s, state); err != nil {
			return err
		}
	}
	kept := registersOf(s, state)
	for i, rank := range ranks {
		kept[i] = max(kept[i], rank)
	}
	return nil
}

func markOf(hash uint64) uint32 {
	return uint32(hash>>32)&^rankMask | uint32(bits.LeadingZeros64(hash<<registerBits|1<<(registerBits-1))+1)
}

// raises reports whether a hash may raise its register, without the cost of counting its zeros.
func raises(ranks []byte, hash uint64) bool {
	return hash<<registerBits <= math.MaxUint64>>(ranks[hash>>(64-registerBits)]&rankMask)
}

// mayChange marks those of up to 64 rows that count, unless they leave their registers as they are.
func mayChange(s Column, ids []int32, hashes []uint64) (marks uint64) {
	hashes = hashes[:len(ids)]
	for i := len(ids) - 1; i >= 0; i-- {
		changes := ids[i] != Skip
		if at := (int(ids[i]) + 1) * s.Stride; s.Words[at+1] == dense {
			changes = raises(batch.View[byte](s.all.heap.at(s.Words[at])), hashes[i])
		}
		marks = marks<<1 | uint64(oneIf(changes))
	}
	return marks
}

func (a hyperLogLog) Add(s Column, ids []int32, args []*batch.Vector) error {
	arena, work, n := s.all.arena, s.all.work, len(ids)
	hashes := batch.View[uint64](batch.Scratch(arena, &work.words, n))
	batch.Hash(hashes, args, markSeed)
	if state := s.Of(commonID(ids)); state[1] == dense {
		ranks := registersOf(s.all, state)
		for _, hash := range hashes {
			if raises(ranks, hash) {
				raise(ranks, markOf(hash))
			}
		}
		return nil
	}
	changing := batch.Scratch(arena, &work.mask, kernels.MaskWords(n))
	for i := range changing {
		changing[i] = mayChange(s, ids[64*i:min(64*i+64, n)], hashes[64*i:])
	}
	marks := kernels.Select(batch.Scratch(arena, &work.rows, n), changing, n)
	for i, row := range marks {
		marks[i] = int32(markOf(hashes[row]))
	}
	ids = kernels.Compress(batch.Scratch(arena, &work.targets, n), ids, changing, nil)
	a.touch(s, ids, marks)
	for i, id := range ids {
		if err := a.add(s.all, s.Of(id), uint32(marks[i])); err != nil {
			return err
		}
	}
	return nil
}

func (a hyperLogLog) Merge(dst Column, ids []int32, src Column, from []int32) (err error) {
	for i := 0; i < len(ids) && err == nil; i++ {
		state, other := dst.Of(ids[i]), src.Of(from[i])
		if other[1] == dense {
			err = a.unite(dst.all, state, registersOf(src.all, other))
		} else if state[1] != dense {
			err = a.reserve(dst.all, state, entriesOf(other))
		}
		for _, mark := range a.slots(&src.all.heap, other) {
			if mark != 0 && err == nil {
				err = a.add(dst.all, state, mark)
			}
		}
	}
	return err
}

func (a hyperLogLog) write(w *writer, s Column, state []uint64) {
	if w.number(uint64(entriesOf(state))); state[1] == dense {
		w.bytes(registersOf(s.all, state))
	}
	for _, mark := range a.slots(&s.all.heap, state) {
		if mark != 0 {
			w.number(uint64(mark))
		}
	}
}

func (a hyperLogLog) read(s Column, r *reader) error {
	return r.each(func(id int32) (err error) {
		n := r.number(0, dense)
		if n == dense {
			ranks := r.bytes(registers)
			r.require(ranks != nil && slices.Max(ranks) <= highestRank)
			return a.unite(s.all, s.Of(id), ranks)
		}
		for ; n > 0 && err == nil; n-- {
			mark := uint32(r.number(1, math.MaxUint32))
			if r.require(mark&rankMask-1 < highestRank) {
				err = a.add(s.all, s.Of(id), mark)
			}
		}
		return err
	})
}

// estimate is Ertl's improved estimator, which needs no correction of bias for small counts.
// Each product is rounded by itself, so that all machines agree.
func estimate(ranks []byte) int64 {
	var counts [rankMask + 1]int32
	for _, rank := range ranks {
		counts[rank&rankMask]++
	}
	sum := 0.0
	for rank := highestRank; rank > 0; rank-- {
		sum = float64((sum + float64(counts[rank])) / 2)
	}
	empty := float64(counts[0])
	sum += empty
	for share, weight := empty/registers, float64(registers); share > 0 && weight < 0x1p64; weight *= 2 {
		share = float64(share * share)
		sum += float64(share * weight)
	}
	return int64(min(math.Round(registers*registers/(2*math.Ln2)/sum), 0x1p62))
}
