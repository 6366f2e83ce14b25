package batch

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Kind is the physical form of a vector's values.
type Kind uint8

// The kinds.
const (
	Bool Kind = iota // a mask
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Int128
	Bytes // starts and ends over a buffer
)

var widths = [Bytes + 1]int{
	Int8: 1, Int16: 2, Int32: 4, Int64: 8, Uint8: 1, Uint16: 2, Uint32: 4, Uint64: 8, Float32: 4, Float64: 8, Int128: 16,
}

// Width returns the bytes of one value, or 0 for Bool and Bytes.
func (k Kind) Width() int { return widths[k] }

// IsFloat reports whether the kind is Float32 or Float64.
func (k Kind) IsFloat() bool { return k == Float32 || k == Float64 }

// OneWord reports whether a value's key is a single word, which orders as the values do.
func (k Kind) OneWord() bool { return k != Int128 && k != Bytes }

var kinds = map[arrow.Type]Kind{
	arrow.NULL: Bool, arrow.BOOL: Bool,
	arrow.INT8: Int8, arrow.INT16: Int16, arrow.INT32: Int32, arrow.INT64: Int64,
	arrow.UINT8: Uint8, arrow.UINT16: Uint16, arrow.UINT32: Uint32, arrow.UINT64: Uint64,
	arrow.FLOAT16: Float32, arrow.FLOAT32: Float32, arrow.FLOAT64: Float64,
	arrow.DECIMAL32: Int32, arrow.DECIMAL64: Int64, arrow.DECIMAL128: Int128,
	arrow.DATE32: Int32, arrow.DATE64: Int64, arrow.TIME32: Int32, arrow.TIME64: Int64,
	arrow.TIMESTAMP: Int64, arrow.DURATION: Int64, arrow.INTERVAL_MONTHS: Int32,
	arrow.STRING: Bytes, arrow.LARGE_STRING: Bytes, arrow.STRING_VIEW: Bytes,
	arrow.BINARY: Bytes, arrow.LARGE_BINARY: Bytes, arrow.BINARY_VIEW: Bytes, arrow.FIXED_SIZE_BINARY: Bytes,
}

// KindOf returns the kind that holds a type's values. A decimal128 vector has the kind Int64
// instead while its values fit, and an opaque type has the kind Bytes.
func KindOf(t arrow.DataType) Kind {
	if kind, ok := kinds[StorageType(t).ID()]; ok {
		return kind
	}
	return Bytes
}

// IsOpaque reports whether a type is only carried along: it cannot be a key or an operand.
func IsOpaque(t arrow.DataType) bool {
	_, ok := kinds[StorageType(t).ID()]
	return !ok
}

// ValueType returns the type of a dictionary's or a run-end type's values, and any other type as it is.
func ValueType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return ValueType(t.ValueType)
	case *arrow.RunEndEncodedType:
		return ValueType(t.Encoded())
	}
	return t
}

// StorageType returns the type that lies behind an extension type, and any other as it is.
func StorageType(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return StorageType(extension.StorageType())
	}
	return t
}

// SameType reports whether two types have the same values and layout. The names, metadata and
// nullability of a list's or a map's elements do not count, since writers differ in them.
func SameType(a, b arrow.DataType) bool {
	if a == b {
		return true
	}
	if a.ID() != b.ID() {
		return false
	}
	switch a := a.(type) {
	case *arrow.DictionaryType: // arrow.TypeEqual compares these by their private caches too
		b := b.(*arrow.DictionaryType)
		return SameType(a.IndexType, b.IndexType) && SameType(a.ValueType, b.ValueType)
	case *arrow.MapType:
		b := b.(*arrow.MapType)
		return SameType(a.KeyType(), b.KeyType()) && SameType(a.ItemType(), b.ItemType())
	case *arrow.FixedSizeListType:
		b := b.(*arrow.FixedSizeListType)
		return a.Len() == b.Len() && SameType(a.Elem(), b.Elem())
	case arrow.UnionType:
		if !slices.Equal(a.TypeCodes(), b.(arrow.UnionType).TypeCodes()) {
			return false
		}
	case arrow.ExtensionType:
		return a.ExtensionEquals(b.(arrow.ExtensionType))
	}
	nested, ok := a.(arrow.NestedType)
	if !ok {
		return arrow.TypeEqual(a, b)
	}
	return slices.EqualFunc(nested.Fields(), b.(arrow.NestedType).Fields(), func(x, y arrow.Field) bool {
		return (a.ID() != arrow.STRUCT || x.Name == y.Name) && SameType(x.Type, y.Type)
	})
}
