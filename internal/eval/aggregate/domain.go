package aggregate

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A value is one of any type, as a state holds it. Values order by their words. A word says all,
// except for text of over 7 bytes and decimals beyond 63 bits, which are also there whole.
type value struct {
	word  int64
	whole []byte
}

// A domain is the values of a type.
type domain struct {
	kind   batch.Kind
	nested bool
}

func domainOf(t arrow.DataType) domain { return domain{batch.KindOf(t), batch.IsOpaque(t)} }

func orderedDomain(t arrow.DataType) (domain, error) {
	if batch.IsOpaque(t) {
		return domain{}, fmt.Errorf("values of the type %s have no order", t)
	}
	return domainOf(t), nil
}

// wholes returns how many addresses go with a word: 1 if it may not say all, and else 0.
func (d domain) wholes() int {
	if d.kind.OneWord() {
		return 0
	}
	return 1
}

// continues reports whether a word stands for more than one value.
func (d domain) continues(word int64) bool {
	return d.kind == batch.Bytes && uint8(word) > kernels.StringWordBytes ||
		d.kind == batch.Int128 && (word == math.MinInt64 || word == math.MaxInt64)
}

// compare orders the wholes of two values.
func (d domain) compare(a, b []byte) int {
	if d.kind == batch.Int128 {
		return value{whole: a}.decimal().Compare(value{whole: b}.decimal())
	}
	return bytes.Compare(a, b)
}

// further returns a word that orders wholes whose words up to that depth are equal, and whether it still continues.
func (d domain) further(whole []byte, depth int) (word int64, continues bool) {
	if d.kind == batch.Bytes {
		word = kernels.TextOrderWord(whole, depth*kernels.StringWordBytes, len(whole))
		return word, d.continues(word)
	}
	wide := value{whole: whole}.decimal()
	if depth == 1 {
		return wide.Hi, true
	}
	return int64(wide.Lo ^ 1<<63), false
}

// ofBytes returns the value of text, or of a decimal's 16 bytes.
func (d domain) ofBytes(whole []byte) value {
	v := value{whole: whole}
	if d.kind == batch.Bytes {
		v.word = kernels.TextOrderWord(whole, 0, len(whole))
	} else {
		v.word = saturate(v.decimal())
	}
	return v
}

func saturate(wide kernels.Int128) int64 {
	if word, fits := wide.Int64(); fits {
		return word
	}
	return wide.Hi>>63 ^ math.MaxInt64
}

func (v value) decimal() kernels.Int128 {
	if v.whole == nil {
		return kernels.Wide(v.word)
	}
	return kernels.Int128{Lo: binary.LittleEndian.Uint64(v.whole), Hi: int64(binary.LittleEndian.Uint64(v.whole[8:]))}
}

// text returns the bytes of a string or binary value. It may use the buffer.
func (v value) text(buffer *[8]byte) []byte {
	if v.whole != nil {
		return v.whole
	}
	binary.BigEndian.PutUint64(buffer[:], uint64(v.word)^1<<63)
	return buffer[:uint8(v.word)]
}

// values are the rows of a vector.
type values struct {
	words    []int64
	text     *batch.Vector
	decimals []kernels.Int128 // nil if no word continues
}

// split returns a vector's values. It may use the buffer.
func (d domain) split(v *batch.Vector, arena *batch.Arena, buffer *[]int64) (all values) {
	switch {
	case d.kind == batch.Bytes:
		all.text, all.words = v.Flat(), batch.Scratch(arena, buffer, v.Len)
		data, ends := all.text.Data, all.text.Ends
		for i, start := range all.text.Starts {
			all.words[i] = kernels.TextOrderWord(data, int(start), int(ends[i]))
		}
	case d.inWords(v):
		all.words = v.Word(0)
	default:
		all.decimals, all.words = v.Int128s(), batch.Scratch(arena, buffer, v.Len)
		for i, wide := range all.decimals {
			all.words[i] = saturate(wide)
		}
	}
	return all
}

// inWords reports whether a vector's first words say all.
func (d domain) inWords(v *batch.Vector) bool {
	if d.kind.OneWord() || !v.Kind.OneWord() {
		return v.Kind.OneWord()
	}
	lo, hi := kernels.MinMax(v.Word(0), nil)
	return !d.continues(lo) && !d.continues(hi)
}

func (all *values) at(row int) value {
	v := value{word: all.words[row]}
	if all.text != nil {
		v.whole = all.text.At(row)
	} else if all.decimals != nil {
		v.whole = batch.View[byte](all.decimals[row : row+1])
	}
	return v
}

// join sets out to n values. It may ask for each twice.
func (d domain) join(out *batch.Vector, n int, at func(i int) value) error {
	switch d.kind {
	case batch.Bytes:
		var buffer [8]byte
		return out.SetText(n, func(i int) []byte { return at(i).text(&buffer) })
	case batch.Int128:
		for i, decimals := 0, batch.Make[kernels.Int128](out, d.kind, n); i < n; i++ {
			decimals[i] = at(i).decimal()
		}
		out.Narrow()
	default:
		out.SetWords(d.kind, n, func(words []int64) {
			for i := range words {
				words[i] = at(i).word
			}
		})
	}
	return nil
}
