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
func (s *stage) enqueue() error {
	s.cut(s.vectors[:s.keys])
	var lists [hashtable.Partitions][]int32
	for i := range lists {
		lists[i] = s.rowsOf(i)
	}
	if err := batch.Deal(s.queues, s.vectors, lists[:]); err != nil {
		return err
	}
	maxBytes := s.queueBytes()
	for i, queue := range s.queues {
		if len(lists[i]) == 0 {
			continue
		}
		p, rowBytes := &s.shared[i], queue.Bytes()/queue.Len()+1
		full := queue.Bytes() >= maxBytes
		if full {
			p.Lock()
		}
		wanted := s.query.BatchRows / 16 * 15 // at first; with its slack, that is a batch
		if full || s.enough[i] > 0 && queue.Len() >= s.enough[i] && p.TryLock() {
			if err := s.visitLocked(i, s.drain); err != nil {
				return err
			}
			wanted = max(wanted, s.enough[i], queuedPerGroup*int(p.size.Load())/s.query.Workers)
		} else if s.enough[i] > 0 {
			continue
		}
		// The queue grows now, while it has little or nothing to copy.
		s.enough[i] = max(min(wanted, maxBytes/rowBytes), 1)
		if err := queue.Reserve(s.enough[i] + s.enough[i]/16); err != nil {
			return err
		}
	}
	return nil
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
