package opaque

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

const nullText = "NULL"

// describe spells out slot i exactly, through arrow-go's accessors. A NULL of a
// union's first child reads as a plain NULL.
func describe(arr arrow.Array, i int) string {
	if arr.DataType().ID() == arrow.NULL || arr.IsNull(i) {
		return nullText
	}
	var parts []string
	switch a := arr.(type) {
	case array.ExtensionArray:
		return describe(a.Storage(), i)
	case *array.Dictionary:
		return describe(a.Dictionary(), a.GetValueIndex(i))
	case *array.RunEndEncoded:
		return describe(a.Values(), a.GetPhysicalIndex(i))
	case array.Union:
		slot := i
		if dense, ok := a.(*array.DenseUnion); ok {
			slot = int(dense.ValueOffset(i))
		}
		value := describe(a.Field(a.ChildID(i)), slot)
		if a.ChildID(i) == 0 && value == nullText {
			return nullText
		}
		parts = append(parts, strconv.Itoa(int(a.TypeCode(i))), value)
	case *array.Struct:
		for f := range a.NumField() {
			parts = append(parts, describe(a.Field(f), i))
		}
	case array.ListLike:
		start, end := a.ValueOffsets(i)
		for j := start; j < end; j++ {
			parts = append(parts, describe(a.ListValues(), int(j)))
		}
	default:
		// The text of a number can lose bits, such as the payload of a NaN.
		if t, ok := a.DataType().(arrow.FixedWidthDataType); ok && t.ID() != arrow.BOOL {
			return fmt.Sprintf("<%x>", a.Data().Buffers()[1].Bytes()[(a.Data().Offset()+i)*t.Bytes():][:t.Bytes()])
		}
		return strconv.Quote(a.ValueStr(i))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

// checkShape checks what Decode promises beyond validity. A required array is
// one that may hold no NULL.
func checkShape(t *testing.T, arr arrow.Array, required bool) {
	t.Helper()
	if ext, ok := arr.(array.ExtensionArray); ok {
		checkShape(t, ext.Storage(), required)
		return
	}
	data := arr.Data()
	if data.NullN() < 0 || required && data.NullN() > 0 && arr.DataType().ID() != arrow.NULL {
		t.Fatalf("%s (required: %t) has null count %d", arr.DataType(), required, data.NullN())
	}
	if dict, ok := arr.(*array.Dictionary); ok {
		seen := map[string]bool{}
		for i := range dict.Dictionary().Len() {
			// Entries that differ only in where they keep a NULL read alike.
			entry := describe(dict.Dictionary(), i)
			if seen[entry] && !strings.Contains(entry, nullText) {
				t.Fatalf("%s has the entry %s twice", arr.DataType(), entry)
			}
			seen[entry] = true
		}
		checkShape(t, dict.Dictionary(), false)
	}
	for i, childData := range data.Children() {
		child, want := array.MakeFromData(childData), childData.Len()
		defer child.Release()
		switch typ := arr.DataType().(type) {
		case *arrow.StructType, *arrow.SparseUnionType:
			want = arr.Len()
		case *arrow.FixedSizeListType:
			want = arr.Len() * int(typ.Len())
		}
		if child.Len() != want {
			t.Fatalf("child %d of %s has length %d, want %d", i, arr.DataType(), child.Len(), want)
		}
		// A union's own NULLs go in its first child, whatever that field says.
		holdsParentNulls := i == 0 && !required && arrow.IsUnion(arr.DataType().ID())
		checkShape(t, child, !holdsParentNulls && !arr.DataType().(arrow.NestedType).Fields()[i].Nullable)
	}
}
