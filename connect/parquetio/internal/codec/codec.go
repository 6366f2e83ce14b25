// Package codec decompresses pages.
//
// The size that a header claims for a page is believed only as far as its stored bytes could give
// it. Where a codec has no useful limit, memory follows what the decoder really produces.
package codec

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/internal/decompress"
	"github.com/volley-arrow/volley/kernels"
)

// The most bytes that one stored byte can stand for.
const snappyRatio, lz4Ratio = 22, 255

// Decompress returns the size bytes that src holds, in a buffer of the arena.
func Decompress(arena *batch.Arena, codec format.CompressionCodec, src []byte, size int) (dst []byte, err error) {
	out := output{arena: arena, size: size}
	switch codec {
	case format.Snappy:
		err = out.snappy(src)
	case format.Lz4Raw:
		err = out.block(src, lz4Ratio, lz4Block)
	case format.Lz4:
		err = out.block(src, lz4Ratio, legacyLZ4)
	case format.Zstd:
		err = out.zstandard(src)
	case format.Gzip:
		err = out.gzip(src)
	case format.Brotli:
		err = decompress.Drain(out.resize, brotli.NewReader(bytes.NewReader(src)), src, size)
	default:
		return nil, fmt.Errorf("%w: the compression codec %v (%d)", errors.ErrUnsupported, codec, int(codec))
	}
	if err != nil {
		if batch.Free(arena, &out.bytes); !errors.Is(err, batch.ErrMemoryLimit) && arena.Stopped() == nil {
			err = meta.Corrupt("a page that is compressed with %v: %w", codec, err)
		}
	}
	return out.bytes, err
}

// An output is a page of a stated size, as far as it has been allocated.
type output struct {
	arena *batch.Arena
	size  int
	bytes []byte
	slack int // capacity that it needs beyond its size
}

func (o *output) resize(size int) ([]byte, error) {
	if err := batch.Resize(o.arena, &o.bytes, size+o.slack); err != nil {
		return nil, err
	}
	o.bytes = o.bytes[:size]
	return o.bytes, nil
}

// block decodes into a buffer of the stated size.
func (o *output) block(src []byte, ratio int, decode func(dst, src []byte) error) error {
	if o.size/ratio > len(src) {
		return decompress.ErrWrongSize
	}
	dst, err := o.resize(o.size)
	if err != nil {
		return err
	}
	return decode(dst, src)
}

func (o *output) snappy(src []byte) error {
	size, header := binary.Uvarint(src)
	if header <= 0 || size != uint64(o.size) {
		return decompress.ErrWrongSize
	}
	// The kernel gains on many short elements. A page that has barely shrunk is a few long literals.
	if !kernels.FastSnappy() || o.size < kernels.SnappyScratch/4 || len(src) > o.size-o.size/16 {
		return o.block(src, snappyRatio, func(dst, src []byte) error {
			_, err := s2.Decode(dst, src)
			return err
		})
	}
	o.slack = kernels.SnappyScratch
	return o.block(src[header:], snappyRatio, func(dst, src []byte) error {
		if !kernels.DecodeSnappy(dst, src) {
			return s2.ErrCorrupt
		}
		return nil
	})
}

func lz4Block(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return decompress.ErrWrongSize
	}
	return err
}

// legacyLZ4 reads what writers have meant by LZ4: Hadoop's framing, a bare block, or a frame.
func legacyLZ4(dst, src []byte) error {
	if hadoopLZ4(dst, src) {
		return nil
	}
	if !bytes.HasPrefix(src, []byte("\x04\x22\x4d\x18")) {
		return lz4Block(dst, src)
	}
	return decompress.Drain(func(size int) ([]byte, error) { return dst[:size], nil }, lz4.NewReader(bytes.NewReader(src)), src, len(dst))
}

// hadoopLZ4 reads blocks that each have their plain size, and then parts with their stored sizes.
func hadoopLZ4(dst, src []byte) bool {
	next := func(most int) (int, bool) {
		if len(src) < 4 {
			return 0, false
		}
		size := int64(binary.BigEndian.Uint32(src))
		src = src[4:]
		return int(size), size <= int64(most)
	}
	for len(src) > 0 {
		left, ok := next(len(dst))
		for ok && left > 0 {
			var stored int
			if stored, ok = next(len(src) - 4); ok {
				n, err := lz4.UncompressBlock(src[:stored], dst[:left])
				dst, src, left, ok = dst[n:], src[stored:], left-n, err == nil
			}
		}
		if !ok {
			return false
		}
	}
	return len(dst) == 0
}

func (o *output) zstandard(src []byte) error {
	window, err := decompress.ZstandardWindow(src, o.size)
	if err != nil {
		return err
	}
	if window > 0 {
		if err := o.arena.Reserve(window); err != nil {
			return err
		}
		defer o.arena.Release(window)
	}
	o.slack = 16 // lets the decoder copy in whole vectors
	return decompress.Zstandard(o.resize, src, o.size)
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func (o *output) gzip(src []byte) error {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return decompress.Drain(o.resize, r, src, o.size)
}
