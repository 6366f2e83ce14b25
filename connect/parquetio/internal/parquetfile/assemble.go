package parquetfile

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
)

// starts reports whether an entry starts a slot of a node.
func (e *entries) starts(node *schema.Node, entry int) bool {
	return e.repetition[entry] <= node.Repeats && e.definition[entry] >= node.Exists
}

func (n *nested) keep(data arrow.ArrayData) arrow.ArrayData {
	n.arrays = append(n.arrays, data)
	return data
}

func uneven(node *schema.Node) error {
	return meta.Corrupt("the levels of %q do not fit those of the fields around it", node.Field.Name)
}

// assemble returns the array of a node, which must have so many slots.
func (n *nested) assemble(node *schema.Node, slots int) (arrow.ArrayData, error) {
	e, t := n.leaves[node.Leaf.Index-n.field.Leaf.Index], storageOf(node.Field.Type)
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
	valid, offsets = make(kernels.Mask, kernels.MaskWords(slots)), make([]int32, slots+1)
	slot, items, child := 0, int32(0), node.Children[0]
	for entry, level := range e.definition {
		if e.starts(node, entry) {
			if slot == slots {
				return nil, nil, false
			}
			if offsets[slot] = items; level >= node.Defined {
				valid.Set(slot)
			}
			slot++
		}
		if e.starts(child, entry) {
			items++
		}
	}
	offsets[slots] = items
	return valid, offsets, slot == slots
}

func (n *nested) assembleLeaf(e *entries, slots int) (arrow.ArrayData, error) {
	picked := batch.Scratch(n.arena, &e.picked, len(e.definition))[:0]
	for entry := range e.definition {
		if e.starts(e.node, entry) {
			picked = append(picked, int32(entry))
		}
	}
	switch {
	case len(picked) != slots:
		return nil, uneven(e.node)
	case slots == 0:
		return n.nulls(e.node.Field.Type, 0), nil
	case slots == e.values.Len:
		picked = nil
	}
	if e.slots.Take(e.values, batch.Selection{Rows: picked}); e.slots.Kind == batch.Bytes {
		if err := n.reserve(int64(e.slots.Flat().TextBytes())); err != nil {
			return nil, err
		}
	}
	data, err := e.exporter.Export(batch.Recycler{}, e.slots)
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return n.keep(array.NewData(e.node.Field.Type, slots, data.Buffers(), nil, data.NullN(), 0)), nil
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
	importer, err := batch.NewImporter(nil, items.DataType())
	if err != nil {
		return nil, err
	}
	exporter, err := batch.NewExporter(items.DataType())
	if err != nil {
		return nil, err
	}
	picked := batch.NewVector(nil)
	if err := importRows(picked, importer, items, batch.Selection{Rows: rows}); err != nil {
		return nil, err
	}
	padded, err := exporter.Export(batch.Recycler{}, picked)
	if err != nil {
		return nil, err
	}
	return n.keep(padded), nil
}
