package opaque

import (
	"errors"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ErrTooLarge reports that rows overflow the offsets, dictionary indices or run
// ends of one array. Fewer rows may fit.
var ErrTooLarge = errors.New("opaque: rows do not fit one array")

// A Codec converts values of one type. It is not safe for concurrent use: it
// keeps scratch, so that the steady state of Size and Encode allocates nothing.
// It neither modifies nor retains its inputs.
type Codec struct {
	root *node
	w    writer
}

// New returns a codec for t. It fails if t is nested more than 64 levels deep
// or contains an unknown type.
func New(t arrow.DataType) (*Codec, error) {
	root, err := newNode(arrow.Field{Type: t, Nullable: true}, 0)
	if err != nil {
		return nil, err
	}
	return &Codec{root: root}, nil
}

// Size sets sizes[i] to the encoded length of row rows[i] of data, which is a
// valid array of the codec's type. Rows are relative to data's own offset, and
// may repeat and come in any order. Only a NULL row has size zero.
func (c *Codec) Size(data arrow.ArrayData, rows []int, sizes []int) {
	c.root.bind(data)
	defer c.root.unbind()
	if f, ok := c.root.layout.(*fixed); ok {
		f.sizeRows(c.root, rows, sizes)
		return
	}
	for i, row := range rows {
		c.w = writer{measuring: true}
		c.encodeRow(row)
		sizes[i] = c.w.size
	}
}

// Encode writes the chosen rows of data back to back into dst, whose length is
// the total of the sizes that [Codec.Size] gives for them.
func (c *Codec) Encode(dst []byte, data arrow.ArrayData, rows []int) {
	c.root.bind(data)
	defer c.root.unbind()
	if f, ok := c.root.layout.(*fixed); ok {
		f.encodeRows(c.root, dst, rows)
		return
	}
	c.w = writer{out: dst[:0:len(dst)]}
	for _, row := range rows {
		c.encodeRow(row)
	}
	c.w = writer{}
}

func (c *Codec) encodeRow(row int) {
	if !c.root.isNull(row) {
		c.w.number(oneValue)
		c.root.layout.encode(&c.w, c.root.offset+row, 1)
	}
}

// Decode builds an array of the codec's type whose row i is
// buf[starts[i]:ends[i]], which is either empty, for a NULL, or a row that
// [Codec.Encode] wrote. All buffers come from mem, and the caller releases the
// result.
//
// Errors: [ErrTooLarge], or a NULL that needs a slot in a union of no children.
// The codec stays usable after either.
func (c *Codec) Decode(mem memory.Allocator, buf []byte, starts, ends []uint32) (arrow.ArrayData, error) {
	var r reader
	if f, ok := c.root.layout.(*fixed); ok {
		f.decodeRows(c.root, buf, starts, ends)
	} else {
		for i := 0; i < len(starts) && r.err == nil; i++ {
			if r.in = buf[starts[i]:ends[i]]; len(r.in) == 0 {
				c.root.pad(&r, 1, true)
			} else {
				c.root.decode(&r, 1)
			}
		}
	}
	if r.err == nil {
		c.root.seal(&r)
	}
	if r.err != nil {
		// A new tree discards the partial array, none of which is in mem yet.
		root, err := newNode(arrow.Field{Type: c.root.typ, Nullable: true}, 0)
		if err != nil {
			return nil, err
		}
		c.root = root
		return nil, r.err
	}
	return c.root.finish(mem), nil
}
