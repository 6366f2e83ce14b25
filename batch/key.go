package batch

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/volley-arrow/volley/kernels"
)

// This file defines equality, order and hash for every operator. They ignore NULLs unless they
// say otherwise, and the vectors that they relate must be of one type.

// MaxWords is the most words that [Vector.Word] gives of one value.
const MaxWords = 3

// Word returns word k of each value's key, or nil where it is zero in every row. Two values are
// equal if all their words are, unless they are text longer than the words hold.
//
// Int128 has two words and Bytes has MaxWords (see [kernels.StringWords]). Every other kind
// has one, which also orders as the values do, and is the value itself for integers but Uint64.
func (v *Vector) Word(k int) []int64 {
	switch {
	case k > 0 && v.Kind != Bytes && (k > 1 || v.Kind != Int128):
		return nil
	case v.Kind == Int64 && v.Dict == nil:
		return Values[int64](v)
	case v.derived&(hasWord<<k) == 0:
		v.encodeWord(Scratch(v.arena, v.words(k), v.Len), k)
		v.derived |= hasWord << k
	}
	return *v.words(k)
}

func (v *Vector) encodeWord(dst []int64, k int) {
	switch {
	case v.Dict != nil:
		kernels.Gather(dst, v.Dict.Word(k), v.Codes())
	case v.Kind == Bytes:
		kernels.StringWords(dst, v.Data, v.Starts, v.Ends, k*kernels.StringWordBytes)
	case v.Kind == Float32:
		kernels.FloatWords(dst, Values[float32](v), v.Ahead)
	case v.Kind == Float64:
		kernels.FloatWords(dst, Values[float64](v), v.Ahead)
	case v.Kind == Uint64:
		clear(dst)
		kernels.Pack(dst, Values[int64](v), math.MinInt64, 0)
	case v.Kind == Bool:
		bits := v.Bits()
		for i := range dst {
			dst[i] = int64(bits[i>>6] >> (i & 63) & 1)
		}
	case v.Kind == Int128 && k == 0:
		kernels.Narrow(dst, Values[kernels.Int128](v), nil)
	case v.Kind == Int128:
		for i, value := range Values[kernels.Int128](v) {
			dst[i] = value.Hi + int64(value.Lo>>63) // zero for a value that Int64 can hold too
		}
	default:
		Convert(dst, v)
	}
}

// WordAt returns the one word of a row of a flat vector, without encoding the others.
func (v *Vector) WordAt(row int) int64 {
	switch v.Kind {
	case Int64:
		return View[int64](v.Data)[row]
	case Int32:
		return int64(View[int32](v.Data)[row])
	case Float64:
		return kernels.FloatWord(View[float64](v.Data)[row])
	case Float32:
		return kernels.FloatWord(float64(View[float32](v.Data)[row]))
	case Uint64:
		return View[int64](v.Data)[row] ^ math.MinInt64
	case Uint32:
		return int64(View[uint32](v.Data)[row])
	case Int16:
		return int64(View[int16](v.Data)[row])
	case Uint16:
		return int64(View[uint16](v.Data)[row])
	case Int8:
		return int64(int8(v.Data[row]))
	case Uint8:
		return int64(v.Data[row])
	}
	return int64(v.Data[row>>3] >> (row & 7) & 1)
}

// SetWords is the inverse of [Vector.Word], for the kinds that have one word.
// It sets v to the n values whose words fill writes.
func (v *Vector) SetWords(kind Kind, n int, fill func(words []int64)) {
	words := View[int64](Scratch(v.arena, &v.own.spare, 8*n))
	fill(words)
	switch kind {
	case Bool:
		kernels.InRange(v.MakeBits(len(words)), words, 1, 1, nil)
	case Float32:
		for i, dst := 0, Make[float32](v, kind, len(words)); i < len(dst); i++ {
			dst[i] = float32(kernels.WordFloat(words[i]))
		}
	case Float64:
		for i, dst := 0, Make[float64](v, kind, len(words)); i < len(dst); i++ {
			dst[i] = kernels.WordFloat(words[i])
		}
	case Uint64:
		for i := range words {
			words[i] ^= math.MinInt64
		}
		fallthrough
	default:
		v.SetIntegers(kind, words)
	}
}

// Hash sets dst to a hash of each row of the keys. NULL is a value here. The hash depends
// only on the values and the seed, not on their layout, the machine or the process.
func Hash(dst []uint64, keys []*Vector, seed uint64) {
	for i, key := range keys {
		if words := key.hashWords(seed); i == 0 {
			kernels.Hash(dst, words, seed)
		} else {
			kernels.HashMore(dst, words)
		}
	}
}

// Fingerprints is like [Hash], for a user that scrambles the words itself, and so gives a key
// of one word as it is. It may use the buffer.
func Fingerprints(keys []*Vector, seed uint64, arena *Arena, buffer *[]uint64) []int64 {
	if len(keys) == 1 {
		return keys[0].hashWords(seed)
	}
	Hash(Scratch(arena, buffer, keys[0].Len), keys, seed)
	return View[int64](*buffer)
}

