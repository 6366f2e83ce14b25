package eval

import (
	"math"
	"testing"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// Rounding in 64 bits adds a bias, which depends on the sign and must not wrap. In 128 it looks at the remainder.
func TestRoundingIsTheSameInBothWidths(t *testing.T) {
	for _, mode := range []rounding{halfAway, downward, upward, toZero} {
		for _, down := range []int64{1, 3, 10, 1e18} {
			for _, up := range []int64{1, 10} {
				s := newScaling(DecimalType(MaxDigits, 0), kernels.Wide(down), kernels.Wide(up), mode, errRange)
				for _, middle := range []int64{0, down / 2, -down / 2, down, -down, math.MaxInt64 - down, math.MaxInt64 - 2, math.MinInt64 + 2} {
					values := []int64{middle - 2, middle - 1, middle, middle + 1, middle + 2}
					c := call{out: batch.NewVector(nil), inputs: []*batch.Vector{batch.Of(batch.Int64, values)}, n: len(values)}
					if err := s.run(&c); err != nil {
						t.Fatal(err)
					}
					for i, got := range c.out.Int128s() {
						if want, _ := s.wide(kernels.Wide(values[i])); got != want {
							t.Errorf("mode %d: %d / %d * %d gives %v, want %v", mode, values[i], down, up, got, want)
						}
					}
				}
			}
		}
	}
}
