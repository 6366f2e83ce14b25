package group

import (
	"math/rand/v2"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
)

const (
	// A worker's own table holds up to so many batches of groups. An array, which is smaller
	// for each group and is not hashed, holds more.
	localBatches, localArrayBatches = 64, 512
	// Once more than one id in sparseIDs has rows, each worker has states for all, if that takes
	// no more bytes than so many batches have rows. A miss of the cache costs less than a queue.
	sparseIDs, localRangeBatches = 32, 1 << 16
	// A full table is replaced by a new one if it had at least this many rows for each group.
	goodReduction = 4
	// The states of at least so many groups may swell to so many bytes for each row of a batch.
	fewestToShare, localBytesPerRow = 16, 1024
	// queuedPerGroup is how many rows all workers together queue for each group of a partition.
	queuedPerGroup = 4
	// shareBatches is how many batches of groups are cut into partitions at once.
	shareBatches = 16
)

// A stage is one worker's part of the sink.
type stage struct {
	updater
	vectors []*batch.Vector

	started bool
	runs    *runs   // while the keys ascend
	local   *groups // nil once rows are queued instead
	rows    int     // that went into it

	partitioner *hashtable.Partitioner
	shared      *[hashtable.Partitions]partition
	queues      []queue
}

type queue struct {
	*batch.Store
	enough int // rows
}

func (h *Hash) newStage() *stage {
	arena := h.meter.Arena
	return &stage{updater: updater{Hash: h, arena: arena, cursor: hashtable.NewCursor(arena)}, vectors: make([]*batch.Vector, len(h.inputs))}
}

func (s *stage) Push(b *batch.Batch) error {
	if err := b.Columns(s.vectors, s.inputs); err != nil {
		return err
	}
	if !s.started && s.mayAscend(s.vectors[:s.keys], b.Len) {
		s.runs = &runs{comparer: batch.Comparer{Arena: s.arena}, last: batch.NewVectors(s.arena, s.keys)}
	}
	if s.started = true; s.runs != nil {
		if added, err := s.addRuns(b.Len); added || err != nil {
			return err
		}
		s.endRuns()
	}
	if s.queues != nil {
		return s.enqueue(b.Len)
	}
	if s.local == nil {
		s.local, s.rows = s.newGroups(false), 0
	}
	if err := s.add(s.local, s.vectors, b.Len); err != nil {
		return err
	}
	swollen := s.localIsSwollen()
	if s.rows += b.Len; !swollen && !s.localIsFull() {
		return nil
	}
	full := s.local
	if s.local = nil; !swollen && s.numbers > 0 && s.rangeFits() {
		s.local = s.newRange(0, s.numbers, false)
		return s.mergeAll(s.local, full)
	}
	if swollen || s.rows < goodReduction*full.len() {
		for range hashtable.Partitions {
			s.queues = append(s.queues, queue{batch.NewStore(s.arena, len(s.inputs)), s.query.BatchRows})
		}
	}
	return s.share(full)
}

func (s *stage) rangeFits() bool {
	bytes := int64(s.query.Workers) * int64(s.numbers) * int64(s.stateBytes)
	return bytes <= min(localRangeBatches*int64(s.query.BatchRows), s.query.Budget.Available()/4)
}

func (s *stage) localIsFull() bool {
	switch {
	case s.local.table == nil:
		return false
	case s.numbers > 0:
		return s.local.len() > min(s.numbers/sparseIDs, localBatches*s.query.BatchRows)
	case s.local.table.IsArray():
		return s.local.len() > localArrayBatches*s.query.BatchRows
	}
	return s.local.len() > localBatches*s.query.BatchRows
}

// localIsSwollen reports whether states that grow with their rows, such as sets, have left the cache.
// They are as costly to merge as they were to fill, so their rows are better queued.
func (s *stage) localIsSwollen() bool {
	return s.local.len() >= fewestToShare && s.local.states.GrowingBytes() > localBytesPerRow*s.query.BatchRows
}

