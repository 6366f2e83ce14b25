package batch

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
