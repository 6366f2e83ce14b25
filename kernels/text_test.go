package kernels

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func (t trial) letters(n int) []byte {
	text := make([]byte, n)
	for i := range text {
		text[i] = "aaaaab\x00\xff"[t.IntN(8)>>t.IntN(3)]
	}
	return text
}

// texts gives strings back to back, or with gaps, or in any order.
func (t trial) texts() *Texts {
	longest, layout := []int{3, 12, 40, 700}[t.IntN(4)], t.IntN(3)
	var data []byte
	var starts, ends []uint32
	for range t.n {
		data = append(data, t.letters(layout*t.IntN(4))...)
		starts, data = append(starts, uint32(len(data))), append(data, t.letters(t.IntN(longest))...)
		ends = append(ends, uint32(len(data)))
	}
	if layout == 2 {
		t.Shuffle(t.n, func(i, j int) { starts[i], starts[j], ends[i], ends[j] = starts[j], starts[i], ends[j], ends[i] })
	}
	return &Texts{Data: guarded(t.T, data), Starts: guarded(t.T, starts), Ends: guarded(t.T, ends)}
}

func TestTextTests(t *testing.T) {
	eachTrial(t, func(t trial) {
		texts := t.texts()
		for _, size := range []int{0, 1, 2 + t.IntN(3), 5 + t.IntN(5), 10 + t.IntN(30)} {
			text, rows := t.letters(size), t.randomMask()
			keep := func(name string, kernel func(Mask, []byte), test func(s, text []byte) bool) {
				got := guarded(t.T, rows)
				kernel(got, text)
				same(t, name, got, t.mask(func(i int) bool { return rows.Has(i) && test(texts.At(i), text) }))
			}
			keep("KeepEqual", texts.KeepEqual, bytes.Equal)
			keep("KeepPrefix", texts.KeepPrefix, bytes.HasPrefix)
			keep("KeepSuffix", texts.KeepSuffix, bytes.HasSuffix)
			for limit, orEqual := range []bool{false, true} {
				got := t.dirtyMask()
				texts.Less(got, text, orEqual)
				same(t, "Less", got, t.mask(func(i int) bool { return bytes.Compare(texts.At(i), text) < limit }))
			}
			advanced := room[uint32](t)
			texts.Advance(advanced, int64(size))
			same(t, "Advance", advanced, column(t, func(i int) uint32 { return min(texts.Starts[i]+uint32(size), texts.Ends[i]) }))
			if size == 0 || t.n == 0 {
				continue
			}
			found, after := t.dirtyMask(), room[uint32](t)
			texts.Find(found, rows, after, text)
			same(t, "Find", found, t.mask(func(i int) bool { return rows.Has(i) && bytes.Contains(texts.At(i), text) }))
			for i := range found.Marked() {
				if want := int(texts.Starts[i]) + bytes.Index(texts.At(i), text) + size; int(after[i]) != want {
					t.Fatalf("%q ends at %d in row %d, not at %d", text, want, i, after[i])
				}
			}
		}
	})
}

func TestSpan(t *testing.T) {
	eachTrial(t, func(t trial) {
		if t.n < 2 {
			return
		}
		texts := Texts{Starts: column(t, func(i int) uint32 { return uint32(1<<31 - 99 + 3*i) })}
		texts.Ends = column(t, func(i int) uint32 { return texts.Starts[i] + t.Uint32N(4) })
		if from, to, ordered := texts.Span(); !ordered || uint32(from) != texts.Starts[0] || uint32(to) != texts.Ends[t.n-1] {
			t.Fatalf("got %d, %d and %v", from, to, ordered)
		}
		texts.Ends[t.IntN(t.n-1)] += 4
		if _, _, ordered := texts.Span(); ordered {
			t.Fatal("an overlap went unseen")
		}
	})
}

