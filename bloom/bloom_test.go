package bloom_test

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"log"
	"slices"
	"testing"

	unblocked "github.com/bits-and-blooms/bloom/v3"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/bloom"
	"github.com/volley-arrow/volley/kernels"
)

func Example() {
	filter, err := bloom.New(nil, 1000, 42)
	if err != nil {
		log.Fatal(err)
	}
	filter.Insert([]int64{3, 14, 159})
	maybe := make(kernels.Mask, 1)
	filter.Probe(maybe, []int64{14, 15, 3}, nil)
	fmt.Println(maybe.Has(0), maybe.Has(1), maybe.Has(2))
	// Output: true false true
}

func keys(from, n int, key func(i int64) int64) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = key(int64(from + i))
	}
	return values
}

func scrambled(i int64) int64 { return int64(kernels.Mix(uint64(i))) }

func filled(t testing.TB, size int, keys []int64) *bloom.Filter {
	filter, err := bloom.New(nil, size, 7)
	if err != nil {
		t.Fatal(err)
	}
	filter.Insert(keys)
	return filter
}

func passing(filter *bloom.Filter, keys []int64) int {
	mask := make(kernels.Mask, kernels.MaskWords(len(keys)))
	filter.Probe(mask, keys, nil)
	return mask.Count()
}

func TestFalsePositives(t *testing.T) {
	const others = 200_000
	for name, key := range map[string]func(int64) int64{
		"scrambled": scrambled, "dense": func(i int64) int64 { return i },
		"by 1000": func(i int64) int64 { return 1000 * i }, "by 2^20": func(i int64) int64 { return i << 20 }, "by 2^44": func(i int64) int64 { return i << 44 },
	} {
		for _, n := range []int{0, 1, 1000, 1 << 17} { // the last is as full as a filter gets
			filter := filled(t, n, keys(0, n, key))
			if members, strangers := passing(filter, keys(0, n, key)), passing(filter, keys(n, others, key)); members != n || strangers > others*15/1000 {
				t.Errorf("%s: %d of %d keys pass, and %d of %d others", name, members, n, strangers, others)
			}
		}
	}
}

// version1 holds the keys 1, -2 and 3<<40.
const version1 = "56424c4d0100000007000000000000000400000000000000244400000000000000060402080050022d208000"

func TestSerializedForm(t *testing.T) {
	members := []int64{1, -2, 3 << 40}
	data, err := filled(t, 1, members).MarshalBinary()
	if err != nil || hex.EncodeToString(data) != version1 {
		t.Fatalf("got %x and the error %v", data, err)
	}
	var back bloom.Filter
	if err := back.UnmarshalBinary(data); err != nil || passing(&back, members) != 3 || passing(&back, keys(10, 100, scrambled)) > 3 {
		t.Fatalf("got the error %v, or other keys", err)
	}
	for i := range 8 * len(data) {
		flipped := slices.Clone(data)
		flipped[i/8] ^= 1 << (i % 8)
		for _, damaged := range [][]byte{flipped, data[:i/8]} {
			if err := back.UnmarshalBinary(damaged); !errors.Is(err, batch.ErrCorrupt) {
				t.Fatalf("%x gives the error %v", damaged, err)
			}
		}
	}
}

// BenchmarkFilter times a million keys, half of them members, beside an unblocked filter of the same error.
func BenchmarkFilter(b *testing.B) {
	defer kernels.Use(kernels.Current())
	for _, n := range []int{2000, 2_000_000} {
		probes := keys(0, 1<<20, func(i int64) int64 { return scrambled(int64(uint64(scrambled(i)) % uint64(2*n))) })
		members := keys(0, n, scrambled)
		run := func(name string, rows int, pass func()) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					pass()
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/key")
			})
		}
		filter, mask := filled(b, n, members), make(kernels.Mask, kernels.MaskWords(batch.DefaultRows))
		run("insert/blocked", n, func() { filter.Insert(members) })
		for _, isa := range kernels.Supported() {
			kernels.Use(isa)
			run("probe/"+isa.String(), len(probes), func() {
				for chunk := range slices.Chunk(probes, batch.DefaultRows) {
					filter.Probe(mask, chunk, nil)
				}
			})
		}
		peer, bytes := unblocked.NewWithEstimates(uint(n), 0.01), make([]byte, 8)
		each := func(keys []int64, op func([]byte)) {
			for _, key := range keys {
				binary.LittleEndian.PutUint64(bytes, uint64(key))
				op(bytes)
			}
		}
		each(members, func(key []byte) { peer.Add(key) })
		run("insert/bits-and-blooms", n, func() { each(members, func(key []byte) { peer.Add(key) }) })
		run("probe/bits-and-blooms", len(probes), func() { each(probes, func(key []byte) { peer.Test(key) }) })
	}
}
