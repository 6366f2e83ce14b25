package scan

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// maxOpenAhead is the most remote files that are opened before their turn.
const maxOpenAhead = 6

func (s *fileSource) Open(ctx context.Context, r Request) (Splits, error) {
	f := &fileSplits{fileSource: s, request: r}
	f.ctx, f.stop = context.WithCancel(ctx)
	if f.waiting = f.prune(slices.Clone(s.parts)); r.Direction != Forward {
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
	if request.Columns = r.fields; request.Pruner != nil {
		request.Pruner = filePruner{request.Pruner, f, r}
	}
	r.users.Store(1)
	open := func() {
		defer close(r.ready)
		batch.Guard(&r.err, nil, func() (err error) {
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
		if f.waiting = f.waiting[1:]; f.request.Pruner != nil && f.request.Pruner.Tightens() {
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

func (f *fileSplits) NewCursor(wait Wait) (Cursor, error) {
	return &fileCursor{all: f, wait: wait, widening: make([]*widener, len(f.request.Columns))}, nil
}

// A fileCursor is in one file at a time.
type fileCursor struct {
	all  *fileSplits
	wait Wait

	file     *reading
	cursor   Cursor
	rows     int        // of the window
	widening []*widener // for each column that needs one in this file
	wideners []*widener // all that it has made
	value    batch.Vector
}

func (c *fileCursor) Claim(ctx context.Context) (bool, error) {
	for ctx.Err() == nil {
		r, err := c.all.current()
		if r != c.file {
			c.Close()
		}
		if r == nil || err != nil {
			return false, err
		}
		if c.file == nil {
			if err := c.enter(r); err != nil {
				return false, r.named(err)
			}
		}
		if ok, err := c.cursor.Claim(ctx); ok || err != nil {
			return ok, r.named(err)
		}
		c.all.opened, c.all.ended = c.all.opened[1:], c.all.ended+1
		r.release()
		c.Close()
	}
	return false, ctx.Err()
}

func (c *fileCursor) enter(r *reading) (err error) {
	if c.cursor, err = r.splits.NewCursor(c.wait); err != nil {
		return err
	}
	r.users.Add(1)
	c.file = r
	for column := range c.widening {
		from, to := c.all.types(r, column)
		if c.widening[column] = nil; from == nil || !needsWidening(from, to) {
			continue
		}
		i := slices.IndexFunc(c.wideners, func(w *widener) bool { return batch.SameType(w.from, from) && batch.SameType(w.to, to) })
		if i < 0 {
			i, c.wideners = len(c.wideners), append(c.wideners, newWidener(c.all.request.Arena, from, to))
		}
		c.widening[column] = c.wideners[i]
	}
	return nil
}

// types returns the type of a requested column in a file, if that has it, and in the table.
func (f *fileSplits) types(r *reading, column int) (own, table arrow.DataType) {
	if place := r.places[column]; place != absent {
		own = r.info.Schema.Field(r.fields[place]).Type
	}
	return own, f.info.Schema.Field(f.request.Columns[column]).Type
}

func (c *fileCursor) Next(rows int) (n int, err error) {
	c.rows, err = c.cursor.Next(rows)
	return c.rows, c.file.named(err)
}

func (c *fileCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	place := c.file.places[column]
	if place == absent {
		c.repeat(dst, column, sel.Count(c.rows))
		return nil
	}
	err := c.cursor.Load(dst, place, sel)
	if w := c.widening[column]; w != nil && err == nil {
		err = w.widen(dst)
	}
	return c.file.named(err)
}

// repeat sets dst to n rows of a column that the file lacks.
func (c *fileCursor) repeat(dst *batch.Vector, column, n int) {
	if values := c.all.folders[c.all.request.Columns[column]]; values != nil {
		c.value.Slice(values, c.file.number, 1)
		dst.Repeat(&c.value, n)
		return
	}
	_, t := c.all.types(c.file, column)
	dst.MakeNulls(batch.KindOf(batch.ValueType(t)), n)
}

func (c *fileCursor) Arrow(column int) (arrow.ArrayData, int) {
	loader, ok := c.cursor.(batch.ArrowLoader)
	if !ok || !c.asInTable(column) {
		return nil, 0
	}
	return loader.Arrow(c.file.places[column])
}

func (c *fileCursor) Assemble(column int, path []int, sel batch.Selection) (arrow.ArrayData, error) {
	assembler, ok := c.cursor.(batch.Assembler)
	if !ok || !c.asInTable(column) {
		return nil, nil
	}
	data, err := assembler.Assemble(c.file.places[column], path, sel)
	return data, c.file.named(err)
}

// asInTable reports whether the file has a column, in the table's type.
func (c *fileCursor) asInTable(column int) bool {
	own, table := c.all.types(c.file, column)
	return own != nil && batch.SameType(own, table)
}

// Close leaves the file that the cursor is in.
func (c *fileCursor) Close() {
	if r := c.file; r != nil {
		c.file = nil
		defer r.release()
		c.cursor.Close()
	}
}
