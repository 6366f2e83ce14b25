package opaque

import "github.com/apache/arrow-go/v18/arrow/memory"

// dictionary is the layout of indices into an array of values. Equal values
// have equal spans, so the output finds its duplicates without decoding them.
type dictionary struct {
	indices ints
	values  *node
	scratch writer
	entries map[string]int // the output's index for each span
}

func (l *dictionary) bind(buffers []*memory.Buffer) { l.indices.bind(buffers) }

func (l *dictionary) refersToNull(i int) bool { return l.values.isNull(l.indices.at(i)) }

func (l *dictionary) encode(w *writer, i, n int) {
	for j := range n {
		w.blob(l.values.span(&l.scratch, l.indices.at(i+j)))
	}
}

func (l *dictionary) decode(r *reader, n int) {
	for range n {
		span := r.blob()
		index, ok := l.entries[string(span)]
		if !ok {
			index = l.values.length
			l.entries[string(span)] = index
			l.values.decodeSpan(r, span)
		}
		l.indices.put(r, index)
	}
}

// pad appends index zero. A filler thus borrows whichever entry comes first,
// and cannot overflow an index type that the values alone fit.
func (l *dictionary) pad(r *reader, n int, null bool) { l.indices.pad(r, n, null) }

func (l *dictionary) finish(mem memory.Allocator) []*memory.Buffer {
	clear(l.entries)
	return l.indices.finish(mem)
}
