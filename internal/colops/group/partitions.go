package group

import (
	"math/rand/v2"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/fault"
)

// share merges groups into the partitions' tables, and frees them.
func (s *stage) share(g *groups) error {
	defer g.free()
	if s.shared == nil {
		s.shared, s.partitioner = s.partitions(), hashtable.NewPartitioner(s.arena, s.seed)
	}
	if g.keys == nil {
		return s.eachPartition(func(_ int, p *partition) error {
			return s.inBatches(p.first, p.first+p.count, func(from []int32) error { return s.mergeInto(p, g, from) })
		})
	}
	for first, step := 0, shareBatches*s.query.BatchRows; first < g.len(); first += step {
		keys := s.vectorsFor(s.keys)
		if err := g.loadKeys(keys, first, min(step, g.len()-first), batch.Selection{}); err != nil {
			return err
		}
		s.cut(keys)
		err := s.eachPartition(func(i int, p *partition) error {
			from := s.rowsOf(i)
			for j := range from {
				from[j] += int32(first)
			}
			if len(from) == 0 {
				return nil
			}
			return s.mergeInto(p, g, from)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// mergeInto adds the listed groups to a partition, wherever that is.
func (s *stage) mergeInto(p *partition, g *groups, from []int32) error {
	if p.spilled != nil {
		return s.writeGroups(p.spilled, g, from)
	}
	return s.merge(p.groups, g, from)
}

func (s *stage) cut(keys []*batch.Vector) {
	if s.numbers > 0 {
		s.partitioner.CutRanges(keys[0].Codes(), s.shift)
	} else {
		s.partitioner.Cut(keys)
	}
}

// rowsOf returns a partition's rows of the last cut. Where partitions are joined, the first has them all.
func (s *stage) rowsOf(partition int) []int32 {
	if partition%s.joined != 0 {
		return nil
	}
	count := 0
	for i := range s.joined {
		count += len(s.partitioner.Rows(partition + i))
	}
	return s.partitioner.Rows(partition)[:count] // they lie one after another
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
		fault.Guard(&p.err, nil, func() error {
			if err := visit(i, p); err != nil || p.spilled != nil {
				return err
			}
			p.size.Store(int64(p.weight()))
			return s.limitPartition(p)
		})
	}
	return p.err
}

// enqueue adds the batch's rows to the queues, and drains those that are long enough.
func (s *stage) enqueue(n int) error {
	s.cut(s.vectors[:s.keys])
	maxBytes := s.queueBytes()
	for i := range s.queues {
		rows := s.rowsOf(i)
		if len(rows) == 0 {
			continue
		}
		if err := s.queues[i].Append(s.vectors, n, batch.Selection{Rows: rows}); err != nil {
			return err
		}
		if err := s.limitQueue(i, maxBytes); err != nil {
			return err
		}
	}
	return nil
}

// limitQueue gives a queue its room when it has its first rows, and drains it when it has enough.
func (s *stage) limitQueue(i, maxBytes int) error {
	q, p := &s.queues[i], &s.shared[i]
	bytes, rows := q.Bytes(), q.Len()
	most := func() int { return maxBytes / (bytes/rows + 1) }
	switch {
	case bytes >= maxBytes:
		p.Lock()
	case q.enough == 0:
		return q.plan(min(s.query.BatchRows/16*15, most())) // with its slack, that is a batch
	case rows < q.enough || !p.TryLock():
		return nil
	}
	if err := s.visitLocked(i, s.drain); err != nil {
		return err
	}
	return q.plan(min(max(queuedPerGroup*int(p.size.Load())/s.query.Workers, q.enough), most()))
}

// A queue is one worker's rows for a partition.
type queue struct {
	*batch.Store
	enough int // rows, for it to be drained; 0 until it has had some
}

// plan makes room for so many rows now, while there is little or nothing to copy.
func (q *queue) plan(rows int) error {
	q.enough = max(rows, 1)
	return q.Reserve(q.enough + q.enough/16)
}

// queueBytes limits a queue, so that all of them take a small share of the budget.
func (s *stage) queueBytes() int {
	return min(s.workerBytes()/hashtable.Partitions*s.joined, 1<<20)
}

func (s *stage) drain(i int, p *partition) error {
	queue := s.queues[i]
	for from := 0; from < queue.Len(); from += batch.DefaultRows {
		n := min(batch.DefaultRows, queue.Len()-from)
		inputs := s.vectorsFor(len(s.inputs))
		if err := queue.LoadFirst(inputs, from, n, batch.Selection{}); err != nil {
			return err
		}
		var err error
		if p.spilled != nil {
			err = s.write(p.spilled.rows, inputs)
		} else {
			err = s.add(p.groups, inputs, n)
		}
		if err != nil {
			return err
		}
	}
	queue.Reset()
	return s.query.Err()
}
