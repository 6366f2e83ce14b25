package beamio

import (
	"fmt"
	"sync"
)

// A registry holds what cannot be sent to a worker, under names that can.
type registry[T any] struct{ entries sync.Map }

func (r *registry[T]) add(kind, name string, entry T) {
	if name == "" {
		panic(fmt.Sprintf("beamio: a %s needs a name", kind))
	}
	if _, taken := r.entries.LoadOrStore(name, entry); taken {
		panic(fmt.Sprintf("beamio: the %s %q is registered twice", kind, name))
	}
}

func (r *registry[T]) find(name string) (T, bool) {
	value, _ := r.entries.Load(name)
	entry, ok := value.(T)
	return entry, ok
}
