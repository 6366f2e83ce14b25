package ipcfile

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
)

// validate checks the content of one array, whose buffers are long enough and
// whose children are valid. Its dictionary codes must be less than codes.
//
// arrow-go's ValidateFull does not serve: it insists on UTF-8, checks a dictionary
// again for every batch, ignores run ends, and panics on some bad offsets.
func (c *column) validate(data arrow.ArrayData, codes int64) {
	n, children := data.Len(), data.Children()
	if c.bitmap && data.NullN() > 0 {
		c.require(bitutil.CountSetBits(data.Buffers()[0].Bytes(), 0, n) == n-data.NullN(), "bad null count")
	}
	switch t := c.storage.(type) {
	case arrow.BinaryViewDataType:
		c.require(validViews(data), "bad string views")
	case arrow.BinaryDataType:
		c.validateOffsets(data, len(values[byte](data, 2)))
	case *arrow.ListType, *arrow.LargeListType:
		c.validateOffsets(data, children[0].Len())
	case *arrow.MapType:
		c.validateOffsets(data, children[0].Len())
		c.require(children[0].NullN() == 0 && children[0].Children()[0].NullN() == 0, "NULL map keys")
	case *arrow.ListViewType:
		c.require(validListViews[int32](data), "bad list views")
	case *arrow.LargeListViewType:
		c.require(validListViews[int64](data), "bad list views")
	case *arrow.FixedSizeListType:
		c.require(t.Len() == 0 || n <= children[0].Len()/int(t.Len()), "too few list elements")
	case *arrow.StructType:
		for _, child := range children {
			c.require(child.Len() >= n, "a struct field with too few rows")
		}
	case arrow.UnionType:
		c.require(validUnion(t, data), "bad union type ids or offsets")
	case *arrow.RunEndEncodedType:
		c.require(validRuns(data), "bad run ends")
	case *arrow.DictionaryType:
		c.require(codeCheckers[t.IndexType.ID()](data, uint64(codes)), "dictionary codes out of range")
	}
}

// validateTree checks an array and its children, but not their dictionaries.
func (c *column) validateTree(data arrow.ArrayData) {
	for i, child := range c.children {
		child.validateTree(data.Children()[i])
	}
	codes := 0
	if c.dictionary != nil {
		codes = data.Dictionary().Len()
	}
	c.validate(data, int64(codes))
}

func (c *column) require(ok bool, fault string) {
	if !ok {
		c.refuse(fault)
	}
}

// values returns the elements in a buffer of an array.
func values[T arrow.FixedWidthType | arrow.ViewHeader](data arrow.ArrayData, buffer int) []T {
	if buf := data.Buffers()[buffer]; buf != nil {
		return arrow.GetData[T](buf.Bytes())
	}
	return nil
}

func (c *column) validateOffsets(data arrow.ArrayData, limit int) {
	if c.shapes[0].width == 4 {
		c.require(validOffsets(values[int32](data, 1), limit), "bad offsets")
	} else {
		c.require(validOffsets(values[int64](data, 1), limit), "bad offsets")
	}
}

func validOffsets[T int32 | int64](offsets []T, limit int) bool {
	var previous T
	for ; len(offsets) >= 4; offsets = offsets[4:] {
		if offsets[0] < previous || offsets[1] < offsets[0] || offsets[2] < offsets[1] || offsets[3] < offsets[2] {
			return false
		}
		previous = offsets[3]
	}
	for _, offset := range offsets {
		if offset < previous {
			return false
		}
		previous = offset
	}
	return int64(previous) <= int64(limit)
}

func validViews(data arrow.ArrayData) bool {
	buffers := data.Buffers()[2:]
	headers := values[arrow.ViewHeader](data, 1)
	for i := range headers {
		view := &headers[i]
		if view.Len() >= 0 && view.IsInline() {
			continue
		}
		index := uint(view.BufferIndex())
		if index >= uint(len(buffers)) ||
			!within(int64(view.BufferOffset()), int64(view.Len()), min(int64(buffers[index].Len()), maxViewEnd)) {
			return false
		}
	}
	return true
}

func validListViews[T int32 | int64](data arrow.ArrayData) bool {
	sizes, limit := values[T](data, 2), int64(data.Children()[0].Len())
	for i, offset := range values[T](data, 1) {
		if !within(int64(offset), int64(sizes[i]), limit) || offset+sizes[i] < 0 {
			return false
		}
	}
	return true
}

func validUnion(t arrow.UnionType, data arrow.ArrayData) bool {
	var lengths [256]int // by type id; zero for one that the type lacks
	for i, id := range t.TypeCodes() {
		lengths[id] = data.Children()[i].Len()
		if t.Mode() == arrow.SparseMode && lengths[id] < data.Len() {
			return false
		}
	}
	ids := values[uint8](data, 1)
	if t.Mode() == arrow.SparseMode {
		for _, id := range ids {
			if lengths[id] == 0 {
				return false
			}
		}
		return true
	}
	for i, offset := range values[int32](data, 2) {
		if offset < 0 || int(offset) >= lengths[ids[i]] {
			return false
		}
	}
	return true
}

func validRuns(data arrow.ArrayData) bool {
	ends, runs := data.Children()[0], data.Children()[1]
	if ends.NullN() > 0 || runs.Len() < ends.Len() {
		return false
	}
	switch ends.DataType().ID() {
	case arrow.INT16:
		return validRunEnds(values[int16](ends, 1), data.Len())
	case arrow.INT32:
		return validRunEnds(values[int32](ends, 1), data.Len())
	default:
		return validRunEnds(values[int64](ends, 1), data.Len())
	}
}

func validRunEnds[T int16 | int32 | int64](ends []T, length int) bool {
	var previous T
	for _, end := range ends {
		if end <= previous {
			return false
		}
		previous = end
	}
	return int64(previous) >= int64(length)
}

var codeCheckers = map[arrow.Type]func(arrow.ArrayData, uint64) bool{
	arrow.INT8: validCodes[int8], arrow.UINT8: validCodes[uint8],
	arrow.INT16: validCodes[int16], arrow.UINT16: validCodes[uint16],
	arrow.INT32: validCodes[int32], arrow.UINT32: validCodes[uint32],
	arrow.INT64: validCodes[int64], arrow.UINT64: validCodes[uint64],
}

// validCodes looks at the bitmap only for a code that is out of range.
func validCodes[T arrow.IntType | arrow.UintType](data arrow.ArrayData, limit uint64) bool {
	validity := values[byte](data, 0)
	for i, code := range values[T](data, 1) {
		if uint64(code) >= limit && (validity == nil || bitutil.BitIsSet(validity, i)) {
			return false
		}
	}
	return true
}