// hashWords returns one word for each row, which stands for the whole value.
func (v *Vector) hashWords(seed uint64) []int64 {
	oneWord := v.Kind.OneWord()
	if oneWord && v.Valid == nil {
		return v.Word(0)
	}
	if v.derived&hasHashes != 0 && v.own.hashSeed == seed {
		return *v.words(MaxWords)
	}
	dst := Scratch(v.arena, v.words(MaxWords), v.Len)
	switch {
	case oneWord:
		copy(dst, v.Word(0))
	case v.Dict != nil:
		kernels.Gather(dst, v.Dict.hashWords(seed), v.Codes())
	case v.Kind == Bytes:
		data, starts, ends := v.Data, v.Starts[:len(dst)], v.Ends[:len(dst)]
		for i := range dst {
			dst[i] = int64(xxh3.HashSeed(data[starts[i]:ends[i]], seed))
		}
	default:
		low := v.Word(0)
		for i, high := range v.Word(1) {
			dst[i] = low[i] ^ int64(kernels.Mix(uint64(high)*(kernels.Mix(^seed)|1))) // Mix(0) is 0
		}
	}
	for row := range v.Valid.Unmarked(v.Len) {
		dst[row] = int64(kernels.Mix(^seed))
	}
	v.derived, v.own.hashSeed = v.derived|hasHashes, seed
	return dst
}

// Equal marks the rows in which a equals b.
func Equal(dst kernels.Mask, a, b *Vector) {
	switch {
	case a.Kind == Bytes:
		a, b = a.Flat(), b.Flat()
		(&kernels.Texts{Data: a.Data, Starts: a.Starts, Ends: a.Ends}).Same(dst, &kernels.Texts{Data: b.Data, Starts: b.Starts, Ends: b.Ends})
	case a.Kind == Int128 || b.Kind == Int128:
		kernels.CompareWide(dst, a.Int128s(), b.Int128s(), 0)
	case a.Kind == Int32 && b.Kind == Int32:
		kernels.Equal(dst, Values[int32](a.Flat()), Values[int32](b.Flat()))
	default:
		kernels.Equal(dst, a.Word(0), b.Word(0))
	}
}

// Same is like [Equal], except that NULL equals NULL and nothing else.
func Same(dst kernels.Mask, a, b *Vector) {
	Equal(dst, a, b)
	if a.Valid == nil || b.Valid == nil {
		dst.And(a.Valid)
		dst.And(b.Valid)
		return
	}
	for i := range dst {
		dst[i] = dst[i]&a.Valid[i]&b.Valid[i] | ^(a.Valid[i] | b.Valid[i])
	}
	dst.Trim(a.Len)
}

// InRange marks the rows whose one word is from lo to hi, without encoding the words.
func InRange(dst kernels.Mask, v *Vector, lo, hi int64) {
	switch kind := v.Kind; {
	case lo > hi:
		clear(dst)
	case v.Dict != nil || kind == Bool || kind == Int64:
		kernels.InRange(dst, v.Word(0), lo, hi, v.Ahead)
	case kind == Int8:
		clamped[int8](dst, v, lo, hi, math.MinInt8, math.MaxInt8)
	case kind == Int16:
		clamped[int16](dst, v, lo, hi, math.MinInt16, math.MaxInt16)
	case kind == Int32:
		clamped[int32](dst, v, lo, hi, math.MinInt32, math.MaxInt32)
	case kind == Uint8:
		clamped[uint8](dst, v, lo, hi, 0, math.MaxUint8)
	case kind == Uint16:
		clamped[uint16](dst, v, lo, hi, 0, math.MaxUint16)
	case kind == Uint32:
		clamped[uint32](dst, v, lo, hi, 0, math.MaxUint32)
	case kind == Uint64:
		kernels.InRange(dst, Values[uint64](v), uint64(lo)^1<<63, uint64(hi)^1<<63, v.Ahead)
	default:
		floatsInRange(dst, v, lo, hi)
	}
}

func clamped[T kernels.Integer](dst kernels.Mask, v *Vector, lo, hi, least, greatest int64) {
	if lo > greatest || hi < least {
		clear(dst)
		return
	}
	kernels.InRange(dst, Values[T](v), T(max(lo, least)), T(min(hi, greatest)), v.Ahead)
}

func floatsInRange(dst kernels.Mask, v *Vector, lo, hi int64) {
	infinity, nan := kernels.FloatWord(math.Inf(1)), kernels.FloatWord(math.NaN())
	withNaN := lo <= nan && nan <= hi
	if withNaN { // mark the numbers that are out of range, and invert
		lo, hi = -infinity, max(lo, -infinity)-1
	}
	lo, hi = max(lo, -infinity), min(hi, infinity)
	switch low, high := kernels.WordFloat(lo), kernels.WordFloat(hi); {
	case lo > hi:
		clear(dst)
	case v.Kind == Float64:
		kernels.InRangeFloat(dst, Values[float64](v), low, high, v.Ahead)
	default:
		kernels.InRangeFloat(dst, Values[float32](v), -floor32(-low), floor32(high), v.Ahead)
	}
	if withNaN {
		dst.Not(v.Len)
	}
}

// floor32 returns the greatest float32 that is not above f.
func floor32(f float64) float32 {
	rounded := float32(f)
	if float64(rounded) > f {
		return math.Nextafter32(rounded, float32(math.Inf(-1)))
	}
	return rounded
}
