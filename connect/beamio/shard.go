package beamio

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/arrow/util"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
	"github.com/volley-arrow/volley/spillfile"
)

const (
	// maxParkedBytes is the most that a shard parks in memory, if that is under a sixteenth of the budget.
	maxParkedBytes = 32 << 20
	// parkingBytes is about what a record takes beside its buffers.
	parkingBytes = 4 << 10
)

// A shard takes elements from Beam's iterator as the engine asks for them, in one pass.
//
// The two sides of a join arrive mixed, so those of the side that is not being read are parked, on disk
// if they are many. CoGroupByKey would part them, but the SDK then holds all of a shard that comes in one
// message, and fails where a runner does not fuse it with a DoFn that has side inputs.
type shard struct {
	exchanges []*exchange
	disk      *spillfile.Space // nil if spilling is forbidden

	mu     sync.Mutex
	next   func(*Batch) bool
	ended  bool
	parked map[string]*parking // by exchange
	room   int64
}

type parking struct {
	held    []arrow.RecordBatch
	written *spillfile.Stream
	read    int
}

func newShard(exchanges []*exchange, next func(*Batch) bool) *shard {
	s := &shard{exchanges: exchanges, next: next, parked: map[string]*parking{}}
	if config := thisWorker().spill; config != nil {
		s.disk = spillfile.New(*config)
	}
	s.room = min(maxParkedBytes, Engine().Stats().MemoryLimit/16)
	for _, x := range exchanges {
		s.parked[x.name] = &parking{}
	}
	return s
}

// close returns the bytes that went to disk.
func (s *shard) close() (int64, error) {
	if s.disk == nil {
		return 0, nil
	}
	return s.disk.Written(), s.disk.Close()
}

// sources returns one for each exchange.
func (s *shard) sources() (sources []scan.Source) {
	for _, x := range s.exchanges {
		var used atomic.Bool
		sources = append(sources, narrowed{scan.Stream(x.carried(), func(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) {
				if used.Swap(true) {
					yield(nil, errors.New("a shard can be read only once"))
					return
				}
				for {
					if record, err := s.take(ctx, x.name); record == nil && err == nil || !yield(record, err) || err != nil {
						return
					}
				}
			}
		}, scan.Named(x.name)), x})
	}
	return sources
}

// take returns a record of an exchange, or nil if there are no more.
func (s *shard) take(ctx context.Context, name string) (arrow.RecordBatch, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if record, err := s.parked[name].take(); record != nil || err != nil {
		return record, err
	}
	for b := (Batch{}); !s.ended && ctx.Err() == nil; {
		if s.ended = !s.next(&b); s.ended || b.isEmpty() {
			continue
		}
		record, err := b.Record()
		if err != nil {
			return nil, err
		}
		owner, _ := record.Schema().Metadata().GetValue(exchangeKey)
		if owner == name {
			return record, nil
		}
		if err := s.park(s.parked[owner], record); err != nil {
			return nil, err
		}
	}
	return nil, ctx.Err()
}

func (s *shard) park(p *parking, record arrow.RecordBatch) error {
	switch size := util.TotalRecordSize(record) + parkingBytes; {
	case p == nil:
		return corrupt(errors.New("it belongs to another stage"))
	case size <= s.room:
		p.held, s.room = append(p.held, record), s.room-size
		return nil
	case s.disk == nil:
		return fmt.Errorf("%w: a join's shard does not fit, and spilling is forbidden; use more Shards", volley.ErrMemoryLimit)
	case p.written == nil:
		p.written = s.disk.NewStream(record.Schema())
	}
	return p.written.Append(record)
}

func (p *parking) take() (record arrow.RecordBatch, err error) {
	if len(p.held) > 0 {
		record, p.held[0], p.held = p.held[0], nil, p.held[1:]
	} else if p.written != nil && p.read < p.written.Len() {
		record, err = p.written.Read(p.read, memory.NewGoAllocator())
		p.written.Drop(p.read)
		p.read++
	}
	return record, err
}
