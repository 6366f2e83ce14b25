package opaque

import (
	"bytes"
	"sort"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// The spans by which runs recognizes repeated padding. No value has the second.
var (
	nullSpan   = []byte{oneNull}
	fillerSpan = []byte{0}
)

// runs is the run-end encoded layout. It joins adjacent runs of equal values in
// both directions, so an encoding does not depend on how the input splits them.
type runs struct {
	ends             ints // the layout of endsNode
	endsNode, values *node
	scratch          [2]writer
	length           int    // of the output
	last             []byte // the span of the output's last run
}

func (l *runs) bind([]*memory.Buffer) {}

// end returns the position at which a run of the input ends.
func (l *runs) end(run int) int { return l.ends.at(l.endsNode.offset + run) }

// find returns the run of the input that holds position i.
func (l *runs) find(i int) int {
	return sort.Search(l.endsNode.inputLen, func(run int) bool { return l.end(run) > i })
}

func (l *runs) refersToNull(i int) bool { return l.values.isNull(l.find(i)) }

func (l *runs) encode(w *writer, i, n int) {
	run, stop := l.find(i), i+n
	current, spare := &l.scratch[0], &l.scratch[1]
	span := l.values.span(current, run)
	for ; l.end(run) < stop; run++ {
		if next := l.values.span(spare, run+1); !bytes.Equal(next, span) {
			w.number(l.end(run) - i)
			w.blob(span)
			i, span = l.end(run), next
			current, spare = spare, current
		}
	}
	w.number(stop - i)
	w.blob(span)
}

func (l *runs) decode(r *reader, n int) {
	for n > 0 {
		length := r.number()
		if span := r.blob(); l.extend(r, span, length) {
			l.values.decodeSpan(r, span)
		}
		n -= length
	}
}

func (l *runs) pad(r *reader, n int, null bool) {
	span := fillerSpan
	if null {
		span = nullSpan
	}
	if l.extend(r, span, n) {
		l.values.pad(r, 1, null)
	}
}

// extend appends n slots of one value. It reports whether they start a run,
// in which case the caller appends the value.
func (l *runs) extend(r *reader, span []byte, n int) (started bool) {
	if started = !bytes.Equal(span, l.last); started {
		l.last = span
		l.endsNode.length++
	} else {
		l.ends.out = l.ends.out[:len(l.ends.out)-l.ends.width]
	}
	l.length += n
	l.ends.put(r, l.length)
	return started
}

func (l *runs) finish(memory.Allocator) []*memory.Buffer {
	l.length, l.last = 0, nil
	return nil
}