// share merges groups into the partitions' tables, and frees them.
func (s *stage) share(g *groups) error {
	defer g.free()
	if s.shared == nil {
		s.shared, s.partitioner = s.partitions(), hashtable.NewPartitioner(s.arena, s.seed)
	}
	if g.keys == nil {
		return s.eachPartition(func(_ int, p *partition) error { return s.mergeSome(p.groups, g, p.first, p.first+p.count) })
	}
	for first, step := 0, shareBatches*s.query.BatchRows; first < g.len(); first += step {
		keys := s.vectorsFor(s.keys)
		if err := g.loadKeys(keys, first, min(step, g.len()-first), batch.Selection{}); err != nil {
			return err
		}
		s.cut(keys)
		err := s.eachPartition(func(i int, p *partition) error {
			from := s.partitioner.Rows(i)
			for j := range from {
				from[j] += int32(first)
			}
			if len(from) == 0 {
				return nil
			}
			return s.merge(p.groups, g, from)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) cut(keys []*batch.Vector) {
	if s.numbers > 0 {
		s.partitioner.CutRanges(keys[0].Codes(), s.shift)
	} else {
		s.partitioner.Cut(keys)
	}
}

// eachPartition visits each partition under its lock, from a random one on so that workers seldom meet.
func (s *stage) eachPartition(visit func(i int, p *partition) error) error {
	start := rand.IntN(hashtable.Partitions)
	for step := range hashtable.Partitions {
		i := (start + step) % hashtable.Partitions
		s.shared[i].Lock()
		if err := s.visitLocked(i, visit); err != nil {
			return err
		}
	}
	return nil
}

// visitLocked visits a partition and unlocks it. A table in which a visit failed is not visited again.
func (s *stage) visitLocked(i int, visit func(i int, p *partition) error) error {
	p := &s.shared[i]
	defer p.Unlock()
	if p.err == nil {
		batch.Guard(&p.err, nil, func() error { return visit(i, p) })
		p.size.Store(int64(p.len() + p.states.GrowingBytes()/32))
	}
	return p.err
}

// enqueue adds the batch's rows to the queues, and drains those that are long enough.
func (s *stage) enqueue(n int) error {
	s.cut(s.vectors[:s.keys])
	maxBytes := s.queueBytes()
	for i, queue := range s.queues {
		rows := s.partitioner.Rows(i)
		if len(rows) == 0 {
			continue
		}
		if err := queue.Append(s.vectors, n, batch.Selection{Rows: rows}); err != nil {
			return err
		}
		p := &s.shared[i]
		switch {
		case queue.Bytes() >= maxBytes:
			p.Lock()
		case queue.Len() < queue.enough || !p.TryLock():
			continue
		}
		rowBytes := queue.Bytes()/queue.Len() + 1
		if err := s.visitLocked(i, s.drain); err != nil {
			return err
		}
		// The queue grows now, while it has nothing to copy.
		enough := min(max(queuedPerGroup*int(p.size.Load())/s.query.Workers, queue.enough), maxBytes/rowBytes)
		if err := queue.Reserve(enough + enough/16); err != nil {
			return err
		}
		s.queues[i].enough = enough
	}
	return nil
}

// queueBytes limits a queue, so that all of them take a small share of the budget.
func (s *stage) queueBytes() int {
	return int(min(s.query.Budget.Limit()/int64(8*s.query.Workers*hashtable.Partitions), 1<<20))
}

func (s *stage) drain(i int, p *partition) error {
	queue := s.queues[i]
	for from := 0; from < queue.Len(); from += batch.DefaultRows {
		n := min(batch.DefaultRows, queue.Len()-from)
		inputs := s.vectorsFor(len(s.inputs))
		if err := queue.LoadFirst(inputs, from, n, batch.Selection{}); err != nil {
			return err
		}
		if err := s.add(p.groups, inputs, n); err != nil {
			return err
		}
	}
	queue.Reset()
	return s.query.Err()
}

// Flush ends the worker's input.
func (s *stage) Flush() error {
	if s.queues != nil {
		err := s.eachPartition(s.drain)
		for _, queue := range s.queues {
			queue.Free()
		}
		return err
	}
	if s.endRuns(); s.local == nil && s.keys > 0 {
		return nil
	} else if s.local == nil {
		s.local = s.newGroups(false)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.locals = append(s.locals, s.local)
	return s.local.states.Grow(s.local.len())
}
