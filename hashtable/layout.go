package hashtable

import (
	"math"
	"math/bits"
)

type form uint8

const (
	array form = iota
	packed
	hashed
)

const (
	packedBits = 96

	// An array is used while it has at most so many cells for each key, where it takes
	// no more memory than buckets do, or is small anyway.
	cellsPerKey = 16
	smallArray  = 4096
)

// A layout says how keys are packed. Each column has a field for each of its words,
// and then one that is 1 for NULL.
type layout struct {
	form    form
	fields  []field
	bits    int
	tooLong bool // some text has more bytes than its words hold
}

// A field holds word-base, in the given bits of the packed key.
type field struct {
	lo, hi      int64 // the words seen; lo > hi if none
	base        int64
	bits, shift int
	planned     [2]int64 // lo and hi at the last plan
	needed      int      // bits, less those that were handed out as spare
}

func newLayout(columns int) layout {
	l := layout{fields: make([]field, columns*fieldsPerColumn)}
	for i := range l.fields {
		l.fields[i].lo, l.fields[i].hi = math.MaxInt64, math.MinInt64
	}
	return l
}

func (f *field) see(lo, hi int64) { f.lo, f.hi = min(f.lo, lo), max(f.hi, hi) }

// last returns the greatest word that the field can hold.
func (f *field) last() int64 { return f.base + (1<<f.bits - 1) }

func (f *field) holdsSeen() bool { return f.lo > f.hi || f.base <= f.lo && f.hi <= f.last() }

func (f *field) spread() uint64 {
	if f.lo > f.hi {
		return 0
	}
	return uint64(f.hi - f.lo)
}

// holdsSeen reports whether the keys that were seen can be encoded as the layout stands.
func (l *layout) holdsSeen() bool {
	if l.form == hashed {
		return true
	}
	for i := range l.fields {
		if !l.fields[i].holdsSeen() {
			return false
		}
	}
	return !l.tooLong
}

func (l *layout) hasExtras() bool { return l.form == hashed || l.bits > 64 }

// bestForm returns the smallest form for so many keys, whose fields need that many bits.
func (l *layout) bestForm(keys, needed int) form {
	switch {
	case l.tooLong || needed > packedBits || l.form == hashed:
		return hashed
	case needed < 31 && 1<<needed <= max(smallArray, cellsPerKey*keys):
		return array
	}
	return packed
}

// neededBits returns the bits that the keys seen take. A field that has outgrown its bits
// gains at least one, so that keys which keep rising are encoded anew only log n times.
func (l *layout) neededBits(planned bool) int {
	total := 0
	for i := range l.fields {
		f := &l.fields[i]
		f.needed = max(f.needed, bits.Len64(f.spread()))
		if planned && !f.holdsSeen() {
			f.needed = min(max(f.needed, f.bits+1), 64)
		}
		total += f.needed
	}
	return total
}

// plan chooses the form and the fields. With room, it leaves what it can for keys to come.
func (l *layout) plan(keys int, planned, room bool) {
	needed := l.neededBits(planned)
	if l.form = l.bestForm(keys, needed); l.form == hashed {
		return
	}
	for i := range l.fields {
		l.fields[i].bits = l.fields[i].needed
	}
	if l.form == packed {
		l.handOut(needed)
	}
	l.bits = 0
	for i := range l.fields {
		f := &l.fields[i]
		f.shift, f.base = l.bits, f.lo
		l.bits += f.bits
		if f.lo > f.hi {
			f.base = 0
			continue
		}
		// The slack goes to both sides, but the field's range stays within int64.
		slack := (1<<f.bits - 1) - f.spread()
		below, above := uint64(f.lo)+1<<63, math.MaxInt64-uint64(f.hi)
		lower := slack - min(slack, above)
		switch {
		case !room:
		case planned && f.lo == f.planned[0]: // the keys seem only to rise
			lower = max(lower, min(slack/16, below))
		default:
			lower = max(lower, min(slack/2, below))
		}
		f.base, f.planned = f.base-int64(lower), [2]int64{f.lo, f.hi}
	}
}

// handOut shares the bits that would go unused among the fields whose words differ.
func (l *layout) handOut(needed int) {
	spare := 64 - needed
	if spare < 0 {
		spare = packedBits - needed
	}
	for given := true; given; {
		given = false
		for i := range l.fields {
			if f := &l.fields[i]; spare > 0 && 0 < f.bits && f.bits < 64 {
				f.bits++
				spare--
				given = true
			}
		}
	}
}
