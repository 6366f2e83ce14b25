package volley

import (
	"cmp"
	"context"
	"iter"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/spillfile"
)

// A Config sets up an [Engine]. The zero value is right for most programs.
type Config struct {
	// Workers is how many goroutines compute at once, for all queries. The default is GOMAXPROCS.
	Workers int
	// MemoryLimit is the bytes that all queries together may hold. The default is half of
	// GOMEMLIMIT, the cgroup's limit or the machine's memory, whichever is least.
	MemoryLimit int64
	// MaxQueued is how many queries may wait for memory; one more fails with [ErrQueueFull].
	// The default is 10,000, and a negative number lets none wait.
	MaxQueued int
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
	gate   *colops.Gate
	disk   *spillfile.Quota
}

const defaultMaxQueued = 10_000

// New returns an engine. It starts no goroutine until a query needs one.
func New(config Config) *Engine {
	if config.Workers <= 0 {
		config.Workers = runtime.GOMAXPROCS(0)
	}
	if config.MemoryLimit <= 0 {
		config.MemoryLimit = defaultMemoryLimit()
	}
	var budget *batch.Budget
	if debug.SetMemoryLimit(-1) < math.MaxInt64 { // GOMEMLIMIT holds only for what the collector sees
		budget = batch.NewBudget(nil, config.MemoryLimit)
	} else {
		budget = batch.NewOffHeapBudget(config.MemoryLimit)
	}
	return &Engine{
		config: config,
		budget: budget,
		gate:   colops.NewGate(budget, config.Workers, max(cmp.Or(config.MaxQueued, defaultMaxQueued), 0)),
		disk:   spillfile.NewQuota(max(config.SpillLimit, 0)),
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

// Stats is an engine's state at one moment. Memory and spills are in bytes.
type Stats struct {
	MemoryInUse, PeakMemory, MemoryLimit int64
	MemoryGranted                        int64 // guaranteed to the running queries on admission, whether or not they use it
	MemoryLeased                         int64 // lent to their operators on top of that

	SpillInUse   int64
	SpilledBytes int64 // ever written

	QueriesRunning, QueriesQueued int
	QueriesStarted                int64         // ever admitted
	QueriesRejected               int64         // with [ErrQueueFull]
	QueueTime                     time.Duration // the sum of the waits that have ended

	Workers, WorkersBusy int
	WorkersWaiting       int // for their turn
}

// Stats returns the engine's state.
func (e *Engine) Stats() Stats {
	load := e.gate.Load()
	return Stats{
		MemoryInUse: e.budget.Used(), PeakMemory: e.budget.Peak(), MemoryLimit: e.budget.Limit(),
		MemoryGranted: load.Granted, MemoryLeased: load.Leased,
		SpillInUse: e.disk.Used(), SpilledBytes: e.disk.Written(),
		QueriesRunning: load.Running, QueriesQueued: load.Queued, QueriesStarted: load.Started, QueriesRejected: load.Rejected, QueueTime: load.Waited,
		Workers: e.config.Workers, WorkersBusy: load.Busy, WorkersWaiting: load.Waiting,
	}
}

// Close makes running, queued and later queries fail with [ErrClosed]. It does not wait for their
// loops to end, so it may be called from one; each frees its memory when it does.
func (e *Engine) Close() error {
	e.gate.Close()
	return nil
}
