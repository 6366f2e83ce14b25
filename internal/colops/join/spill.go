package join

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/kernels"
)

// This file divides a join whose build side does not fit.
//
//	build ─▶ partitions 0 to k ─▶ table ─┐
//	      └▶ the others ─▶ tapes ──┐     ├─▶ rows
//	probe ─▶ partitions 0 to k ────│─────┘
//	      └▶ the others ─▶ tapes ──┴─▶ a join for each pair of tapes, which may spill in turn
//
// k falls as the build side grows, so a side that nearly fits writes little.

const (
	// leastRoom is what the join of a tape may hold whatever its lease, so that dividing it ends soon.
	leastRoom = 4 << 10
	// A quarter of a lease is for buffers and runtime filters, in equal parts.
	overheadShare = 4
)

type spill struct {
	seed      uint64
	whole     bool // any two rows may have to meet, so all are in one partition
	lease     int
	sides     [2]*colops.Partitions // by their origins
	diverters []*diverter           // of the probe side
}

func (s *spill) overhead() int {
	if s == nil {
		return 0
	}
	return s.lease / overheadShare
}

// Spilled returns how many of the partitions of the build side are on disk.
func (h *Hash) Spilled() int { return hashtable.Partitions - int(h.kept.Load()) }

// partitionsThatFit returns how many partitions stay in memory, if each needs so many bytes.
func (h *Hash) partitionsThatFit(density int) int {
	if kept := h.kept.Load(); int64(density)*int64(kept) <= h.room.Load() {
		return int(kept)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	kept := int(h.kept.Load())
	wanted := density * kept
	lease := h.query.Lease(h.meter, max(wanted+wanted/2, int(h.leased.Load()), 64<<10))
	h.leased.Store(int64(lease))
	if h.spill == nil && (wanted <= lease || h.level > 0 && wanted <= leastRoom || h.chunk != nil) {
		h.room.Store(int64(lease))
		return kept
	}
	if h.spill == nil {
		buffer := max(lease/(2*overheadShare*h.query.Workers), 2*leastRoom)
		h.spill = &spill{
			seed: rand.Uint64(), whole: len(h.BuildKeys) == 0 || h.NullsUnknown && h.NewSieve != nil, lease: lease,
			sides: [2]*colops.Partitions{h.query.NewPartitions(h.meter, buffer), h.query.NewPartitions(h.meter, buffer)},
		}
	}
	room := max(lease-h.spill.overhead()/4, 0) // the rest of that fits in what the building gives back
	if h.room.Store(int64(room)); h.spill.whole {
		kept = 0
	} else if wanted > room {
		kept = min(kept-1, room/16*15/density)
	}
	h.kept.Store(int32(kept))
	return kept
}

// A diverter is one worker's way to the tapes of one side.
type diverter struct {
	*colops.PartitionWriter
	whole       bool
	arena       *batch.Arena
	partitioner *hashtable.Partitioner
	rows        []int32
}

func (h *Hash) newDiverter(side Origin) *diverter {
	arena := h.meter.Arena
	columns, _ := h.onTape(side)
	writer := h.spill.sides[side].NewWriter(arena, len(columns))
	if h.NewFolder[side] != nil {
		writer.Shorten = h.newBlockFolder(side).fold
	}
	return &diverter{PartitionWriter: writer, whole: h.spill.whole, arena: arena, partitioner: hashtable.NewPartitioner(arena, h.spill.seed)}
}

// divert writes those of n rows that are not in the first partitions, and marks the others.
// Those of the partitions that have a bit in unbuilt stay too.
func (d *diverter) divert(keys, vectors []*batch.Vector, n, first int, unbuilt uint64) (kept kernels.Mask, err error) {
	if d.whole {
		kernels.Count(batch.Scratch(d.arena, &d.rows, n), 0)
		return nil, d.Add(0, vectors, n, d.rows)
	}
	kept = d.partitioner.CutFrom(keys, first)
	for p := first; p < hashtable.Partitions && err == nil; p++ {
		if unbuilt>>p&1 == 0 {
			err = d.Add(p, vectors, n, d.partitioner.Rows(p))
			continue
		}
		for _, row := range d.partitioner.Rows(p) {
			kept.Set(int(row))
		}
	}
	return kept, err
}

// A divertStage comes before a probe stage, and passes on only the rows that the table can answer for.
type divertStage struct {
	*Hash
	colops.Stage
	loader   keyLoader
	diverter *diverter
	vectors  []*batch.Vector
	unbuilt  uint64 // a bit for each partition whose tape has no build rows
}

func (h *Hash) newDivertStage(next colops.Stage) *divertStage {
	s := &divertStage{
		Hash: h, Stage: next, loader: h.newKeyLoader(h.ProbeKeys), vectors: make([]*batch.Vector, len(h.probed)),
		diverter: h.newDiverter(Probe),
	}
	for p, tapes := 0, h.spill.sides[Build].Tapes; p < hashtable.Partitions; p++ {
		if blocks, _, _ := tapes[p%len(tapes)].Size(); blocks == 0 {
			s.unbuilt |= 1 << p
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.spill.diverters = append(h.spill.diverters, s.diverter)
	return s
}

func (s *divertStage) Push(b *batch.Batch) error {
	valid, err := s.loader.load(b)
	if err == nil {
		err = b.Columns(s.vectors, s.probed)
	}
	if err != nil {
		return err
	}
	if s.NullsUnknown {
		s.facts.probe.see(valid, b.Len)
	}
	kept, err := s.diverter.divert(s.loader.keys, s.vectors, b.Len, int(s.kept.Load()), s.unbuilt)
	if err != nil || kept.Count() == 0 {
		return err
	}
	b.Keep(kept)
	return s.Stage.Push(b)
}

// EachKey visits some columns of the keys of every build row, in memory and on disk.
func (h *Hash) EachKey(columns []int, visit func(keys []*batch.Vector)) error {
	arena := batch.NewArena(h.query.Budget, "runtime filter")
	defer arena.Close()
	picked := make([]*batch.Vector, len(columns))
	pick := func(keys []*batch.Vector, _ int) error {
		for i, column := range columns {
			picked[i] = keys[column]
		}
		visit(picked)
		return nil
	}
	err := eachBatch(h.query, arena, h.table.Keys(), h.keys(), pick)
	keys, loader := batch.NewVectors(arena, h.keys()), colops.NewTapeLoader(arena)
	defer loader.Close()
	for _, tape := range h.spill.sides[Build].Tapes {
		blocks, _, _ := tape.Size()
		for block := 0; block < blocks && err == nil; block++ {
			err = loader.Read(tape, block)
			for column := 0; column < len(keys) && err == nil; column++ {
				if slices.Contains(columns, column) {
					err = loader.Load(keys[column], column, batch.Selection{})
				}
			}
			if err == nil {
				err = cmp.Or(pick(keys, loader.Len), h.query.Err())
			}
		}
	}
	return err
}

// FilterBytes returns the memory that a spilled join has for a runtime filter.
func (h *Hash) FilterBytes() int { return max(h.spill.overhead()/2, leastRoom) }

// Describe adds to the join's profile what it spilled.
func (h *Hash) Describe(o *profile.OperatorProfile) {
	if c := h.counts; h.spill != nil {
		o.Notes = append(o.Notes, fmt.Sprintf("spilled %d of %d partitions, joined in %d tables on %d levels", h.Spilled(), hashtable.Partitions, c.tables, c.levels))
	}
	for side, name := range [...]string{Probe: "probe", Build: "build"} {
		if rows := h.folded[side].Load(); rows > 0 {
			o.Notes = append(o.Notes, fmt.Sprintf("spilled states in place of %d %s rows", rows, name))
		}
	}
	if h.counts.chunks > 0 {
		o.Notes = append(o.Notes, fmt.Sprintf("%d of those tables were chunks of one key", h.counts.chunks))
	}
}
