package kernels

import (
	"bytes"
	"slices"
	"testing"
)

// alike returns strings that mostly agree with text for a long way.
func (t trial) alike(text []byte) *Texts {
	var texts Texts
	for range t.n {
		s := slices.Clone(text)
		switch place := t.IntN(len(s) + 1); t.IntN(6) {
		case 0:
			s = s[:place]
		case 1:
			s = append(s, 0)
		case 2:
			if place < len(s) {
				s[place] = byte(t.IntN(3) - 1)
			}
		}
		texts.Starts, texts.Data = append(texts.Starts, uint32(len(texts.Data))), append(texts.Data, s...)
		texts.Ends = append(texts.Ends, uint32(len(texts.Data)))
	}
	return &Texts{Data: guarded(t.T, texts.Data), Starts: guarded(t.T, texts.Starts), Ends: guarded(t.T, texts.Ends)}
}

func TestStringsThatAreAlike(t *testing.T) {
	eachTrial(t, func(t trial) {
		text := make([]byte, t.IntN([]int{16, 70, 300}[t.IntN(3)]))
		for i := range text {
			text[i] = byte(t.IntN(3) - 1)
		}
		a, b, got := t.alike(text), t.alike(text), t.dirtyMask()
		if t.IntN(2) == 0 { // the end of the text is then in the first block
			slices.Reverse(b.Starts)
			slices.Reverse(b.Ends)
		}
		a.Same(got, b)
		same(t, "Same", got, t.mask(func(i int) bool { return bytes.Equal(a.At(i), b.At(i)) }))
		for limit, orEqual := range []bool{false, true} {
			a.Less(got, text, orEqual)
			same(t, "Less", got, t.mask(func(i int) bool { return bytes.Compare(a.At(i), text) < limit }))
		}
	})
}

func TestSameAllocatesNothing(t *testing.T) {
	data, offsets, got := make([]byte, 100), make([]uint32, 128), make(Mask, 2)
	if count := testing.AllocsPerRun(3, func() {
		(&Texts{Data: data, Starts: offsets, Ends: offsets}).Same(got, &Texts{Data: data, Starts: offsets, Ends: offsets})
	}); count != 0 {
		t.Errorf("%v allocations", count)
	}
}
