package join

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/kernels"
)

// BuildFrom runs the build side, and makes a table of as much of it as fits.
func (h *Hash) BuildFrom(side *colops.Pipeline) error {
	h.kept.Store(hashtable.Partitions)
	if err := side.Into(buildSink{h}, h.meter); err != nil {
		return err
	}
	run := h.query.Runner(h.meter)
	if err := h.settle(run); err != nil {
		return err
	}
	stores := make([]*batch.Store, len(h.builders))
	for i, s := range h.builders {
		stores[i] = s.store
	}
	rows, err := batch.Concat(stores, run)
	if err == nil {
		h.table, err = hashtable.Build(h.query.TableConfig(h.meter, h.keys()), rows, run)
	}
	if err != nil {
		return err
	}
	h.query.Lease(h.meter, min(int(h.meter.Arena.Used())+h.spill.overhead(), int(h.leased.Load())))
	return h.findNulls()
}

// keys returns the number of columns in the table's key.
func (h *Hash) keys() int { return max(len(h.BuildKeys), 1) }

// needs returns the most memory that so many rows take on their way into a table: twice their
// size while a store grows and once more to join the stores, or else the index beside them.
func needs(rows, bytes int) int { return max(3*bytes, 2*bytes+hashtable.BuildBytes*rows) }

type buildSink struct{ *Hash }

func (h buildSink) Start() colops.Stage {
	s := &buildStage{
		Hash: h.Hash, loader: h.newKeyLoader(h.BuildKeys), has: hashtable.Partitions,
		store: batch.NewStore(h.meter.Arena, len(h.stored)), vectors: make([]*batch.Vector, len(h.stored)),
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.builders = append(h.builders, s)
	return s
}

type buildStage struct {
	*Hash
	loader  keyLoader
	store   *batch.Store
	vectors []*batch.Vector

	has      int // partitions, in the store
	share    int // of the join's density
	diverter *diverter
	rows     []int32
}

func (s *buildStage) Push(b *batch.Batch) error {
	valid, err := s.loader.load(b)
	if valid != nil && !s.NullsEqual && !s.NullsUnknown && !s.Build.NeedsUnmatched() {
		if b.Keep(valid); b.Len == 0 {
			return nil
		}
		valid, err = s.loader.load(b)
	}
	if keys := copy(s.vectors, s.loader.keys); err == nil {
		err = b.Columns(s.vectors[keys:], s.stored[keys:])
	}
	if err != nil {
		return err
	}
	if s.built.Add(int64(b.Len)); s.NullsUnknown {
		s.facts.build.see(valid, b.Len)
	}
	if err := s.add(s.vectors, b.Len); err != nil {
		return err
	}
	return s.fit()
}

// add stores the rows of the partitions that the stage has, and spills the others.
func (s *buildStage) add(vectors []*batch.Vector, n int) error {
	if s.diverter == nil {
		return s.store.Append(vectors, n, batch.Selection{})
	}
	kept, err := s.diverter.divert(vectors[:s.keys()], vectors, n, s.has, 0)
	if err != nil || kept.Count() == 0 {
		return err
	}
	return s.store.Append(vectors, n, batch.Selection{Rows: kernels.Select(batch.Scratch(s.meter.Arena, &s.rows, n), kept, n), Mask: kept})
}

// fit evicts partitions until the join is within its lease.
func (s *buildStage) fit() error {
	for {
		share := needs(s.store.Len(), s.store.Bytes()) / max(s.has, 1)
		if s.store.Len() > 0 {
			share++
		}
		kept := s.partitionsThatFit(int(s.density.Add(int64(share - s.share))))
		if s.share = share; kept == s.has {
			return nil
		}
		if err := s.evict(kept); err != nil {
			return err
		}
	}
}

// evict keeps only the first partitions.
func (s *buildStage) evict(kept int) error {
	arena, old := s.meter.Arena, s.store
	defer old.Free()
	if s.store, s.has = batch.NewStore(arena, len(s.stored)), kept; s.diverter == nil {
		s.diverter = s.newDiverter(Build)
	}
	return eachBatch(s.query, arena, old, old.Width(), s.add)
}

// eachBatch visits the first columns of a store's rows.
func eachBatch(q *colops.Query, arena *batch.Arena, rows *batch.Store, columns int, visit func(vectors []*batch.Vector, n int) error) error {
	vectors := batch.NewVectors(arena, columns)
	for _, v := range vectors {
		defer v.Free()
	}
	for from := 0; from < rows.Len(); from += q.BatchRows {
		n := min(q.BatchRows, rows.Len()-from)
		if err := rows.LoadFirst(vectors, from, n, batch.Selection{}); err != nil {
			return err
		}
		if err := visit(vectors, n); err != nil {
			return err
		}
		if err := q.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (*buildStage) Flush() error { return nil }

// settle has every worker's store hold the same partitions, and writes out the others.
func (h *Hash) settle(run batch.Runner) error {
	if h.spill == nil {
		return nil
	}
	for kept := int32(-1); kept != h.kept.Load(); {
		kept = h.kept.Load()
		if err := run(len(h.builders), func(i int) error { return h.builders[i].fit() }); err != nil {
			return err
		}
	}
	return run(len(h.builders), func(i int) error { return h.builders[i].diverter.Close() })
}
