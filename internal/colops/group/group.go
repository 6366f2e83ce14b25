// Package group holds hash aggregation.
package group

import (
	"math/bits"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
)

// Hash is an aggregation. It is the sink of its input, and then the source of its groups.
//
//	          ┌─ few groups ──▶ the worker's own table ─────────┐ merged
//	rows ─────┤                                                 ▼
//	          └─ many groups ─▶ a queue for each partition ─▶ the partition's table
//
// A worker aggregates in a table of its own for as long as that fits the cache or reduces the
// rows well. After that it queues rows by partition, and adds a queue to the partition's shared
// table once it is long enough to repay bringing that table into the cache.
//
// Order: none.
// Memory: each group once, and for each worker one bounded table or its queues. Partitions that
// do not fit go to disk (spill.go), and so do the values of a single group (lone.go).
type Hash struct {
	*Spec
	query *colops.Query
	meter *colops.Meter
	seed  uint64

	nested  bool         // it is run by one worker, on what another has spilled
	lone    bool         // there is only one group
	partial bool         // its states go on into another aggregation, so drained values stay on their tapes
	sorting *sync.Mutex  // held by the one of all nested aggregations that sorts
	joined  int          // so many partitions are used as one, for fewer and larger blocks
	granted atomic.Int64 // its lease

	// If numbers is not 0, the one key is an int32 id below that, and a partition is a range of them, by id>>shift.
	numbers, shift int

	mu               sync.Mutex
	locals, runParts []*groups
	runSpans         []span
	shared           *[hashtable.Partitions]partition
	drained          []*colops.Tape // for each state, the values of the lone group that are on disk
}

type partition struct {
	sync.Mutex
	*groups
	spilled *spilled // if not nil, it has no groups in memory
	bytes   int      // of its groups, after the last visit
	err     error
	size    atomic.Int64 // its groups, for workers that do not hold the lock
}

// Run consumes the input, and returns the source of the keys and the aggregates.
func Run(q *colops.Query, m *colops.Meter, spec *Spec, input *colops.Pipeline) (*Result, error) {
	h := newHash(q, m, spec)
	if err := input.Into(h, m); err != nil {
		return nil, err
	}
	return h.result()
}

func newHash(q *colops.Query, m *colops.Meter, spec *Spec) *Hash {
	return &Hash{Spec: spec, query: q, meter: m, seed: rand.Uint64(), joined: 1, lone: spec.keys == 0, sorting: new(sync.Mutex)}
}

// numbered says that the one key is an id, below a count.
func (h *Hash) numbered(ids int) {
	h.numbers, h.shift = ids, bits.Len(uint(max(ids-1, 0)/hashtable.Partitions))
}

// run runs tasks on the query's workers, or on the one that a nested aggregation has.
func (h *Hash) run(tasks int, task func(i int) error) error {
	if h.nested {
		return batch.Serial(tasks, task)
	}
	return h.query.Runner(h.meter)(tasks, task)
}

func (h *Hash) result() (*Result, error) {
	r := &Result{Hash: h}
	if len(h.runSpans) > 0 && len(h.locals) == 0 && h.shared == nil && h.fitsTwice(h.runParts) {
		err := h.run(1, func(int) (err error) {
			r.parts, err = h.newStage().joinRuns(h.runSpans)
			return err
		})
		if r.Ascended = r.parts != nil; r.Ascended || err != nil {
			return r, err
		}
	}
	parts, err := h.combine()
	for _, g := range parts {
		if !g.untouched() {
			r.parts = append(r.parts, span{g, 0, g.len()})
			g.unread.Store(int64(g.len()))
		}
	}
	for i := 0; h.shared != nil && i < len(h.shared); i++ {
		if p := h.shared[i].spilled; p != nil {
			r.spilled, r.evicted = append(r.spilled, p), r.evicted+1
		}
	}
	return r, err
}

// Start implements [colops.Sink].
func (h *Hash) Start() colops.Stage {
	return h.query.Coalesce(h.meter.Arena, h.inputs, h.newStage())
}

// partitions returns the shared tables, which exist from the first call on.
func (h *Hash) partitions() *[hashtable.Partitions]partition {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.shared == nil {
		h.shared = new([hashtable.Partitions]partition)
		for i := range h.shared {
			if first := i << h.shift; h.numbers > 0 {
				h.shared[i].groups = h.newRange(first, min(max(h.numbers-first, 0), 1<<h.shift), true)
			} else {
				h.shared[i].groups = h.newGroups(true)
			}
		}
	}
	return h.shared
}
