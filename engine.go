package volley

import (
	"context"
	"iter"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/volley-arrow/volley/spillfile"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
)

// A Config sets up an [Engine]. The zero value is right for most programs.
type Config struct {
	// Workers is how many goroutines compute at once, for all queries. The default is GOMAXPROCS.
	Workers int
	// MemoryLimit is the bytes that all queries together may hold. The default is half of
	// GOMEMLIMIT, the cgroup's limit or the machine's memory, whichever is least.
	MemoryLimit int64
	// SpillDir is where operators write what does not fit. The default is os.TempDir().
	SpillDir string
	// SpillLimit is the bytes that may be on disk. 0 is no limit, and a negative one forbids spilling.
	SpillLimit int64
	// SpillCompression says whether spills are compressed, with Zstandard. By default they are where it pays.
	SpillCompression spillfile.Compression
	// Allocator gives the memory of output batches. By default, that of numbers is reused once
	// they are released, and that of text is left to the garbage collector.
	Allocator memory.Allocator
}

// An Engine runs queries, which share its workers and its memory. It is safe for concurrent use.
type Engine struct {
	config Config
	budget *batch.Budget
	slots  colops.Slots
	disk   *spillfile.Quota

	mu      sync.Mutex
	running map[*colops.Query]bool
	started int64
	closed  bool
}

// New returns an engine. It starts no goroutine until a query needs one.
func New(config Config) *Engine {
	if config.Workers <= 0 {
		config.Workers = runtime.GOMAXPROCS(0)
	}
	if config.MemoryLimit <= 0 {
		config.MemoryLimit = defaultMemoryLimit()
	}
	return &Engine{
		config:  config,
		budget:  batch.NewBudget(nil, config.MemoryLimit),
		disk:    spillfile.NewQuota(max(config.SpillLimit, 0)),
		slots:   make(colops.Slots, config.Workers),
		running: map[*colops.Query]bool{},
	}
}

func defaultMemoryLimit() int64 {
	least := uint64(debug.SetMemoryLimit(-1))
	for _, provider := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem} {
		if limit, err := provider(); err == nil {
			least = min(least, limit)
		}
	}
	return int64(least / 2)
}

// Run prepares a plan and runs it, as [Stmt.Run] does.
func (e *Engine) Run(ctx context.Context, p Plan, opts ...Option) iter.Seq2[arrow.RecordBatch, error] {
	return (&Stmt{engine: e, step: p.step}).Run(ctx, opts...)
}

// Prepare reports every error of name or type in a plan, and returns a statement that can run many times.
func (e *Engine) Prepare(p Plan) (*Stmt, error) {
	s := &Stmt{engine: e, step: p.step}
	var err error
	if s.usual, err = s.plan(0); err != nil {
		return nil, err
	}
	return s, nil
}

// Stats is an engine's state at one moment.
type Stats struct {
	MemoryInUse, PeakMemory, MemoryLimit int64 // bytes
	SpillInUse                           int64 // bytes
	QueriesRunning                       int
	QueriesStarted                       int64
}

// Stats returns the engine's state.
func (e *Engine) Stats() Stats {
	e.mu.Lock()
	defer e.mu.Unlock()
	return Stats{
		MemoryInUse: e.budget.Used(), PeakMemory: e.budget.Peak(), MemoryLimit: e.budget.Limit(),
		SpillInUse: e.disk.Used(), QueriesRunning: len(e.running), QueriesStarted: e.started,
	}
}

// Close makes running and later queries fail with [ErrClosed]. It does not wait for their
// loops to end, so it may be called from one; each frees its memory when it does.
func (e *Engine) Close() error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.closed = true
	for q := range e.running {
		q.Fail(ErrClosed)
	}
	return nil
}

func (e *Engine) admit(q *colops.Query) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closed {
		q.Fail(ErrClosed)
	}
	e.running[q] = true
	e.started++
}

func (e *Engine) dismiss(q *colops.Query) {
	q.Close()
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.running, q)
}
