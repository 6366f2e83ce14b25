package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/volley-arrow/volley/batch"
)

func streamed(open func(io.Writer) io.WriteCloser) func([]byte) []byte {
	return func(page []byte) []byte {
		var stored bytes.Buffer
		w := open(&stored)
		if _, err := w.Write(page); err != nil || w.Close() != nil {
			panic("cannot compress")
		}
		return stored.Bytes()
	}
}

func lz4Raw(page []byte) []byte {
	stored := make([]byte, lz4.CompressBlockBound(len(page)))
	n, err := new(lz4.Compressor).CompressBlock(page, stored)
	if err != nil {
		panic(err)
	}
	return stored[:n]
}

// hadoop writes several blocks, of several parts each.
func hadoop(page []byte) (stored []byte) {
	for block := range slices.Chunk(page, len(page)/2+1) {
		stored = binary.BigEndian.AppendUint32(stored, uint32(len(block)))
		for part := range slices.Chunk(block, len(block)/3+1) {
			part = lz4Raw(part)
			stored = append(binary.BigEndian.AppendUint32(stored, uint32(len(part))), part...)
		}
	}
	return stored
}

func TestEveryCodecGivesJustTheStatedSize(t *testing.T) {
	gzipped := streamed(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	var numbers []byte
	for i := range 3000 {
		numbers = fmt.Append(numbers, i*i%1000, ",")
	}
	for i, c := range []struct {
		codec    format.CompressionCodec
		compress func([]byte) []byte
	}{
		{format.Snappy, func(page []byte) []byte { return snappy.Encode(nil, page) }},
		{format.Lz4Raw, lz4Raw},
		{format.Lz4, lz4Raw},
		{format.Lz4, hadoop},
		{format.Lz4, streamed(func(w io.Writer) io.WriteCloser { return lz4.NewWriter(w) })},
		{format.Gzip, gzipped},
		{format.Gzip, func(page []byte) []byte { return append(gzipped(page[:5]), gzipped(page[5:])...) }},
		{format.Brotli, streamed(func(w io.Writer) io.WriteCloser { return brotli.NewWriterLevel(w, 1) })},
		{format.Zstd, streamed(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z })},
	} {
		for _, page := range [][]byte{numbers[:100], numbers, append(make([]byte, 5<<20), numbers...)} {
			budget, stored := batch.NewBudget(nil, 64<<20), c.compress(page)
			arena := batch.NewArena(budget, "test")
			got, err := Decompress(arena, c.codec, stored, len(page))
			if err != nil || !bytes.Equal(got, page) {
				t.Errorf("case %d, %d bytes: %v", i, len(page), err)
			}
			batch.Free(arena, &got)
			for _, wrong := range []struct{ stored, size int }{{len(stored), len(page) - 1}, {len(stored), len(page) + 1}, {len(stored), 1 << 30}, {len(stored) / 2, len(page)}} {
				if _, err := Decompress(arena, c.codec, stored[:wrong.stored], wrong.size); !errors.Is(err, batch.ErrCorrupt) || budget.Used() != 0 {
					t.Errorf("case %d, %d bytes as %v: %v, with %d bytes in use", i, len(page), wrong, err, budget.Used())
				}
			}
			if _, err := Decompress(batch.NewArena(batch.NewBudget(nil, 99), "test"), c.codec, stored, len(page)); !errors.Is(err, batch.ErrMemoryLimit) {
				t.Errorf("case %d, %d bytes, without memory: %v", i, len(page), err)
			}
		}
	}
}
