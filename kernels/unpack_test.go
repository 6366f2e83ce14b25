package kernels

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

func TestUnpack(t *testing.T) {
	eachTrial(t, func(t trial) {
		width := t.IntN(33)
		packed := make([]byte, (t.n*width+7)/8+[]int{0, 0, 5, 64}[t.IntN(4)])
		for i := range packed {
			packed[i] = byte(t.Uint32())
		}
		got := room[int32](t)
		Unpack(got, guarded(t.T, packed), width)
		for i, value := range got {
			var want int32
			for bit := range width {
				at := i*width + bit
				want |= int32(packed[at/8]>>(at%8)&1) << bit
			}
			if value != want {
				t.Fatalf("value %d of %d, of %d bits, is %d, want %d", i, t.n, width, value, want)
			}
		}
	})
}

// snappyElements makes up valid elements of every form, in a mix that differs from call to call.
func snappyElements(random *rand.Rand, count int) (src []byte, size int) {
	longest, furthest, rare := []int{4, 11, 20, 64}[random.IntN(4)], 1<<random.IntN(19), 1<<random.IntN(12)
	for range count {
		length, offset := 1+random.IntN(longest), 1+random.IntN(max(min(size, furthest), 1))
		switch unusual := random.IntN(rare) == 0; {
		case size == 0 || random.IntN(3) == 0:
			if unusual || length > 60 {
				length += random.IntN(100)
				extra := 1 + random.IntN(4)
				src = append(append(src, byte(59+extra)<<2), binary.LittleEndian.AppendUint32(nil, uint32(length-1))[:extra]...)
			} else {
				src = append(src, byte(length-1)<<2)
			}
			for range length {
				src = append(src, byte(random.Uint32()))
			}
		case unusual || offset > 65535:
			src = binary.LittleEndian.AppendUint32(append(src, byte(length-1)<<2|3), uint32(offset))
		case 4 <= length && length <= 11 && offset < 2048:
			src = append(src, byte(offset>>8<<5|(length-4)<<2|1), byte(offset))
		default:
			src = binary.LittleEndian.AppendUint16(append(src, byte(length-1)<<2|2), uint16(offset))
		}
		size += length
	}
	return src, size
}

// checkSnappy compares the verdict and the output with those of a library.
func checkSnappy(t *testing.T, src []byte, size int) bool {
	want, err := snappy.DecodeStrict(nil, append(binary.AppendUvarint(nil, uint64(size)), src...))
	got := guarded(t, make([]byte, size+SnappyScratch))[:size]
	if ok := DecodeSnappy(got, guarded(t, src)); ok != (err == nil) || ok && !bytes.Equal(got, want) {
		t.Fatalf("%d bytes: valid is %v, and the library says %v", size, ok, err)
	}
	return err == nil
}

func TestDecodeSnappy(t *testing.T) {
	eachTrial(t, func(t trial) {
		src, size := snappyElements(t.Rand, 1+t.n*(1+t.IntN(8)))
		if !checkSnappy(t.T, src, size) {
			t.Fatal("the elements are not valid")
		}
		checkSnappy(t.T, src, t.IntN(size+100))
		checkSnappy(t.T, src[:t.IntN(len(src))], size)
		src[t.IntN(len(src))] = byte(t.Uint32())
		checkSnappy(t.T, src, size)
	})
}

func FuzzDecodeSnappy(f *testing.F) {
	for seed := range uint64(20) {
		src, size := snappyElements(rand.New(rand.NewPCG(seed, 0)), 300)
		f.Add(src, uint16(size))
	}
	f.Fuzz(func(t *testing.T, src []byte, size uint16) { checkSnappy(t, src, int(size)) })
}

func BenchmarkUnpack(b *testing.B) {
	defer Use(Current())
	dst, packed := make([]int32, 2048), make([]byte, 4*2048+64)
	for _, isa := range Supported() {
		b.Run(isa.String(), func(b *testing.B) {
			for Use(isa); b.Loop(); {
				Unpack(dst, packed, 11)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(dst)), "ns/row")
		})
	}
}

