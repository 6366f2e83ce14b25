package spillfile

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// recycler hands out two buffers in turn, as an allocator with a pool does.
type recycler struct {
	memory.Allocator
	buffers [2][]byte
}

func (r *recycler) Allocate(size int) []byte {
	r.buffers[0], r.buffers[1] = r.buffers[1], r.buffers[0]
	if cap(r.buffers[0]) < size {
		r.buffers[0] = make([]byte, size)
	}
	return r.buffers[0][:size]
}

func (*recycler) Free([]byte) {}

// Benchmark writes and reads streams of 128 MiB, which is more than the processor's caches hold.
func Benchmark(b *testing.B) {
	for mode, name := range []string{Auto: "auto", Always: "zstd", Never: "plain"} {
		for _, kib := range []int{16, 1024} {
			rows := kib << 10 * 2 / 29
			rec, batches := random(rows, 32), 128<<10/kib
			config := Config{Compression: Compression(mode)}
			b.Run(fmt.Sprintf("write/%s/%dKiB", name, kib), func(b *testing.B) {
				space := open(b, config)
				stream := space.NewStream(rec.Schema())
				b.SetBytes(int64(kib) << 10)
				for b.Loop() {
					if stream.Len() == batches {
						stream.Close()
						stream = space.NewStream(rec.Schema())
					}
					check(b, stream.Append(rec))
				}
			})
			b.Run(fmt.Sprintf("read/%s/%dKiB", name, kib), func(b *testing.B) {
				stream, mem := open(b, config).NewStream(rec.Schema()), &recycler{}
				for range batches {
					check(b, stream.Append(rec))
				}
				b.SetBytes(int64(kib) << 10)
				for i := 0; b.Loop(); i++ {
					got, err := stream.Read(i%batches, mem)
					check(b, err)
					got.Release()
				}
			})
		}
	}
}