func TestASCII(t *testing.T) {
	eachTrial(t, func(t trial) {
		text, got := column(t, func(int) byte { return byte(t.IntN(128)) }), room[byte](t)
		FlipCase(got, text, 'a')
		same(t, "upper", got, bytes.ToUpper(text))
		FlipCase(got, text, 'A')
		same(t, "lower", got, bytes.ToLower(text))
		if !IsASCII(text) {
			t.Fatalf("%q is ASCII", text)
		}
		if t.n > 0 {
			if text[t.IntN(t.n)] |= 0x80; IsASCII(text) {
				t.Fatalf("%q is not ASCII", text)
			}
		}
	})
}

func testBlend[T Integer](t trial) {
	old, src, rows, value := integers[T](t), integers[T](t), t.randomMask(), integer[T](t)
	want := func(marked func(i int) T) []T {
		return column(t, func(i int) T {
			if rows.Has(i) {
				return marked(i)
			}
			return old[i]
		})
	}
	got := guarded(t.T, old)
	Blend(got, src, rows)
	same(t, "Blend", got, want(func(i int) T { return src[i] }))
	BlendOne(got, &value, rows)
	same(t, "BlendOne", got, want(func(int) T { return value }))
	Expand(got, Compress(slices.Clone(src), src, rows, nil), rows)
	same(t, "Expand", got, want(func(i int) T { return src[i] }))
}

func TestBlend(t *testing.T) {
	eachTrial(t, func(t trial) {
		testBlend[int8](t)
		testBlend[int32](t)
		testBlend[int64](t)
	})
}

func TestDivisor(t *testing.T) {
	eachTrial(t, func(t trial) {
		by := max(integer[int64](t)&math.MaxInt64, 1)
		d := NewDivisor(by)
		for _, v := range append(integers[int64](t), by, by-1, -by, -by-1) {
			quotient, remainder := v/by, v%by
			if remainder < 0 {
				quotient, remainder = quotient-1, remainder+by
			}
			if q, r := d.Floor(v); q != quotient || r != remainder {
				t.Fatalf("%d by %d gives %d and %d", v, by, q, r)
			}
		}
	})
}

// BenchmarkFunctions times the kernels of the scalar functions on each instruction set, over one batch that is in cache.
func BenchmarkFunctions(b *testing.B) {
	const n = 2048
	random, texts := rand.New(rand.NewPCG(1, 2)), &Texts{}
	floats, out, offsets, mask, half := make([]float64, n), make([]float64, n), make([]uint32, n), make(Mask, n/64), make(Mask, n/64)
	for i := range n {
		texts.Starts, texts.Data = append(texts.Starts, uint32(len(texts.Data))), fmt.Append(texts.Data, "note-", random.Int64N(1e11))
		texts.Ends, floats[i], half[i/64] = append(texts.Ends, uint32(len(texts.Data))), 100*random.Float64(), random.Uint64()
	}
	all, flipped, prefix, needle := make(Mask, n/64), slices.Clone(texts.Data), []byte("note-12"), []byte("1234")
	all.Fill(n)
	defer Use(Current())
	for _, kernel := range []struct {
		name string
		run  func()
	}{
		{"KeepPrefix", func() { copy(mask, all); texts.KeepPrefix(mask, prefix) }},
		{"Less", func() { texts.Less(mask, prefix, false) }},
		{"Find", func() { texts.Find(mask, all, offsets, needle) }},
		{"Advance", func() { texts.Advance(offsets, 10) }},
		{"IsASCII", func() { IsASCII(texts.Data) }},
		{"FlipCase", func() { FlipCase(flipped, texts.Data, 'a') }},
		{"Blend", func() { Blend(out, floats, half) }},
		{"BlendOne", func() { BlendOne(out, &floats[0], half) }},
		{"Sqrt", func() { Sqrt(out, floats) }},
		{"Round", func() { Round(out, floats) }},
		{"Exp", func() { Exp(out, floats) }},
		{"Log", func() { Log(out, floats) }},
	} {
		for _, isa := range Supported() {
			b.Run(kernel.name+"/"+isa.String(), func(b *testing.B) {
				Use(isa)
				for b.Loop() {
					kernel.run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/n, "ns/row")
			})
		}
	}
}
