package kernels

import (
	"math"
	"testing"
)

func TestMath(t *testing.T) {
	eachTrial(t, func(t trial) {
		values := column(t, func(int) float64 {
			switch t.IntN(6) {
			case 0:
				return oddFloats[t.IntN(len(oddFloats))]
			case 1:
				return math.Float64frombits(t.Uint64())
			case 2:
				return math.Nextafter(float64(t.IntN(9)-4)/2, float64(t.IntN(9)-4)/2)
			}
			return 1 + t.NormFloat64()*math.Pow10(t.IntN(7)-3)
		})
		for _, f := range []struct {
			name   string
			kernel func(dst, values []float64)
			want   func(float64) float64
			error  int64 // in the last place, to which package math adds its own
		}{
			{"Sqrt", Sqrt, math.Sqrt, 0}, {"Floor", Floor, math.Floor, 0}, {"Ceil", Ceil, math.Ceil, 0}, {"Trunc", Trunc, math.Trunc, 0},
			{"Round", Round, math.Round, 0}, {"Exp", Exp, math.Exp, 2}, {"Log", Log, math.Log, 1},
		} {
			got, alone := room[float64](t), make([]float64, 1)
			f.kernel(got, values)
			for i, x := range values {
				f.kernel(alone, values[i:i+1])
				off := FloatWord(got[i]) - FloatWord(f.want(x))
				if FloatWord(alone[0]) != FloatWord(got[i]) || max(off, -off) > f.error && !(f.name == "Log" && x < 0x1p-1022) {
					t.Fatalf("%s(%v) is %v, and alone %v; want %v", f.name, x, got[i], alone[0], f.want(x))
				}
			}
		}
	})
	tiny := []float64{0, 0, 0}
	if Log(tiny, []float64{5e-324, 0, -1}); math.Abs(tiny[0]+1074*math.Ln2) > 1e-12 || !math.IsInf(tiny[1], -1) || !math.IsNaN(tiny[2]) {
		t.Errorf("got %v", tiny)
	}
}
