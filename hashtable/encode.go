package hashtable

import (
	"math"
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

const (
	nullField       = batch.MaxWords
	fieldsPerColumn = batch.MaxWords + 1

	// continued is the least word of text that goes on in a further word.
	continued = 2 << (8 * kernels.StringWordBytes)
)

// hashMask keeps every bit of a hash, except in tests of collisions.
var hashMask uint64 = math.MaxUint64

// observe widens the ranges that the layout has seen to cover the keys.
func (c *Cursor) observe(l *layout, keys []*batch.Vector) {
	if l.form == hashed {
		return
	}
	for i, key := range keys {
		if l.tooLong && key.Kind == batch.Bytes {
			continue
		}
		fields, someRow := l.fields[i*fieldsPerColumn:], 0
		fields[nullField].see(0, 0)
		if key.Valid != nil {
			fields[nullField].see(1, 1)
			if key.Valid.Count() == 0 {
				continue
			}
			someRow = firstMarked(key.Valid)
		}
		more := true
		for k := range batch.MaxWords {
			var lo, hi int64
			if more {
				if words := key.Word(k); words != nil {
					lo, hi = kernels.MinMax(c.withNullsAs(words[someRow], words, key.Valid), key.Ahead)
				}
			}
			fields[k].see(lo, hi)
			more = key.Kind != batch.Bytes || hi >= continued
		}
		l.tooLong = l.tooLong || more && key.Kind == batch.Bytes
	}
}

func firstMarked(mask kernels.Mask) int {
	i := 0
	for mask[i] == 0 {
		i++
	}
	return i<<6 + bits.TrailingZeros64(mask[i])
}

// withNullsAs returns words with a filler in the rows that are NULL.
func (c *Cursor) withNullsAs(filler int64, words []int64, valid kernels.Mask) []int64 {
	if valid == nil {
		return words
	}
	filled := batch.Scratch(c.arena, &c.words, len(words))
	copy(filled, words)
	for row := range valid.Unmarked(len(words)) {
		filled[row] = filler
	}
	return filled
}

// encode sets c.hashes and c.extra to what the table holds for each key. With check, the keys
// need not have been observed, and it returns those that the layout can hold, or nil for all.
func (c *Cursor) encode(t *Table, keys []*batch.Vector, check bool) (fits kernels.Mask) {
	n, l := keys[0].Len, &t.layout
	codes := batch.View[int64](batch.Scratch(c.arena, &c.hashes, n))
	if c.extra = c.allZero(n); l.hasExtras() {
		c.extra = batch.Scratch(c.arena, &c.extras, n)
		clear(c.extra)
	}
	if l.form == hashed {
		if batch.Hash(c.hashes, keys, t.seed); hashMask != math.MaxUint64 {
			for i := range c.hashes {
				c.hashes[i] &= hashMask
			}
		}
		return nil
	}

	clear(codes)
	for i := range l.fields {
		f := &l.fields[i]
		if f.bits == 0 && !check {
			continue
		}
		words := c.fieldWords(f, keys[i/fieldsPerColumn], i%fieldsPerColumn)
		if words == nil {
			continue
		}
		if check && f.bits < 64 {
			fits = c.restrict(fits, words, f)
		}
		if f.bits > 0 && f.shift < 64 {
			kernels.Pack(codes, words, f.base, f.shift)
		}
		if f.bits > 0 && f.shift+f.bits > 64 {
			kernels.Pack(c.extra, words, f.base, f.shift-64)
		}
	}
	switch {
	case l.form == array:
		for row := range fits.Unmarked(n) {
			codes[row] = 0 // to stay within the array
		}
	case l.bits <= 64:
		kernels.Hash(c.hashes, codes, t.seed)
	default: // still reversible, since the extra is stored too
		seeds := batch.Scratch(c.arena, &c.words, n)
		kernels.Hash(batch.View[uint64](seeds), c.extra, t.seed)
		kernels.HashMore(c.hashes, seeds)
	}
	return fits
}

// fieldWords returns a key's words for its field k, or nil if the field has nothing to say of them.
func (c *Cursor) fieldWords(f *field, key *batch.Vector, k int) []int64 {
	onlyZero := f.bits == 0 && f.base == 0
	var words []int64
	switch {
	case k == nullField && key.Valid != nil:
		words = batch.Scratch(c.arena, &c.words, key.Len)
		clear(words)
		for row := range key.Valid.Unmarked(key.Len) {
			words[row] = 1
		}
		return words
	case k == nullField:
	case onlyZero && k > 0 && key.Kind == batch.Bytes: // the word before says whether text goes on
	default:
		words = key.Word(k)
	}
	if words == nil {
		if onlyZero {
			return nil
		}
		words = c.allZero(key.Len)
	}
	return c.withNullsAs(f.base, words, key.Valid)
}

// restrict narrows fits, where nil is every row, to the words from a field's base to the greatest seen.
func (c *Cursor) restrict(fits kernels.Mask, words []int64, f *field) kernels.Mask {
	buffer := &c.marks
	if fits == nil {
		buffer = &c.fits
	}
	held := kernels.Mask(batch.Scratch(c.arena, buffer, kernels.MaskWords(len(words))))
	if kernels.InRange(held, words, f.base, max(f.base, f.hi), nil); fits == nil {
		return held
	}
	fits.And(held)
	return fits
}

func (c *Cursor) allZero(n int) []int64 {
	if n > len(c.zeros) {
		batch.Scratch(c.arena, &c.zeros, n)
		c.zeros = c.zeros[:cap(c.zeros)]
		clear(c.zeros)
	}
	return c.zeros[:n]
}