// BenchmarkSnappy decodes pages of a megabyte, beside a library's decoder.
func BenchmarkSnappy(b *testing.B) {
	defer Use(Current())
	random := rand.New(rand.NewPCG(1, 2))
	for name, value := range map[string]func(page []byte) []byte{
		"prices": func(page []byte) []byte { return binary.LittleEndian.AppendUint64(page, random.Uint64N(1e7)) },
		"serial": func(page []byte) []byte { return binary.LittleEndian.AppendUint64(page, uint64(len(page)/8)) },
		"text":   func(page []byte) []byte { return fmt.Appendf(page, "\x10\x00\x00\x00note-%011d", random.Uint64N(1e11)) },
	} {
		var page []byte
		for len(page) < 1<<20 {
			page = value(page)
		}
		block, dst := snappy.Encode(nil, page), make([]byte, len(page), len(page)+SnappyScratch)
		_, header := binary.Uvarint(block)
		run := func(decoder string, decode func()) {
			b.Run(name+"/"+decoder, func(b *testing.B) {
				for b.SetBytes(int64(len(page))); b.Loop(); {
					decode()
				}
			})
		}
		for _, isa := range Supported()[1:] {
			Use(isa)
			run(isa.String(), func() { DecodeSnappy(dst, block[header:]) })
		}
		run("s2", func() { _, _ = s2.Decode(dst, block) })
	}
}

func TestGatherFromRegisters(t *testing.T) {
	eachTrial(t, func(t trial) {
		checkLookUp[int32](t)
		checkLookUp[int64](t)
		bitmap := make([]byte, 4*(1+t.IntN(1<<t.IntN(11))))
		for i := range bitmap {
			bitmap[i] = byte(t.Uint32())
		}
		from, got := t.IntN(8*len(bitmap)), t.dirtyMask()
		rows := column(t, func(int) int32 { return int32(t.IntN(8*len(bitmap) - from)) })
		done := got.lookUp(guarded(t.T, bitmap), from, rows)
		if Current() != Portable && done != t.n&^63 {
			t.Fatalf("%d of %d bits were looked up", done, t.n)
		}
		for i, row := range rows[:done] {
			if at := from + int(row); got.Has(i) != (bitmap[at/8]>>(at%8)&1 != 0) {
				t.Fatalf("bit %d of %d bytes is wrong", at, len(bitmap))
			}
		}
	})
}

func checkLookUp[T int32 | int64](t trial) {
	values, got := make([]T, 1+t.IntN(33)), room[T](t)
	for i := range values {
		values[i] = T(t.Uint64())
	}
	rows := column(t, func(int) int32 { return int32(t.IntN(len(values))) })
	done := lookUp(active.Load(), got, guarded(t.T, values), rows)
	if Current() != Portable && len(values) <= 8 && done != t.n&^63 {
		t.Fatalf("%d of %d values were looked up", done, t.n)
	}
	for i, row := range rows[:done] {
		if got[i] != values[row] {
			t.Fatalf("value %d of %d is %d, want %d", row, len(values), got[i], values[row])
		}
	}
}

func BenchmarkGatherFromRegisters(b *testing.B) {
	defer Use(Current())
	rows, dst, mask, values, bitmap := make([]int32, 2048), make([]int64, 2048), make(Mask, 32), make([]int64, 8), make([]byte, 256)
	for _, isa := range Supported() {
		for name, run := range map[string]func(){"values": func() { Gather(dst, values, rows) }, "bits": func() { mask.Gather(bitmap, 0, rows) }} {
			b.Run(name+"/"+isa.String(), func(b *testing.B) {
				for Use(isa); b.Loop(); {
					run()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows)), "ns/row")
			})
		}
	}
}
