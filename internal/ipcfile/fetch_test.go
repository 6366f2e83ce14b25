package ipcfile

import (
	"bytes"
	"errors"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/kernels"
)

func TestShortBuffersOfLongMessagesAreRead(t *testing.T) {
	want := tt.Cut(tt.Batch(
		tt.Ints("n", 3000, func(row int) int { return row }),
		tt.Strings("s", 3000, func(row int) string { return fmt.Sprintf("%x", kernels.Mix(uint64(row))) }),
		tt.Strings("long", 3000, func(row int) string {
			return fmt.Sprint(kernels.Mix(uint64(row)), kernels.Mix(^uint64(row)), kernels.Mix(uint64(row)<<20), kernels.Mix(uint64(row)<<40))
		})), 1000)
	for name, format := range formats {
		data := format.write(t, want...)
		file := bytes.NewReader(data)
		f, err := OpenMapped(data, file)
		if err != nil {
			t.Fatal(name, err)
		}
		var owner lease
		mem, pool := ample(), ample()
		for b, record := range want {
			arrays, _, err := f.Read(b, []int{0, 1}, &owner, mem, Pool{pool, 1 << 20})
			if err != nil {
				t.Fatal(name, err)
			}
			// The numbers and the offsets are in the pool. The text is in the mapping, or else in other memory.
			if pooled := pool.CurrentAlloc(); pooled < 12_000 || pooled > 12_200 || (owner.Load() == 1) == (mem.CurrentAlloc() > 0) {
				t.Errorf("%s: %d bytes are in the pool and %d outside, and %d buffers in the mapping", name, pooled, mem.CurrentAlloc(), owner.Load())
			}
			for i, data := range arrays {
				got := array.MakeFromData(data)
				if !array.Equal(got, record.Column(i)) {
					t.Errorf("%s: column %d of batch %d differs", name, i, b)
				}
				got.Release()
				data.Release()
			}
		}
		file.Reset(data[:len(data)/2])
		if _, _, err := f.Read(2, []int{0}, &owner, mem, Pool{pool, 1 << 20}); !errors.Is(err, batch.ErrCorrupt) || pool.CurrentAlloc() != 0 {
			t.Errorf("%s: a file that was cut gives %v, and leaves %d bytes", name, err, pool.CurrentAlloc())
		}
	}
}
