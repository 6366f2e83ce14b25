// Package fault turns panics into errors, and lets a test make the engine's own steps fail.
package fault

import "sync/atomic"

// A Point is a kind of step that can fail.
type Point string

// The points.
const (
	Reserve    Point = "reservation"
	SpillWrite Point = "spill write"
	SpillRead  Point = "spill read"
)

var hook atomic.Pointer[func(Point) error]

// At returns the error that a test wants for a step, if any.
func At(p Point) error {
	if f := hook.Load(); f != nil {
		return (*f)(p)
	}
	return nil
}

// Inject has f decide the fate of every step in the process, until undo is called.
func Inject(f func(Point) error) (undo func()) {
	hook.Store(&f)
	return func() { hook.Store(nil) }
}
