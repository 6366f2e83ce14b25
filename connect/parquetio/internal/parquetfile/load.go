package parquetfile

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func (c *cursor) Load(dst *batch.Vector, column int, sel batch.Selection) (err error) {
	col := c.columns[column]
	sel = c.selected.Then(sel, c.arena, &c.composed)
	if _, flat := col.(*leaf); sel.All() || sel.Mask != nil || flat && slices.IsSorted(sel.Rows) {
		err = col.load(dst, c.window, sel)
	} else {
		err = c.loadInAnyOrder(dst, col, sel.Rows)
	}
	if err != nil {
		return c.inGroup(err)
	}
	return nil
}

// Assemble implements [batch.Assembler]. It decodes only the leaves below the member.
func (c *cursor) Assemble(column int, path []int, sel batch.Selection) (arrow.ArrayData, error) {
	n, ok := c.columns[column].(*nested)
	if sel = c.selected.Then(sel, c.arena, &c.composed); !ok || !sel.All() && sel.Mask == nil && !ascends(sel.Rows) {
		return nil, nil
	}
	member := n.field
	for _, field := range path {
		member = member.Children[field]
	}
	defer n.release()
	data, err := n.array(member, c.window, sel, nil)
	if err != nil {
		return nil, c.inGroup(err)
	}
	data.Retain()
	return data, nil
}

func ascends(rows []int32) bool {
	for i := 1; i < len(rows); i++ {
		if rows[i] <= rows[i-1] {
			return false
		}
	}
	return true
}

// loadInAnyOrder loads each of the rows once, in stored order, and then picks from those.
func (c *cursor) loadInAnyOrder(dst *batch.Vector, col column, rows []int32) error {
	n := int(c.window.rows())
	marks := batch.MaskOf(c.arena, &c.marks, n, rows)
	scratch := batch.Scratch(c.arena, &c.order, 2*n+len(rows))
	distinct, places, picks := kernels.Select(scratch[:n], marks, n), scratch[n:2*n], scratch[2*n:]
	sel := batch.Selection{}
	if len(distinct) < n {
		sel = batch.Selection{Rows: distinct, Mask: marks}
	}
	if err := col.load(c.sorted, c.window, sel); err != nil {
		return err
	}
	for place, row := range distinct {
		places[row] = int32(place)
	}
	kernels.Gather(picks, places, rows)
	c.reordered.Take(c.sorted, batch.Selection{Rows: picks})
	return dst.Concat([]*batch.Vector{c.reordered}) // the next load will overwrite sorted
}
