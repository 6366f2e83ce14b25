package beamio

import (
	"sync"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/spillfile"
)

// A worker is what the tasks of a process share.
type worker struct {
	engine *volley.Engine
	spill  *spillfile.Config // for what a shard parks; nil if spilling is forbidden
}

var process struct {
	sync.Mutex
	*worker
}

func newWorker(config volley.Config) *worker {
	w := &worker{engine: volley.New(config)}
	if config.SpillLimit >= 0 {
		w.spill = &spillfile.Config{Dir: config.SpillDir, Compression: config.SpillCompression, Quota: spillfile.NewQuota(config.SpillLimit)}
	}
	return w
}

func thisWorker() *worker {
	process.Lock()
	defer process.Unlock()
	if process.worker == nil {
		process.worker = newWorker(volley.Config{})
	}
	return process.worker
}

// Configure sets up the engine of this process. Call it from an init function, which workers run too.
// It panics if there is an engine already.
func Configure(config volley.Config) {
	process.Lock()
	defer process.Unlock()
	if process.worker != nil {
		panic("beamio: Configure must be called once, before the engine is used")
	}
	process.worker = newWorker(config)
}

// Engine returns the engine whose workers and memory all tasks in this process share. DoFns of your own may too.
func Engine() *volley.Engine { return thisWorker().engine }
