package opaque

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
)

// maxDepth bounds the nesting of a type, and with it every recursion here.
const maxDepth = 64

// newNode builds the tree for a field that lies depth levels below the root.
func newNode(field arrow.Field, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("opaque: type is nested more than %d levels deep", maxDepth)
	}
	if ext, ok := field.Type.(arrow.ExtensionType); ok {
		a, err := newNode(arrow.Field{Type: ext.StorageType(), Nullable: field.Nullable}, depth+1)
		if err != nil {
			return nil, err
		}
		a.typ = ext
		return a, nil
	}

	a := &node{typ: field.Type, nullable: field.Nullable}
	for _, f := range childFields(field.Type) {
		child, err := newNode(f, depth+1)
		if err != nil {
			return nil, err
		}
		a.children = append(a.children, child)
	}
	if a.layout = a.chooseLayout(); a.layout == nil {
		return nil, fmt.Errorf("opaque: unknown type %s (id %d)", a.typ.Name(), int(a.typ.ID()))
	}
	return a, nil
}

func childFields(t arrow.DataType) []arrow.Field {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return []arrow.Field{{Type: t.ValueType}}
	case arrow.NestedType:
		return t.Fields()
	}
	return nil
}

// chooseLayout returns the layout of the node's type, or nil if it is unknown.
// It also notes where a type without a bitmap keeps its NULLs.
func (a *node) chooseLayout() layout {
	offsets32, offsets64 := newInts(arrow.PrimitiveTypes.Int32), newInts(arrow.PrimitiveTypes.Int64)
	switch t := a.typ.(type) {
	case *arrow.NullType:
		a.nulls = everywhere
		return &tuple{}
	case *arrow.BooleanType:
		return &boolean{}
	case *arrow.StringType, *arrow.BinaryType:
		return &varBinary{offsets: offsets32}
	case *arrow.LargeStringType, *arrow.LargeBinaryType:
		return &varBinary{offsets: offsets64}
	case *arrow.StringViewType, *arrow.BinaryViewType:
		return &binaryView{}
	case *arrow.ListType, *arrow.MapType:
		return &list{offsets: offsets32, elements: a.children[0]}
	case *arrow.LargeListType:
		return &list{offsets: offsets64, elements: a.children[0]}
	case *arrow.ListViewType:
		return &listView{offsets: offsets32, sizes: offsets32, elements: a.children[0]}
	case *arrow.LargeListViewType:
		return &listView{offsets: offsets64, sizes: offsets64, elements: a.children[0]}
	case *arrow.FixedSizeListType:
		return &tuple{children: a.children, stride: int(t.Len())}
	case *arrow.StructType:
		return &tuple{children: a.children, stride: 1}
	case arrow.UnionType:
		a.nulls = inChildren
		a.nullable = a.nullable && len(a.children) > 0 && a.children[0].nullable
		return &union{
			children: a.children, codes: t.TypeCodes(), childOf: t.ChildIDs(),
			dense: t.Mode() == arrow.DenseMode, offsets: offsets32,
		}
	case *arrow.RunEndEncodedType:
		if !t.ValidRunEndsType(t.RunEnds()) {
			return nil
		}
		a.nulls = inChildren
		a.nullable = a.nullable && t.ValueNullable
		l := &runs{ends: newInts(t.RunEnds()), endsNode: a.children[0], values: a.children[1]}
		l.endsNode.layout = &l.ends
		return l
	case *arrow.DictionaryType:
		if !arrow.IsInteger(t.IndexType.ID()) {
			return nil
		}
		return &dictionary{indices: newInts(t.IndexType), values: a.children[0], entries: map[string]int{}}
	case arrow.FixedWidthDataType:
		return &fixed{width: t.Bytes()}
	}
	return nil
}
