package colops

import (
	"context"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// Limit is the [Source] of some of an input's rows: it skips the first, and stops the input after enough.
//
// Order: that of the input, if it has one.
// Errors: one that the input meets after the last row that is needed does not count.
type Limit struct {
	query      *Query
	feed       Feed
	skip, left int64
}

// NewLimit returns up to count rows, after the first skip.
func (q *Query) NewLimit(m *Meter, input Input, ordered bool, skip, count int64) *Limit {
	return &Limit{query: q, skip: skip, left: count, feed: Feed{
		Input: input, Meter: m, Enough: min(skip, math.MaxInt64-count) + count,
		Ordered: ordered, Workers: q.Workers, BatchRows: q.BatchRows,
		MaxBytes: min(q.Allowance()/8, q.Workers<<21), Arrived: make(chan struct{}, 1),
	}}
}

// Open implements [Source].
func (l *Limit) Open(_ context.Context, workers int) (int, error) {
	if l.left > 0 {
		l.feed.Start(l.query)
	}
	return int(min(int64(workers), 1+l.left/int64(8*l.query.BatchRows))), nil
}

// NewReader implements [Source].
func (l *Limit) NewReader(_ *Worker, next Stage) (Reader, error) {
	arena, width := l.feed.Meter.Arena, len(l.feed.Columns)
	return &limitReader{limit: l, next: next, loader: NewPieceLoader(arena, width), out: batch.New(arena, width)}, nil
}

// Close implements [Source].
func (l *Limit) Close() { l.feed.Stop() }

type limitReader struct {
	limit  *Limit
	next   Stage
	pieces []Piece
	loader *PieceLoader
	out    *batch.Batch
}

// Claim waits for one block, and adds some that are ready behind it.
func (r *limitReader) Claim(context.Context) (bool, error) {
	const mostPieces = 8
	l := r.limit
	for r.Close(); l.left > 0 && len(r.pieces) < mostPieces; {
		block, state, err := l.feed.Poll()
		if state == Pending && len(r.pieces) == 0 {
			<-l.feed.Arrived
			continue
		}
		if state != Ready {
			if state == Ended {
				l.left = 0
			}
			return len(r.pieces) > 0, err
		}
		from := min(l.skip, int64(block.Len))
		rows := min(l.left, int64(block.Len)-from)
		if l.skip, l.left = l.skip-from, l.left-rows; rows == 0 {
			block.Release()
		} else {
			r.pieces = append(r.pieces, Piece{block, int(from), int(rows)})
		}
	}
	if l.left == 0 && l.feed.query != nil {
		l.feed.query.Fail(errStopped) // without waiting for it, which Close does
	}
	return len(r.pieces) > 0, nil
}

func (r *limitReader) Run() error {
	for _, p := range r.pieces {
		if err := r.limit.query.pushPiece(r.next, p, r.loader, r.out); err != nil {
			return err
		}
	}
	return nil
}

func (r *limitReader) Close() {
	for _, p := range r.pieces {
		p.Release()
	}
	r.pieces = r.pieces[:0]
}
