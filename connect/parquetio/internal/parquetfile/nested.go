package parquetfile

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/internal/arrays"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
)

// isNested reports whether a field travels as row bytes, which are made from an Arrow array.
func isNested(field *schema.Node) bool { return batch.IsOpaque(field.Field.Type) }

// nested is the [column] of such a field. It gathers the entries that each leaf has for the
// selected rows, assembles an array of just those rows, and imports that.
type nested struct {
	arena    *batch.Arena
	field    *schema.Node
	leaves   []*entries
	importer *batch.Importer

	// What one load has taken.
	mem      memory.Allocator
	reserved int64
	arrays   []arrow.ArrayData
}

// entries are those of one leaf, for some rows.
type entries struct {
	*leaf
	exporter               *batch.Exporter
	values, slots          *batch.Vector
	repetition, definition []uint8
	picked                 []int32
	masks                  []uint64
}

// entryBytes is more than the scratch that assembly needs for an entry, beside its value.
const entryBytes = 48

func newNested(arena *batch.Arena, field *schema.Node, leaves []*leaf) (n *nested, err error) {
	n = &nested{arena: arena, field: field}
	for _, l := range leaves {
		e, t := &entries{leaf: l, values: batch.NewVector(arena), slots: batch.NewVector(arena)}, l.node.Field.Type
		if batch.StorageType(t).ID() == arrow.DECIMAL256 {
			t = &arrow.FixedSizeBinaryType{ByteWidth: arrow.Decimal256SizeBytes}
		}
		if e.exporter, err = batch.NewExporter(t); err != nil {
			return nil, err
		}
		n.leaves = append(n.leaves, e)
	}
	n.importer, err = batch.NewImporter(arena, field.Field.Type)
	return n, err
}

func (n *nested) load(dst *batch.Vector, window span, sel batch.Selection) error {
	defer n.release()
	data, err := n.array(n.field, window, sel, batch.Recycler{})
	if err != nil {
		return err
	}
	return arrays.Load(dst, n.importer, data, batch.Selection{})
}

// array returns the selected rows of a node that is in no list, until the next release. mem is as for [batch.Exporter.Export].
func (n *nested) array(node *schema.Node, window span, sel batch.Selection, mem memory.Allocator) (arrow.ArrayData, error) {
	if n.mem = mem; len(node.Children) == 0 { // its entries are the rows
		e := n.entriesOf(node)
		if err := e.load(e.values, window, sel); err != nil {
			return nil, err
		}
		return n.export(e, e.values)
	}
	for leaf := range node.Leaves() {
		if err := n.gather(n.entriesOf(leaf), window, sel); err != nil {
			return nil, err
		}
	}
	return n.assemble(node, sel.Count(int(window.rows())))
}

// entriesOf returns the entries of a node's first leaf.
func (n *nested) entriesOf(node *schema.Node) *entries {
	return n.leaves[node.Leaf.Index-n.field.Leaf.Index]
}

// reserve counts memory that the load is about to take from the Go heap.
func (n *nested) reserve(bytes int64) error {
	err := n.arena.Reserve(bytes)
	if err == nil {
		n.reserved += bytes
	}
	return err
}

func (n *nested) release() {
	for _, data := range n.arrays {
		data.Release()
	}
	n.arena.Release(n.reserved)
	n.arrays, n.reserved = n.arrays[:0], 0
}

// gather sets a leaf's entries to those of the selected rows.
func (n *nested) gather(e *entries, window span, sel batch.Selection) error {
	e.repetition, e.definition = e.repetition[:0], e.definition[:0]
	parts := 0
	add := func(p piece) error {
		parts++
		return n.addPiece(e, e.part(parts-1), p)
	}
	for window.rows() > 0 {
		p, rest, restSel, err := e.nextPiece(window, sel, anyPage)
		if err != nil {
			return err
		}
		window, sel = rest, restSel
		last := p.first + int64(p.from+p.sel.Row(p.sel.Count(p.n)-1))
		for goesOn := true; goesOn; {
			if err := add(p); err != nil {
				return err
			}
			if goesOn = e.node.Leaf.MaxRepetition > 0 && last == p.end-1; goesOn {
				goesOn, err = e.chunk.goesOn(e.worker, p.location)
			}
			if goesOn {
				p, _, _, err = e.nextPiece(span{last, last + 1}, batch.Selection{}, p.Offset)
			}
			if err != nil {
				return err
			}
		}
	}
	return e.join(e.values, parts)
}

// addPiece appends the levels of some rows of a page, and sets part to their values.
func (n *nested) addPiece(e *entries, part *batch.Vector, p piece) error {
	start := func(row int) int {
		if p.RowStarts == nil {
			return p.from + row
		}
		return int(p.RowStarts[p.from+row])
	}
	rows, first := p.sel.Rows, start(0)
	count := start(p.n) - first
	in := piece{p.sharedPage, first, count, p.sel}
	if !p.sel.All() {
		count = 0
		for _, row := range rows {
			count += start(int(row)+1) - start(int(row))
		}
	}
	before := len(e.definition)
	if count > math.MaxInt32-before {
		return meta.Corrupt("the rows of a batch have more than 2^31 values")
	}
	err := n.reserve(int64(count) * int64(entryBytes+e.node.Leaf.Width))
	for _, levels := range []*[]uint8{&e.repetition, &e.definition} {
		if err == nil {
			err = batch.Resize(n.arena, levels, before+count)
		}
	}
	if err != nil {
		return err
	}
	if !p.sel.All() {
		picked := batch.Scratch(n.arena, &e.picked, count)[:0]
		for _, row := range rows {
			for entry, end := start(int(row)), start(int(row)+1); entry < end; entry++ {
				picked = append(picked, int32(entry-first))
			}
		}
		in.sel = batch.Selection{Rows: picked}
	}
	pickLevels(e.repetition[before:], p.Repetition, in)
	pickLevels(e.definition[before:], p.Definition, in)
	return e.loadPiece(part, in)
}

func pickLevels(dst, levels []uint8, p piece) {
	switch {
	case levels == nil:
		clear(dst)
	case p.sel.All():
		copy(dst, levels[p.from:])
	default:
		for i, entry := range p.sel.Rows {
			dst[i] = levels[p.from+int(entry)]
		}
	}
}
