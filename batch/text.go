package batch

import (
	"github.com/volley-arrow/volley/kernels"
)

// SetText sets v to copies of n values, none of them NULL. It asks for each twice.
func (v *Vector) SetText(n int, value func(i int) []byte) error {
	size := 0
	for i := range n {
		size += len(value(i))
	}
	if err := v.MakeBytes(n, size); err != nil {
		return err
	}
	at := 0
	for i := range n {
		v.Starts[i] = uint32(at)
		at += copy(v.Data[at:], value(i))
		v.Ends[i] = uint32(at)
	}
	return nil
}

// TextBytes returns the total length of the values of a flat Bytes vector that are not NULL.
func (v *Vector) TextBytes() int {
	if v.contiguous() {
		return int(v.Ends[v.Len-1] - v.Starts[0])
	}
	size := kernels.SumLengths(v.Starts, v.Ends)
	for row := range v.Valid.Unmarked(v.Len) {
		size -= len(v.At(row))
	}
	return size
}

// contiguous reports whether each value starts where the one before ends, and none is NULL.
func (v *Vector) contiguous() bool {
	return v.Valid == nil && v.Len > 0 && string(View[byte](v.Starts[1:])) == string(View[byte](v.Ends[:v.Len-1]))
}

// packText copies the values back to back into dst[at:], which is as long as [Vector.TextBytes]
// says, and sets offsets as Arrow does.
func packText[T int32 | uint32 | int64](dst []byte, offsets []T, at int, v *Vector) {
	offsets[0] = T(at)
	next := offsets[1:][:v.Len]
	if v.contiguous() {
		kernels.Copy(dst[at:], v.Data[v.Starts[0]:v.Ends[v.Len-1]], v.Ahead)
		kernels.Shift(next, v.Ends, T(at)-T(v.Starts[0]))
		return
	}
	starts, ends := v.Starts[:len(next)], v.Ends[:len(next)]
	if v.Valid == nil {
		at = kernels.AddUpLengths(next, starts, ends, at)
	} else {
		for i := range next {
			at += int((ends[i] - starts[i]) * uint32(v.Valid[i>>6]>>(i&63)&1))
			next[i] = T(at)
		}
	}
	kernels.PackTexts(dst[:at], offsets, v.Data, starts)
}

// StartText gives v n empty strings, whose text is then appended to Data.
func (v *Vector) StartText(n int) {
	v.MakeRanges(n, v.room(0))
	clear(v.Starts)
	clear(v.Ends)
}

// Grow makes room for so many more bytes to be appended to Data.
func (v *Vector) Grow(size int) error {
	if size <= cap(v.Data)-len(v.Data) {
		return nil
	}
	return v.grow(size)
}

func (v *Vector) grow(size int) error {
	used := len(v.Data)
	if size < 0 || int64(size) > MaxBytes-int64(used) {
		return tooMuchText(v.Len, used+size)
	}
	v.own.spare = v.own.spare[:used]
	if err := Resize(v.arena, &v.own.spare, used+size); err != nil {
		return err
	}
	v.Data = v.room(used)
	return nil
}

func (v *Vector) room(used int) []byte {
	return v.own.spare[:used:min(int64(cap(v.own.spare)), MaxBytes)]
}

// EndText sets a row to what was appended to Data, within its room, to give data.
func (v *Vector) EndText(row int, data []byte) {
	v.Starts[row], v.Ends[row], v.Data = uint32(len(v.Data)), uint32(len(data)), v.Data[:len(data)]
}

// AppendText sets a row to a copy of text.
func (v *Vector) AppendText(row int, text []byte) error {
	if err := v.Grow(len(text)); err != nil {
		return err
	}
	v.EndText(row, append(v.Data, text...))
	return nil
}
