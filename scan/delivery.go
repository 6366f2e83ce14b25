package scan

import (
	"cmp"
	"context"
	"math"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A Delivery is a batch that has come from outside the query.
type Delivery struct {
	Rows   int
	Arrays []arrow.ArrayData // one for each of [Request.Columns]; the scan releases them
	// Memory, if not nil, is what the arrays were reserved from. It counts against what may be
	// read ahead, and is closed once the rows are done with.
	Memory *batch.Reservation
}

// Deliveries is how a [Source] that cannot seek opens a reading. It calls produce on a goroutine of its
// own, and closing the reading waits for that to return, which it should do once its context ends.
//
// deliver returns when there is room for another batch: while less than a split is waiting, and less
// than [Request.AheadBytes]. It is safe for concurrent use.
func Deliveries(ctx context.Context, schema *arrow.Schema, r Request, produce func(ctx context.Context, deliver func(Delivery) error) error) Splits {
	ctx, stop := context.WithCancel(ctx)
	d := &deliveries{
		splitRows: r.SplitRows, aheadBytes: int64(cmp.Or(r.AheadBytes, math.MaxInt32)),
		queue: make(chan waiting, queueLength), claimed: make(chan struct{}, 1), stop: stop,
	}
	go func() {
		defer close(d.queue)
		fault.Guard(&d.err, nil, func() error {
			if err := produce(ctx, func(next Delivery) error { return d.deliver(ctx, next) }); err != nil {
				return err
			}
			return ctx.Err() // a function that stops for its context has not delivered everything
		})
	}()
	return &recordSplits{d, schema, r}
}

// queueLength is the most batches that wait, however short they are.
const queueLength = 256

// deliveries shelves each batch that has rows, and queues its length.
type deliveries struct {
	shelf
	splitRows  int
	aheadBytes int64
	stop       context.CancelFunc

	delivering sync.Mutex
	delivered  int
	queue      chan waiting
	queued     atomic.Int64  // weight
	claimed    chan struct{} // is sent to, without waiting, when that falls
	err        error         // valid once the queue is closed

	next span // the rows of a record that no split has yet
}

// A waiting batch weighs its rows, or more if they are wide, so that aheadBytes weigh as much as a split.
type waiting struct {
	rows   int
	weight int64
}

func (d *deliveries) deliver(ctx context.Context, next Delivery) error {
	d.delivering.Lock()
	defer d.delivering.Unlock()
	w := waiting{next.Rows, int64(next.Rows)}
	r := &shelved{}
	if next.Rows > 0 {
		r = d.slot(d.delivered, next.Rows)
	}
	r.arrays, r.memory = next.Arrays, next.Memory
	if r.memory != nil {
		w.weight = max(w.weight, int64(next.Memory.Bytes())*int64(d.splitRows)/d.aheadBytes)
	}
	if next.Rows <= 0 {
		r.free()
		return ctx.Err()
	}
	d.delivered++
	d.queued.Add(w.weight)
	d.queue <- w
	for d.queued.Load() >= int64(d.splitRows) {
		select {
		case <-d.claimed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

// claim waits for one batch, and adds those that are queued behind it.
func (d *deliveries) claim(ctx context.Context) (span, error) {
	claimed, weight := span{d.next.record, d.next.from, 0}, int64(0)
	defer func() {
		d.queued.Add(-weight)
		select {
		case d.claimed <- struct{}{}:
		default:
		}
	}()
	for max(int64(claimed.rows), weight) < int64(d.splitRows) && (claimed.rows == 0 || d.next.rows > 0 || len(d.queue) > 0) {
		if d.next.rows == 0 {
			select {
			case w, ok := <-d.queue:
				if !ok {
					return span{}, d.err
				}
				d.next.rows, weight = w.rows, weight+w.weight
			case <-ctx.Done():
				return span{}, ctx.Err()
			}
		}
		rows := min(d.next.rows, d.splitRows)
		claimed.rows += rows
		d.next.from, d.next.rows = d.next.from+rows, d.next.rows-rows
		if d.next.rows == 0 {
			d.next = span{record: d.next.record + 1}
		}
	}
	return claimed, nil
}

func (d *deliveries) acquire(claimed span, into *run) error {
	for record, left := claimed.record, claimed.from+claimed.rows; left > 0; record++ {
		r := d.slot(record, 0)
		into.add(r.rows, r.arrays)
		into.recycled, left = into.recycled || r.memory != nil && r.memory.Recycles, left-r.rows
	}
	return nil
}

func (d *deliveries) Close() {
	d.stop()
	for range d.queue { // it is closed when the function has returned
	}
	d.clear()
}

// Lend implements [batch.Lender] for deliveries that consist mostly of the columns that are asked for.
func (c *recordCursor) Lend(dst []batch.Array, columns []int) (bytes int) {
	d, ok := c.records.(*deliveries)
	if !ok {
		return 0
	}
	memory, used := d.slot(c.taken.record+c.record, 0).memory, 0
	if memory == nil {
		return 0
	}
	for i, column := range columns {
		a := &c.run.columns[column][c.record]
		dst[i] = batch.Array{Data: a.Data, From: a.From + c.from, Rows: c.rows}
		used += int(batch.ArrayBytes(a.Data))
	}
	if bytes = memory.Bytes(); bytes < used || bytes > 2*used {
		return 0
	}
	return bytes
}
