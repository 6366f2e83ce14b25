package aggregate

import (
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/kernels"
)

// bounds are what a value from outside must keep to, to be valid Arrow of some type.
type bounds struct {
	domain
	width  int            // of fixed-size binary, or else -1
	utf8   bool           // it is text and not binary
	lo, hi kernels.Int128 // of what is held in integers
}

func boundsOf(t arrow.DataType) bounds {
	b := bounds{domain: domainOf(t), width: -1}
	switch t := batch.StorageType(t).(type) {
	case *arrow.FixedSizeBinaryType:
		b.width = t.ByteWidth
	case arrow.BinaryDataType:
		b.utf8 = t.IsUtf8()
	case arrow.FixedWidthDataType:
		if b.kind != batch.Bool && b.kind != batch.Bytes && !b.kind.IsFloat() {
			b.lo, b.hi = eval.Limits(t)
		}
	}
	return b
}

// holds reports whether the type has a value.
func (b *bounds) holds(v value) bool {
	switch b.kind {
	case batch.Bytes:
		return (b.width < 0 || len(v.whole) == b.width) && (!b.utf8 || utf8.Valid(v.whole))
	case batch.Bool:
		return v.word>>1 == 0
	case batch.Float32:
		return kernels.FloatWord(float64(float32(kernels.WordFloat(v.word)))) == v.word
	case batch.Float64:
		return isFloatWord(v.word)
	case batch.Uint64:
		return true
	}
	return v.decimal().Compare(b.lo) >= 0 && v.decimal().Compare(b.hi) <= 0
}

func isFloatWord(word int64) bool { return kernels.FloatWord(kernels.WordFloat(word)) == word }
