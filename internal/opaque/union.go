package opaque

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var errEmptyUnion = errors.New("opaque: a union of no children cannot hold a NULL")

// union is the layout of values that each lie in the child that their type code
// selects: at an offset if the union is dense, and in the same slot if sparse.
type union struct {
	children []*node
	codes    []arrow.UnionTypeCode // by child
	childOf  []int                 // by code
	dense    bool
	offsets  ints
	in       []byte
	out      buffer
}

func (l *union) bind(buffers []*memory.Buffer) {
	l.in, l.offsets.in = bytesAt(buffers, 1), bytesAt(buffers, 2)
}

// locate returns where the input keeps the value at position i.
func (l *union) locate(i int) (child, slot int) {
	if l.dense {
		return l.childOf[l.in[i]], l.offsets.at(i)
	}
	return l.childOf[l.in[i]], i
}

func (l *union) refersToNull(i int) bool {
	child, slot := l.locate(i)
	return child == 0 && l.children[0].isNull(slot)
}

func (l *union) encode(w *writer, i, n int) {
	for j := range n {
		child, slot := l.locate(i + j)
		w.number(child)
		l.children[child].encode(w, slot, 1)
	}
}

func (l *union) decode(r *reader, n int) {
	for range n {
		l.choose(r, r.number()).decode(r, 1)
	}
}

func (l *union) pad(r *reader, n int, null bool) {
	if len(l.children) == 0 {
		r.err = errEmptyUnion
		return
	}
	for range n {
		l.choose(r, 0).pad(r, 1, null)
	}
}

// choose appends a slot that selects a child, and returns that child for the
// caller to append the value to.
func (l *union) choose(r *reader, child int) *node {
	chosen := l.children[child]
	l.out = append(l.out, byte(l.codes[child]))
	if l.dense {
		l.offsets.put(r, chosen.length)
		return chosen
	}
	for _, other := range l.children {
		if other != chosen {
			other.fill(r, 1)
		}
	}
	return chosen
}

func (l *union) finish(mem memory.Allocator) []*memory.Buffer {
	if l.dense {
		return []*memory.Buffer{l.out.flush(mem), l.offsets.out.flush(mem)}
	}
	return []*memory.Buffer{l.out.flush(mem)}
}
