package batch

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/kernels"
)

// A textView is a value of Arrow's view types.
type textView struct{ length, _, buffer, offset uint32 }

// inlineBytes is the longest text that lies in its view, after the length.
const inlineBytes = 12

// takeViews is like take, for views into some buffers. The text is copied only if it lies in several places.
// After the last buffer, next will be read.
func (v *Vector) takeViews(src layout, buffers []*memory.Buffer, next kernels.Ahead, sel Selection) error {
	v.MakeRanges(sel.Count(src.rows), nil)
	v.takeValid(src, sel)
	picked := View[byte](takeValues(v.arena, &v.own.data, View[kernels.Int128](src.data)[:src.rows], sel, src.ahead))
	kernels.Copy(Scratch(v.arena, &v.own.data, len(picked)), picked, src.ahead)
	views, valid := View[textView](v.own.data), v.Valid
	for row := range valid.Unmarked(v.Len) {
		views[row] = textView{} // what is under a NULL is arbitrary
	}
	switch short, long, buffer := measureViews(views); {
	case long == 0 && 16*int64(v.Len) <= maxSpan:
		v.Data = View[byte](views)
		for i := range views {
			v.Starts[i], v.Ends[i] = uint32(16*i+4), uint32(16*i+4)+views[i].length
		}
	case short == 0 && buffer >= 0:
		v.Data = buffers[buffer].Bytes()
		for i := range views {
			start := views[i].offset & -min(views[i].length, 1)
			v.Starts[i], v.Ends[i] = start, start+views[i].length
		}
	default:
		if err := v.MakeBytes(v.Len, long+short+inlineBytes); err != nil {
			return err
		}
		v.Valid = valid
		v.copyViews(views, buffers, next, uint32(long))
	}
	return nil
}

// measureViews returns the bytes that are inline and in buffers, and the one buffer that has all those, or -1.
func measureViews(views []textView) (short, long, buffer int) {
	inAny, inAll := uint32(0), uint32(math.MaxUint32)
	for i := range views {
		length := int(views[i].length)
		isLong := (inlineBytes - length) >> 63
		short, long = short+length&^isLong, long+length&isLong
		inAny, inAll = inAny|views[i].buffer&uint32(isLong), inAll&(views[i].buffer|^uint32(isLong))
	}
	if inAny != inAll {
		return short, long, -1
	}
	return short, long, int(inAny)
}

// copyViews puts the long values at the front of Data, and the short ones from back on.
func (v *Vector) copyViews(views []textView, buffers []*memory.Buffer, next kernels.Ahead, back uint32) {
	starts, ends, front := v.Starts[:len(views)], v.Ends[:len(views)], uint32(0)
	for i := 0; i < len(views); {
		first := views[i]
		if first.length <= inlineBytes {
			*(*[inlineBytes]byte)(v.Data[back:]) = [inlineBytes]byte(View[byte](views[i : i+1])[4:])
			starts[i], ends[i], back = back, back+first.length, back+first.length
			i++
			continue
		}
		end, shift := first.offset, front-first.offset // values that follow each other are copied together
		for ; i < len(views) && views[i].offset == end && views[i].buffer == first.buffer && views[i].length > inlineBytes; i++ {
			starts[i], end = end+shift, end+views[i].length
			ends[i] = end + shift
		}
		text, ahead := buffers[first.buffer].Bytes(), next
		if int(end) < len(text) {
			ahead = text[end:]
		} else if following := bufferAt(buffers, int(first.buffer)+1); following != nil {
			ahead = following.Bytes()
		}
		front += uint32(kernels.Copy(v.Data[front:], text[first.offset:end], ahead))
	}
}
