package parquetfile

import (
	"math"
	"math/bits"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/internal/arrays"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
)

// mark marks the entries that start a slot of a node, and of its first child if it has one. It also gives a spare mask.
func (e *entries) mark(node *schema.Node) (own, inner, spare kernels.Mask) {
	words := kernels.MaskWords(len(e.definition))
	masks := kernels.Mask(batch.Scratch(e.arena, &e.masks, 3*words))
	own, inner, spare = masks[:words], masks[words:2*words], masks[2*words:]
	starts := func(dst kernels.Mask, node *schema.Node) {
		kernels.InRange(dst, e.repetition, 0, node.Repeats, nil)
		kernels.InRange(spare, e.definition, node.Exists, math.MaxUint8, nil)
		dst.And(spare)
	}
	if starts(own, node); len(node.Children) > 0 {
		starts(inner, node.Children[0])
	}
	return own, inner, spare
}

// listed returns the entries that a mask marks, or nil if it marks all.
func (e *entries) listed(marked kernels.Mask) []int32 {
	if n := len(e.definition); marked.Count() < n {
		return kernels.Select(batch.Scratch(e.arena, &e.picked, n), marked, n)
	}
	return nil
}

// keep has an array released with the others of the load.
func (n *nested) keep(data arrow.ArrayData) arrow.ArrayData {
	n.arrays = append(n.arrays, data)
	return data
}

func uneven(node *schema.Node) error {
	return meta.Corrupt("the levels of %q do not fit those of the fields around it", node.Field.Name)
}

// assemble returns the array of a node, which must have so many slots.
func (n *nested) assemble(node *schema.Node, slots int) (arrow.ArrayData, error) {
	e, t := n.entriesOf(node), batch.StorageType(node.Field.Type)
	if len(node.Children) == 0 {
		return n.assembleLeaf(e, slots)
	}
	if err := n.reserve(16 * int64(slots)); err != nil {
		return nil, err
	}
	valid, offsets, ok := e.findSlots(node, slots)
	if !ok {
		return nil, uneven(node)
	}
	children := make([]arrow.ArrayData, len(node.Children))
	for i, child := range node.Children {
		var err error
		if children[i], err = n.assemble(child, int(offsets[slots])); err != nil {
			return nil, err
		}
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(batch.View[byte](valid))}
	switch t := t.(type) {
	case *arrow.StructType:
		if int(offsets[slots]) != slots {
			return nil, uneven(node)
		}
		for i, child := range node.Children {
			if child.Defined == node.Defined && !child.Field.Nullable {
				children[i] = n.filled(children[i])
			}
		}
	case *arrow.FixedSizeListType:
		var err error
		if children[0], err = n.pad(children[0], valid, offsets, t.Len()); err != nil {
			return nil, err
		}
	case *arrow.LargeListType:
		wide := make([]int64, len(offsets))
		kernels.Convert(wide, offsets)
		buffers = append(buffers, memory.NewBufferBytes(batch.View[byte](wide)))
	default:
		buffers = append(buffers, memory.NewBufferBytes(batch.View[byte](offsets)))
	}
	return n.keep(array.NewData(node.Field.Type, slots, buffers, children, slots-valid.Count(), 0)), nil
}

// findSlots returns which slots of a node are not NULL, and how many of its first child's come
// before each and in all. It reports whether there are just so many.
func (e *entries) findSlots(node *schema.Node, slots int) (valid kernels.Mask, offsets []int32, ok bool) {
	own, inner, defined := e.mark(node)
	if own.Count() != slots {
		return nil, nil, false
	}
	valid, offsets = make(kernels.Mask, kernels.MaskWords(slots)), make([]int32, slots+1)
	kernels.InRange(defined, e.definition, node.Defined, math.MaxUint8, nil)
	if picked := e.listed(own); picked == nil {
		copy(valid, defined)
	} else {
		valid.Gather(batch.View[byte](defined), 0, picked)
	}
	slot, items := 0, 0
	for i, word := range own {
		for ; word != 0; word &= word - 1 {
			offsets[slot] = int32(items + bits.OnesCount64(inner[i]&(word-1)&^word))
			slot++
		}
		items += bits.OnesCount64(inner[i])
	}
	offsets[slots] = int32(items)
	return valid, offsets, true
}

func (n *nested) assembleLeaf(e *entries, slots int) (arrow.ArrayData, error) {
	switch own, _, _ := e.mark(e.node); {
	case own.Count() != slots:
		return nil, uneven(e.node)
	case slots == 0:
		return n.nulls(e.node.Field.Type, 0), nil
	default:
		e.slots.Take(e.values, batch.Selection{Rows: e.listed(own), Mask: own})
		return n.export(e, e.slots)
	}
}

// export returns the array of some values of a leaf.
func (n *nested) export(e *entries, v *batch.Vector) (arrow.ArrayData, error) {
	if v.Kind == batch.Bytes {
		if err := n.reserve(int64(v.Flat().TextBytes())); err != nil {
			return nil, err
		}
	}
	data, err := e.exporter.Export(n.mem, v)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return n.keep(array.NewData(e.node.Field.Type, v.Len, data.Buffers(), nil, data.NullN(), 0)), nil
}

// filled returns a required field of a struct without the NULLs that it has where the struct is NULL.
func (n *nested) filled(data arrow.ArrayData) arrow.ArrayData {
	if data.NullN() == 0 || data.Buffers()[0] == nil {
		return data
	}
	return n.keep(array.NewData(data.DataType(), data.Len(), append([]*memory.Buffer{nil}, data.Buffers()[1:]...), data.Children(), 0, 0))
}

func (n *nested) nulls(t arrow.DataType, count int) arrow.ArrayData {
	builder := array.NewBuilder(memory.DefaultAllocator, t)
	defer builder.Release()
	builder.AppendNulls(count)
	nulls := builder.NewArray()
	defer nulls.Release()
	nulls.Data().Retain()
	return n.keep(nulls.Data())
}

// pad gives the NULLs of a fixed-size list the items that Arrow has for them and Parquet does not.
func (n *nested) pad(items arrow.ArrayData, valid kernels.Mask, offsets []int32, size int32) (arrow.ArrayData, error) {
	slots := len(offsets) - 1
	for slot := range slots {
		if length := offsets[slot+1] - offsets[slot]; valid.Has(slot) && length != size {
			return nil, meta.Corrupt("a list has %d items, where the file's Arrow schema fixes %d", length, size)
		}
	}
	if valid.Count() == slots {
		return items, nil
	}
	count := int64(slots) * int64(size)
	if err := n.reserve(count * (entryBytes + batch.ArrayBytes(items)/int64(max(items.Len(), 1)))); err != nil {
		return nil, err
	}
	if items.Len() == 0 {
		items = n.nulls(items.DataType(), 1)
	}
	rows := make([]int32, count) // under a NULL, the first item will do
	for slot := range slots {
		if valid.Has(slot) {
			kernels.Count(rows[slot*int(size):][:size], int(offsets[slot]))
		}
	}
	padded, err := arrays.Copy(n.mem, items, batch.Selection{Rows: rows}, items.DataType(), nil)
	if err != nil {
		return nil, err
	}
	return n.keep(padded), nil
}
