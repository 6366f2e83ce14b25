package scan

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// Numbers returns a slice as an array without NULLs, as for a [Store]. It copies nothing, so the values must not change
// while the array is in use. The type is any that Arrow holds as T: an int64 may be a timestamp's ticks, for one.
func Numbers[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64](t arrow.DataType, values []T) (arrow.Array, error) {
	if t == nil || t.ID() == arrow.FLOAT16 || batch.KindOf(t) != batch.KindOf(arrow.GetDataType[T]()) {
		return nil, fmt.Errorf("scan.Numbers: a %T does not hold the type %v", values, t)
	}
	data := array.NewData(t, len(values), []*memory.Buffer{nil, memory.NewBufferBytes(batch.View[byte](values))}, nil, 0, 0)
	defer data.Release()
	return array.MakeFromData(data), nil
}
