package beamio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/plan"
)

// A heldSide is a side input in the engine's memory.
type heldSide struct {
	index *volley.Index
	step  plan.Step
}

// hold indexes the elements of a side input. One without keys gets a constant, and joins read it like any table.
func (x *exchange) hold(ctx context.Context, batches []Batch) (heldSide, error) {
	source, err := x.holding(batches...)
	if err != nil {
		return heldSide{}, err
	}
	rows, keys, added := volley.From(source), x.keys, []string(nil)
	if len(keys) == 0 {
		name := "constant"
		for x.schema.HasField(name) {
			name += "'"
		}
		rows, keys, added = rows.With(expr.Lit(false).As(name)), []string{name}, []string{name}
	}
	index, err := Engine().Index(ctx, rows, keys...)
	if errors.Is(err, volley.ErrMemoryLimit) {
		err = fmt.Errorf("the side input %s is too large; a table that is not Small is shuffled instead: %w", x.name, err)
	}
	if err != nil {
		return heldSide{}, err
	}
	sidesBuilt.Inc(ctx, 1)
	return heldSide{index, plan.Unwrap(index.Plan().Drop(added...))}, nil
}

// idleTime is how long a side input that no task uses is kept. Beam does not say when a stage or a window is done.
const idleTime = time.Minute

var sideInputs = sideCache{entries: map[sideKey]*sideEntry{}}

// A sideCache lets the tasks of a process share side inputs. It drops one that is not in use after [idleTime],
// when the worker that built it is stopped, and, oldest first, while memory is short.
type sideCache struct {
	mu      sync.Mutex
	entries map[sideKey]*sideEntry
	idle    []*sideEntry // oldest first
}

type sideKey struct {
	job    string
	number int
	window beam.Window // nil for the global one
}

type sideEntry struct {
	heldSide
	err   error
	built sync.Once

	key    sideKey
	worker context.Context
	users  int
	keep   func() // calls off the dropping of an idle entry
}

// acquire returns a side input, which the caller releases. The first to ask builds it, and the others wait.
func (c *sideCache) acquire(ctx context.Context, key sideKey, build func() (heldSide, error)) (*sideEntry, error) {
	c.mu.Lock()
	e := c.entries[key]
	if e == nil || e.worker.Err() != nil { // a pipeline that is run again may have other rows
		e = &sideEntry{key: key, worker: ctx}
		c.entries[key] = e
		c.makeRoom()
	}
	c.wake(e)
	e.users++
	c.mu.Unlock()

	e.built.Do(func() {
		fault.Guard(&e.err, nil, func() (err error) { // Beam's iterators fail by panicking
			e.heldSide, err = build()
			return err
		})
	})
	if e.err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.forget(e) // so that the next attempt starts afresh
		return nil, e.err
	}
	return e, nil
}

func (c *sideCache) release(e *sideEntry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.users--; e.users > 0 {
		return
	}
	idle, cancel := context.WithTimeout(e.worker, idleTime)
	stop := context.AfterFunc(idle, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.drop(e)
	})
	e.keep, c.idle = func() { stop(); cancel() }, append(c.idle, e)
}

// makeRoom drops idle entries while over half of the engine's memory is in use.
func (c *sideCache) makeRoom() {
	for len(c.idle) > 0 {
		if stats := Engine().Stats(); stats.MemoryInUse <= stats.MemoryLimit/2 {
			return
		}
		c.drop(c.idle[0])
	}
}

// wake takes an entry from the idle ones, and reports whether it was among them.
func (c *sideCache) wake(e *sideEntry) bool {
	i := slices.Index(c.idle, e)
	if i >= 0 {
		e.keep()
		c.idle = slices.Delete(c.idle, i, i+1)
	}
	return i >= 0
}

func (c *sideCache) drop(e *sideEntry) {
	if c.wake(e) {
		c.forget(e)
		e.index.Close()
	}
}

func (c *sideCache) forget(e *sideEntry) {
	if c.entries[e.key] == e {
		delete(c.entries, e.key)
	}
}
