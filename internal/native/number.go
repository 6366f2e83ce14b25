package native

import (
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
)

// The types of numbers, by their size in bytes.
var (
	signed   = [...]arrow.DataType{1: arrow.PrimitiveTypes.Int8, 2: arrow.PrimitiveTypes.Int16, 4: arrow.PrimitiveTypes.Int32, 8: arrow.PrimitiveTypes.Int64}
	unsigned = [...]arrow.DataType{1: arrow.PrimitiveTypes.Uint8, 2: arrow.PrimitiveTypes.Uint16, 4: arrow.PrimitiveTypes.Uint32, 8: arrow.PrimitiveTypes.Uint64}
	floats   = [...]arrow.DataType{4: arrow.PrimitiveTypes.Float32, 8: arrow.PrimitiveTypes.Float64}
)

// NumberType returns the Arrow type that has the bits of a Go integer or float, and nil for any other type.
func NumberType(t reflect.Type) arrow.DataType {
	switch kind := t.Kind(); {
	case reflect.Int <= kind && kind <= reflect.Int64:
		return signed[t.Size()]
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return unsigned[t.Size()]
	case kind == reflect.Float32 || kind == reflect.Float64:
		return floats[t.Size()]
	}
	return nil
}
