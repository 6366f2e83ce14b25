package colops

import (
	"context"

	"github.com/volley-arrow/volley/batch"
)

// A Replay is the [Source] of some blocks of a tape, in no order.
type Replay struct {
	Tape     *Tape
	Arena    *batch.Arena
	From, To int // blocks
	// Columns gives, for each column of a batch, its place in a block, or [RowNumber]. Others may not be loaded.
	// A block that lacks the place has byte strings there that are NULL.
	Columns []int
	Keep    bool // a block stays on the tape once it is read
}

// RowNumber is the place of an int64 column that numbers the rows of a tape.
const RowNumber = -1

// Open implements [Source].
func (r *Replay) Open(_ context.Context, workers int) (int, error) {
	return min(workers, 1+(r.To-r.From)/4), nil
}

// NewReader implements [Source].
func (r *Replay) NewReader(_ *Worker, next Stage) (Reader, error) {
	arena := r.Arena
	return &replayReader{replay: r, next: next, loader: NewTapeLoader(arena), out: batch.New(arena, len(r.Columns))}, nil
}

// Close implements [Source].
func (*Replay) Close() {}

type replayReader struct {
	replay   *Replay
	next     Stage
	loader   *TapeLoader
	out      *batch.Batch
	from, to int
}

func (r *replayReader) Claim(context.Context) (bool, error) {
	const blocks = 4
	all := r.replay
	r.from, r.to = all.From, min(all.From+blocks, all.To)
	all.From = r.to
	return r.from < r.to, nil
}

func (r *replayReader) Run() error {
	next := r.loader.Play(r.replay.Tape, r.from, r.to, r.replay.Keep)
	return r.replay.Tape.query.PushAll(r.next, func() (*batch.Batch, error) {
		if more, err := next(); !more {
			return nil, err
		}
		r.out.Reset(r, r.loader.Len)
		return r.out, nil
	})
}

func (r *replayReader) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	l := r.loader
	if place := r.replay.Columns[column]; place >= l.Width() {
		dst.MakeNulls(batch.Bytes, sel.Count(l.Len))
		return nil
	} else if place != RowNumber {
		return l.Load(dst, place, sel)
	}
	numbers := batch.Make[int64](dst, batch.Int64, sel.Count(l.Len))
	for i := range numbers {
		numbers[i] = l.First + int64(l.From+sel.Row(i))
	}
	return nil
}

func (r *replayReader) Close() { r.loader.Close() }
