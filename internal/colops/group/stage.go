package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/collate"
)

const (
	// A worker's own table holds up to so many batches of groups. An array, which is smaller
	// for each group and is not hashed, holds more, and so does a table that reduces the rows well.
	localBatches, localArrayBatches, reducingBatches = 64, 512, 256
	// Once more than one id in sparseIDs has rows, each worker has states for all, if that takes
	// no more bytes than so many batches have rows. A miss of the cache costs less than a queue.
	sparseIDs, localRangeBatches = 12, 1 << 16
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

	partitioner    *hashtable.Partitioner
	shared         *[hashtable.Partitions]partition
	queues         []queue
	written, block []*batch.Vector // on their way to a tape
}

func (h *Hash) newStage() *stage {
	arena := h.meter.Arena
	return &stage{updater: updater{Hash: h, arena: arena, cursor: hashtable.NewCursor(arena)}, vectors: make([]*batch.Vector, len(h.inputs))}
}

func (s *stage) Push(b *batch.Batch) error {
	if err := b.Columns(s.vectors, s.inputs); err != nil {
		return err
	}
	return s.push(b.Len)
}

// push adds the n rows of s.vectors.
func (s *stage) push(n int) error {
	if !s.started && s.mayAscend(s.vectors[:s.keys], n) {
		s.runs = &runs{comparer: collate.Comparer{Arena: s.arena}, last: batch.NewVectors(s.arena, s.keys)}
	}
	if s.started = true; s.runs != nil {
		if added, err := s.addRuns(n); err != nil {
			return err
		} else if added {
			return s.limitRuns()
		}
		s.endRuns()
	}
	if s.queues != nil {
		return s.enqueue(n)
	}
	if err := s.add(s.localGroups(), s.vectors, n); err != nil {
		return err
	}
	return s.limitLocal(n)
}

func (s *stage) localGroups() *groups {
	if s.local == nil {
		s.local, s.rows = s.newGroups(false), 0
	}
	return s.local
}

// limitLocal follows the adding of n rows to the local groups, and moves those on if they have grown too large.
func (s *stage) limitLocal(n int) error {
	if s.rows += n; s.lone {
		return s.limitLone()
	}
	swollen, heavy := s.localIsSwollen(), s.localIsHeavy()
	if !swollen && !heavy && !s.localIsFull() {
		return nil
	}
	full := s.local
	if s.local = nil; !swollen && !heavy && s.numbers > 0 && s.rangeFits() {
		s.local = s.newRange(0, s.numbers, false)
		return s.mergeAll(s.local, full)
	}
	if s.queues == nil && (swollen || s.rows < goodReduction*full.len()) {
		for range hashtable.Partitions {
			s.queues = append(s.queues, queue{Store: batch.NewStore(s.arena, len(s.inputs))})
		}
	}
	return s.share(full)
}

func (s *stage) rangeFits() bool {
	bytes := int64(s.query.Workers) * int64(s.numbers) * int64(s.stateBytes)
	return bytes <= min(localRangeBatches*int64(s.query.BatchRows), int64(s.query.Allowance()))
}

func (s *stage) localIsFull() bool {
	batches := localBatches
	switch {
	case s.local.table == nil:
		return false
	case s.numbers > 0:
		return s.local.len() > min(s.numbers/sparseIDs, localBatches*s.query.BatchRows)
	case s.local.table.IsArray():
		batches = localArrayBatches
	case s.rows >= goodReduction*s.local.len():
		batches = reducingBatches
	}
	return s.local.len() > s.query.TableRows(batches*s.query.BatchRows, 2*goodReduction)
}

// localIsSwollen reports whether states that grow with their rows, such as sets, have left the cache.
// They are as costly to merge as they were to fill, so their rows are better queued.
func (s *stage) localIsSwollen() bool {
	return s.local.len() >= fewestToShare && s.local.states.GrowingBytes() > localBytesPerRow*s.query.BatchRows
}

// Flush ends the worker's input.
func (s *stage) Flush() error {
	if s.queues != nil {
		err := s.eachPartition(s.drain)
		for _, queue := range s.queues {
			queue.Free()
		}
		if s.queues = nil; err != nil {
			return err
		}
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
