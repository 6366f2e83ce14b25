package batch

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/kernels"
)

// inlineBytes is the longest text that lies in its view, after the length.
const inlineBytes = 12

// fewViews do not repay the calls of kernels.
const fewViews = 64

// textViews are values of Arrow's view types, taken apart. The offsets and their ends are those of a vector.
type textViews struct {
	inline          []kernels.Int128
	lengths, places []int32 // a place is the number of a buffer
	buffers         []*memory.Buffer
	next            kernels.Ahead // will be read after the last of those
}

// takeViews is like take, for views into some buffers. The text is copied only if it lies in several places.
func (v *Vector) takeViews(src layout, buffers []*memory.Buffer, next kernels.Ahead, sel Selection) error {
	n := sel.Count(src.rows)
	v.MakeRanges(n, nil)
	v.takeValid(src, sel)
	parts := View[int32](Scratch(v.arena, v.words(0), n))
	t := textViews{takeValues(v.arena, &v.own.data, View[kernels.Int128](src.data)[:src.rows], sel, src.ahead), parts[:n], parts[n:], buffers, next}
	kernels.SplitViews(parts, v.Starts, v.Ends, t.inline)
	for row := range v.Valid.Unmarked(n) { // what is under a NULL is arbitrary, so it becomes empty, and lies where the row before does
		if t.lengths[row] = 0; row > 0 {
			t.lengths[row], t.places[row], v.Starts[row] = t.lengths[row-1], t.places[row-1], v.Ends[row-1]&math.MaxInt32
		}
		v.Ends[row] = v.Starts[row]
	}
	shortest, longest := kernels.MinMax(t.lengths, nil)
	if longest <= inlineBytes && 16*int64(n) <= maxSpan {
		v.Data = View[byte](t.inline)
		for i, length := range t.lengths {
			v.Starts[i], v.Ends[i] = uint32(16*i+4), uint32(16*i+4)+uint32(length)
		}
		return nil
	}
	if lo, hi := kernels.MinMax(t.places, nil); shortest > inlineBytes && lo == hi {
		v.Data = buffers[lo].Bytes()
		return nil
	}
	return v.copyViews(t, shortest > inlineBytes)
}

// copyViews copies the text to the vector's own buffer, in one piece wherever values follow each other.
func (v *Vector) copyViews(t textViews, allLong bool) error {
	n, valid := v.Len, v.Valid
	masks := kernels.Mask(View[uint64](Scratch(v.arena, v.words(1), 2*kernels.MaskWords(n))))
	follows, other := masks[:len(masks)/2], masks[len(masks)/2:]
	clear(masks)
	kernels.Equal(follows, View[int32](v.Starts[1:]), View[int32](v.Ends))
	kernels.Equal(other, t.places[1:], t.places)
	if follows.And(other); !allLong {
		for _, lengths := range [][]int32{t.lengths[1:], t.lengths[:n-1]} {
			kernels.InRange(other, lengths, inlineBytes+1, math.MaxInt32, nil)
			follows.And(other)
		}
	}
	if err := v.MakeBytes(n, kernels.SumLengths(v.Starts, v.Ends)+inlineBytes); err != nil {
		return err
	}
	v.Valid = valid
	starts, ends, from, at := v.Starts, v.Ends, 0, uint32(0)
	for last := range follows.Unmarked(n) {
		start, end := starts[from], ends[last]
		switch shift := at - start; {
		case t.lengths[from] <= inlineBytes:
			*(*[inlineBytes]byte)(v.Data[at:]) = [inlineBytes]byte(View[byte](t.inline[from : from+1])[4:])
			starts[from], ends[from] = at, end+shift
		case last-from < fewViews:
			copy(v.Data[at:], t.buffers[t.places[from]].Bytes()[start:end])
			for row := from; row <= last; row++ {
				starts[row], ends[row] = starts[row]+shift, ends[row]+shift
			}
		default:
			kernels.Copy(v.Data[at:], t.buffers[t.places[from]].Bytes()[start:end], t.after(t.places[from], end))
			kernels.Shift(starts[from:], starts[from:last+1], shift)
			kernels.Shift(ends[from:], ends[from:last+1], shift)
		}
		from, at = last+1, at+end-start
	}
	return nil
}

// after returns the text that follows an offset in a buffer.
func (t *textViews) after(place int32, offset uint32) kernels.Ahead {
	if text := t.buffers[place].Bytes(); int(offset) < len(text) {
		return text[offset:]
	} else if following := bufferAt(t.buffers, int(place)+1); following != nil {
		return following.Bytes()
	}
	return t.next
}
