package kernels

import (
	"bytes"
	"encoding/binary"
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

func TestSplitViews(t *testing.T) {
	eachTrial(t, func(t trial) {
		views := column(t, func(i int) Int128 { return Int128{Lo: t.Uint64()<<32 | uint64(i), Hi: int64(7*i)<<32 | int64(i%3)} })
		parts, starts, ends := guarded(t.T, make([]int32, 2*t.n)), room[uint32](t), room[uint32](t)
		SplitViews(parts, starts, ends, views)
		lengths, buffers := parts[:t.n], parts[t.n:]
		same(t, "lengths", lengths, column(t, func(i int) int32 { return int32(i) }))
		same(t, "buffers", buffers, column(t, func(i int) int32 { return int32(i % 3) }))
		same(t, "starts", starts, column(t, func(i int) uint32 { return uint32(7 * i) }))
		same(t, "ends", ends, column(t, func(i int) uint32 { return uint32(8 * i) }))
	})
}

func TestStringWords(t *testing.T) {
	eachTrial(t, func(t trial) {
		data := column(t, func(int) byte { return byte(t.IntN(3) - 1) })
		starts := column(t, func(int) uint32 { return t.Uint32N(uint32(t.n) + 1) })
		ends := column(t, func(i int) uint32 { return min(starts[i]+t.Uint32N(17), uint32(t.n)) })
		for _, skip := range []int{0, 7, 14} {
			got := room[int64](t)
			StringWords(got, data, starts, ends, skip)
			same(t, "StringWords", got, column(t, func(i int) int64 {
				rest := data[min(starts[i]+uint32(skip), ends[i]):ends[i]]
				word := int64(len(rest)+6) / 7
				word = min(word, 2)
				for _, b := range rest[:min(len(rest), 7)] {
					word = word<<8 | int64(b)
				}
				return word
			}))
			OrderWords(got, data, starts, ends, skip)
			same(t, "OrderWords", got, column(t, func(i int) int64 {
				rest, word := data[min(starts[i]+uint32(skip), ends[i]):ends[i]], make([]byte, 8)
				copy(word, rest)
				word[7] = byte(min(len(rest), 8))
				return int64(binary.BigEndian.Uint64(word) - 1<<63)
			}))
		}
	})
}
