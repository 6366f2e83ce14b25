package ipcfile

import "github.com/apache/arrow-go/v18/arrow"

// layout says where the arrays of some columns lie in each batch that holds them.
type layout struct {
	columns []*column
	end     position
}

// position counts what precedes an array in a batch's flat lists of nodes and
// buffers. Unions and views are counted as their buffers vary with the batch.
type position struct {
	nodes, buffers, unions, views int
}

// column describes one array, at any depth.
type column struct {
	name       string         // of the top-level column
	declared   arrow.DataType // may be an extension type
	storage    arrow.DataType // is not
	at         position
	bitmap     bool    // a validity bitmap comes first
	shapes     []shape // the other buffers, less a view array's strings
	children   []*column
	dictionary *dictionary
}

// shape describes a buffer.
type shape struct {
	kind  shapeKind
	width int   // bytes in an element
	words []int // sizes of the integers in an element; none if byte order is moot
}

type shapeKind int

const (
	elements shapeKind = iota // one element for each row
	offsets                   // one more element than rows
	views                     // elements whose words depend on their content
	bits                      // one bit for each row
	blob                      // any number of bytes
)

func integers(kind shapeKind, width int) shape { return shape{kind, width, []int{width}} }

// refuse reports a fault in the column.
func (c *column) refuse(fault string) { refuse("%s in column %q", fault, c.name) }

// planner adds the arrays of one top-level column to a layout.
type planner struct {
	dictionaries map[int64]*dictionary
	layout       *layout
	name         string
}

// plan places an array and its children. It takes their dictionary ids, which
// arrow-go keeps to itself, from the Field table.
func (p planner) plan(typ arrow.DataType, field table) *column {
	end := &p.layout.end
	c := &column{name: p.name, declared: typ, storage: typ, at: *end}
	if extension, ok := typ.(arrow.ExtensionType); ok {
		c.storage = extension.StorageType()
	}
	c.checkType()
	c.bitmap, c.shapes = buffersOf(c.storage)

	end.nodes++
	end.buffers += len(c.shapes)
	if c.bitmap {
		end.buffers++
	}
	switch t := c.storage.(type) {
	case arrow.UnionType:
		end.unions++
	case arrow.BinaryViewDataType:
		end.views++
	case *arrow.DictionaryType:
		c.dictionary = p.planDictionary(t.ValueType, field)
	}
	if nested, ok := c.storage.(arrow.NestedType); ok {
		for i, child := range nested.Fields() {
			c.children = append(c.children, p.plan(child.Type, field.element(fieldChildren, i)))
		}
	}
	return c
}

// planDictionary returns the dictionary of a field. Inner dictionaries are
// registered first and an id keeps its first meaning, so none contains itself.
func (p planner) planDictionary(values arrow.DataType, field table) *dictionary {
	d := newDictionary()
	p.layout = &d.layout
	d.layout.columns = []*column{p.plan(values, field)}

	id := field.child(fieldDictionary).scalar(encodingID, 8)
	if first, ok := p.dictionaries[id]; ok {
		return first // arrow-go has checked that the types agree
	}
	p.dictionaries[id] = d
	return d
}

// checkType refuses the type parameters that arrow-go takes on trust.
func (c *column) checkType() {
	switch t := c.storage.(type) {
	case *arrow.FixedSizeBinaryType:
		if t.ByteWidth < 0 {
			c.refuse("negative byte width")
		}
	case arrow.DecimalType:
		digits := map[int]int32{32: 9, 64: 18, 128: 38, 256: 76}[t.BitWidth()]
		if p, s := t.GetPrecision(), t.GetScale(); p < 1 || p > digits || s < -maxScale || s > maxScale {
			c.refuse("bad decimal precision or scale")
		}
	}
}

// buffersOf describes the buffers that a batch holds for an array of a type.
func buffersOf(typ arrow.DataType) (bitmap bool, shapes []shape) {
	switch typ.ID() {
	case arrow.NULL, arrow.RUN_END_ENCODED:
		return false, nil
	case arrow.SPARSE_UNION:
		return false, []shape{{width: 1}}
	case arrow.DENSE_UNION:
		return false, []shape{{width: 1}, integers(elements, 4)}
	case arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		return true, nil
	case arrow.BOOL:
		return true, []shape{{kind: bits}}
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		return true, []shape{{views, arrow.ViewHeaderSizeBytes, []int{4}}}
	}

	switch width := typ.Layout().Buffers[1].ByteWidth; typ.ID() {
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY:
		return true, []shape{integers(offsets, width), {kind: blob}}
	case arrow.LIST, arrow.LARGE_LIST, arrow.MAP:
		return true, []shape{integers(offsets, width)}
	case arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return true, []shape{integers(elements, width), integers(elements, width)}
	case arrow.FIXED_SIZE_BINARY:
		return true, []shape{{width: width}}
	case arrow.INTERVAL_DAY_TIME:
		return true, []shape{{elements, width, []int{4, 4}}}
	case arrow.INTERVAL_MONTH_DAY_NANO:
		return true, []shape{{elements, width, []int{4, 4, 8}}}
	default:
		return true, []shape{integers(elements, width)}
	}
}
