package kernels

import (
	"math/rand/v2"
	"testing"
)

func TestSame(t *testing.T) {
	const n = 5000
	random := rand.New(rand.NewPCG(1, 2))
	var sides [2]Texts
	for range n {
		text := make([]byte, random.IntN(80))
		for side := range sides {
			if side == 1 && len(text) > 0 && random.IntN(2) == 0 {
				text[random.IntN(len(text))] = 1
			} else if random.IntN(10) == 0 {
				text = append(text, 0)
			}
			s := &sides[side]
			s.Starts, s.Data = append(s.Starts, uint32(len(s.Data))), append(s.Data, text...)
			s.Ends = append(s.Ends, uint32(len(s.Data)))
		}
	}
	same := make(Mask, MaskWords(n))
	sides[0].Same(same, &sides[1])
	for row := range n {
		if a, b := sides[0].At(row), sides[1].At(row); same.Has(row) != (string(a) == string(b)) {
			t.Fatalf("row %d: %v and %v", row, a, b)
		}
	}
}
