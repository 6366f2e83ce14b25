package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/fault"
)

// maxOpenAhead is the most remote files that are opened before their turn.
const maxOpenAhead = 6

func (s *fileSource) Open(ctx context.Context, r Request) (Splits, error) {
	f := &fileSplits{fileSource: s, request: r}
	f.ctx, f.stop = context.WithCancel(ctx)
	f.waiting = f.prune(slices.Clone(s.parts))
	if r.Direction != Forward {
		slices.Reverse(f.waiting)
	}
	return f, nil
}

// fileSplits are the splits of one file after another. All workers share a file until its last split is claimed.
type fileSplits struct {
	*fileSource
	request Request
	ctx     context.Context
	stop    context.CancelFunc

	waiting []*part
	opened  []*reading // the first is the one whose splits are being claimed
	ended   int
}

// A reading is one file's part in a run. It is closed when it has no splits left, and no cursor is in it.
type reading struct {
	*part
	places []int // for each column of the table's request, that of the file's, or absent
	fields []int // the file's request

	ready  chan struct{}
	splits Splits
	err    error
	users  atomic.Int64
}

func (r *reading) release() {
	if r.users.Add(-1) == 0 && r.err == nil {
		r.splits.Close()
	}
}

func (f *fileSplits) open(p *part) *reading {
	r, request := &reading{part: p, ready: make(chan struct{})}, f.request
	for _, field := range request.Columns {
		if own := p.field(field); own == absent {
			r.places = append(r.places, absent)
		} else {
			r.places, r.fields = append(r.places, len(r.fields)), append(r.fields, own)
		}
	}
	request.Columns = r.fields
	if request.Pruner != nil {
		request.Pruner = filePruner{request.Pruner, f, r}
	}
	r.users.Store(1)
	open := func() {
		defer close(r.ready)
		fault.Guard(&r.err, nil, func() (err error) {
			r.splits, err = p.source.Open(f.ctx, request)
			return err
		})
	}
	if p.Remote {
		go open()
	} else {
		open()
	}
	return r
}

// current returns the file whose turn it is, or nil at the end. A query that stops early
// should not fetch many files in vain, so it opens further ahead the more it has read.
func (f *fileSplits) current() (*reading, error) {
	for len(f.waiting) > 0 && (len(f.opened) == 0 || f.waiting[0].Remote && len(f.opened) <= min(2*f.ended+1, maxOpenAhead)) {
		next := f.waiting[:1]
		f.waiting = f.waiting[1:]
		if f.request.Pruner != nil && f.request.Pruner.Tightens() {
			next = f.prune(next)
		}
		for _, p := range next {
			f.opened = append(f.opened, f.open(p))
		}
	}
	if len(f.opened) == 0 {
		return nil, nil
	}
	r := f.opened[0]
	<-r.ready // its context ends with the run
	return r, r.named(r.err)
}

func (f *fileSplits) Close() {
	f.stop()
	for _, r := range f.opened {
		<-r.ready
		r.release()
	}
}

// types returns the type of a requested column in a file, if that has it, and in the table.
func (f *fileSplits) types(r *reading, column int) (own, table arrow.DataType) {
	if place := r.places[column]; place != absent {
		own = r.info.Schema.Field(r.fields[place]).Type
	}
	return own, f.info.Schema.Field(f.request.Columns[column]).Type
}
