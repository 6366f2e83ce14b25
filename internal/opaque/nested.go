package opaque

import "github.com/apache/arrow-go/v18/arrow/memory"

// list is the layout of lists and maps, whose elements lie between offsets.
type list struct {
	offsets  ints
	elements *node
}

func (l *list) bind(buffers []*memory.Buffer) { l.offsets.in = bytesAt(buffers, 1) }

func (l *list) encode(w *writer, i, n int) {
	start := l.offsets.at(i)
	for j := range n {
		end := l.offsets.at(i + j + 1)
		w.number(end - start)
		l.elements.encode(w, start, end-start)
		start = end
	}
}

func (l *list) decode(r *reader, n int) {
	for range n {
		l.elements.decode(r, r.number())
		l.offsets.putEnd(r, l.elements.length, 1)
	}
}

func (l *list) pad(r *reader, n int, _ bool) { l.offsets.putEnd(r, l.elements.length, n) }

func (l *list) finish(mem memory.Allocator) []*memory.Buffer {
	l.offsets.open()
	return l.offsets.finish(mem)
}

// listView is the layout of lists that each have an offset and a size. They
// may overlap in the input, and never do in the output.
type listView struct {
	offsets, sizes ints
	elements       *node
}

func (l *listView) bind(buffers []*memory.Buffer) {
	l.offsets.in, l.sizes.in = bytesAt(buffers, 1), bytesAt(buffers, 2)
}

func (l *listView) encode(w *writer, i, n int) {
	for j := range n {
		size := l.sizes.at(i + j)
		w.number(size)
		l.elements.encode(w, l.offsets.at(i+j), size)
	}
}

func (l *listView) decode(r *reader, n int) {
	for range n {
		size := r.number()
		l.offsets.put(r, l.elements.length)
		l.sizes.put(r, size)
		l.elements.decode(r, size)
	}
	if uint64(l.elements.length) > l.offsets.limit {
		r.err = ErrTooLarge
	}
}

func (l *listView) pad(r *reader, n int, null bool) {
	l.offsets.pad(r, n, null)
	l.sizes.pad(r, n, null)
}

func (l *listView) finish(mem memory.Allocator) []*memory.Buffer {
	return []*memory.Buffer{l.offsets.out.flush(mem), l.sizes.out.flush(mem)}
}

// tuple is the layout of values that take stride slots in every child: structs,
// fixed-size lists and, with no children, the null type.
type tuple struct {
	children []*node
	stride   int
}

func (l *tuple) bind([]*memory.Buffer) {}

func (l *tuple) encode(w *writer, i, n int) {
	for _, child := range l.children {
		child.encode(w, i*l.stride, n*l.stride)
	}
}

func (l *tuple) decode(r *reader, n int) {
	for _, child := range l.children {
		child.decode(r, n*l.stride)
	}
}

func (l *tuple) pad(r *reader, n int, _ bool) {
	for _, child := range l.children {
		child.fill(r, n*l.stride)
	}
}

func (l *tuple) finish(memory.Allocator) []*memory.Buffer { return nil }
