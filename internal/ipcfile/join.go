package ipcfile

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// join concatenates a dictionary and its deltas.
func (l *loader) join(c *column, parts []arrow.ArrayData) arrow.ArrayData {
	if len(parts) == 1 {
		return parts[0]
	}
	c.require(c.joinable(), "unsupported dictionary deltas of unions or list views")
	arrays := make([]arrow.Array, len(parts))
	for i, part := range parts {
		arrays[i] = array.MakeFromData(part)
		l.hold(arrays[i])
	}
	mem := &witness{Allocator: l.mem}
	joined, err := array.Concatenate(arrays, mem)
	if mem.refusal != nil {
		panic(mem.refusal)
	}
	if err != nil {
		refuse("cannot apply the dictionary deltas in column %q: %v", c.name, err)
	}
	l.hold(joined)
	c.validateTree(joined.Data())
	return joined.Data()
}

// joinable reports whether [array.Concatenate] is fit for a column. It does not
// know unions, and it leaks the values of list views when memory is refused.
func (c *column) joinable() bool {
	switch c.storage.ID() {
	case arrow.SPARSE_UNION, arrow.DENSE_UNION, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return false
	}
	return !slices.ContainsFunc(c.children, func(child *column) bool { return !child.joinable() })
}

// witness notes an allocator's refusal, which [array.Concatenate] recovers and
// reports in the same way as a fault in its input.
type witness struct {
	memory.Allocator
	refusal error
}

func (w *witness) Allocate(size int) []byte {
	return w.watch(func() []byte { return w.Allocator.Allocate(size) })
}

func (w *witness) Reallocate(size int, b []byte) []byte {
	return w.watch(func() []byte { return w.Allocator.Reallocate(size, b) })
}

func (w *witness) watch(allocate func() []byte) []byte {
	defer func() {
		if w.refusal != nil {
			panic(w.refusal)
		}
	}()
	defer catch(&w.refusal)
	return allocate()
}
