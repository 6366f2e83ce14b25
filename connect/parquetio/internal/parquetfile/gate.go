package parquetfile

import (
	"sync"

	"github.com/volley-arrow/volley/scan"
)

// A gate lets one worker at a time through. Unlike with a mutex, the others give up the CPU
// meanwhile, which the one inside may need to get back after it has waited for a read.
type gate struct {
	mu   sync.Mutex
	busy chan struct{}
}

func (g *gate) pass(wait scan.Wait, f func() error) error {
	for g.mu.Lock(); g.busy != nil; g.mu.Lock() {
		busy := g.busy
		g.mu.Unlock()
		if err := wait(busy); err != nil {
			return err
		}
	}
	g.busy = make(chan struct{})
	g.mu.Unlock()
	defer func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		close(g.busy)
		g.busy = nil
	}()
	return f()
}
