package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

type storeSource struct {
	info Info
	open func(context.Context) (Snapshot, error)
}

func (s *storeSource) Info() Info { return s.info }

func (s *storeSource) Open(ctx context.Context, r Request) (_ Splits, err error) {
	if s.open == nil {
		return nil, errors.New("the function that opens it is nil")
	}
	splits := &storeSplits{ctx: ctx, request: r, schema: s.info.Schema}
	err = guarded(func() (err error) {
		splits.Snapshot, err = s.open(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := splits.start(); err != nil {
		splits.Close()
		return nil, err
	}
	return splits, nil
}

// guarded calls a user's function, whose panic becomes the error. That is how an allocator refuses, too.
func guarded(f func() error) (err error) {
	fault.Guard(&err, nil, f)
	if cause := errors.Unwrap(err); errors.Is(cause, batch.ErrMemoryLimit) {
		return cause // without the stack
	}
	return err
}

// storeSplits are the chunks of one snapshot.
type storeSplits struct {
	Snapshot
	ctx     context.Context
	request Request
	schema  *arrow.Schema

	summaries map[int]*summary // by the column's place in the request
	wanted    []int            // the segments that are left, in the order of reading
	claimed   int              // chunks of the first
}

func (s *storeSplits) start() (err error) {
	if s.Read == nil {
		return errors.New("its Snapshot has no Read")
	}
	if i := slices.IndexFunc(s.Segments, func(rows int) bool { return rows < 0 }); i >= 0 {
		return fmt.Errorf("%w: segment %d has %d rows", batch.ErrCorrupt, i, s.Segments[i])
	}
	s.Segments = slices.Clone(s.Segments)
	s.wanted, err = s.unpruned(0, len(s.Segments))
	if s.request.Direction != Forward {
		slices.Reverse(s.wanted)
	}
	return err
}

func (s *storeSplits) field(column int) arrow.Field { return s.schema.Field(s.request.Columns[column]) }

// claim returns the next chunk, without its column, or one of no rows at the end.
func (s *storeSplits) claim(ctx context.Context) (Chunk, error) {
	for ; len(s.wanted) > 0 && ctx.Err() == nil; s.wanted, s.claimed = s.wanted[1:], 0 {
		segment := s.wanted[0]
		rows, chunk := s.Segments[segment], s.claimed
		chunks := (rows-1)/ChunkRows + 1
		if chunk == chunks {
			continue
		}
		if p := s.request.Pruner; chunk == 0 && p != nil && p.Tightens() {
			if still, err := s.unpruned(segment, 1); err != nil {
				return Chunk{}, err
			} else if len(still) == 0 {
				continue
			}
		}
		s.claimed++
		if s.request.Direction != Forward {
			chunk = chunks - 1 - chunk
		}
		from := chunk * ChunkRows
		return Chunk{Segment: segment, From: from, To: from + min(ChunkRows, rows-from)}, nil
	}
	return Chunk{}, ctx.Err()
}

func (s *storeSplits) Close() {
	for _, summary := range s.summaries {
		summary.release()
	}
	if s.Snapshot.Close != nil {
		s.Snapshot.Close()
	}
}
