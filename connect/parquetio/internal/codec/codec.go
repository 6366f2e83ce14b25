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
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/kernels"
)

const (
	// The most bytes that one stored byte can stand for.
	snappyRatio, lz4Ratio, zstdRatio = 22, 255, 1 << 15
	// With Zstandard, gzip and Brotli, a claim is believed up to trustedSize, plus trustedRatio times the stored size.
	trustedSize, trustedRatio = 2 << 20, 16
	// maxWindow limits the history that a Zstandard frame may ask for. It is the reference decoder's default.
	maxWindow = 128 << 20
)

var errWrongSize = errors.New("its size is not the one stated")

// Decompress returns the size bytes that src holds, in a buffer of the arena.
func Decompress(arena *batch.Arena, codec format.CompressionCodec, src []byte, size int) (dst []byte, err error) {
	out := output{arena: arena, size: size}
	switch codec {
	case format.Snappy:
		err = out.snappy(src)
	case format.Lz4Raw:
		err = out.block(src, lz4Ratio, 0, lz4Block)
	case format.Lz4:
		err = out.block(src, lz4Ratio, 0, legacyLZ4)
	case format.Zstd:
		err = out.zstandard(src)
	case format.Gzip:
		err = out.gzip(src)
	case format.Brotli:
		err = out.drain(brotli.NewReader(bytes.NewReader(src)), src)
	default:
		return nil, fmt.Errorf("%w: the compression codec %v (%d)", errors.ErrUnsupported, codec, int(codec))
	}
	if err != nil {
		if batch.Free(arena, &out.bytes); !errors.Is(err, batch.ErrMemoryLimit) {
			err = meta.Corrupt("a page that is compressed with %v: %w", codec, err)
		}
	}
	return out.bytes, err
}

type output struct {
	arena *batch.Arena
	size  int
	bytes []byte
}

// block decodes into a buffer of the stated size, with spare capacity.
func (o *output) block(src []byte, ratio, spare int, decode func(dst, src []byte) error) (err error) {
	if o.size/ratio > len(src) {
		return errWrongSize
	}
	if o.bytes, err = batch.Alloc[byte](o.arena, o.size+spare); err != nil {
		return err
	}
	o.bytes = o.bytes[:o.size]
	return decode(o.bytes, src)
}

func (o *output) snappy(src []byte) error {
	size, header := binary.Uvarint(src)
	if header <= 0 || size != uint64(o.size) {
		return errWrongSize
	}
	// The kernel gains on many short elements. A page that has barely shrunk is a few long literals.
	if !kernels.FastSnappy() || o.size < kernels.SnappyScratch/4 || len(src) > o.size-o.size/16 {
		return o.block(src, snappyRatio, 0, func(dst, src []byte) error {
			_, err := s2.Decode(dst, src)
			return err
		})
	}
	return o.block(src[header:], snappyRatio, kernels.SnappyScratch, func(dst, src []byte) error {
		if !kernels.DecodeSnappy(dst, src) {
			return s2.ErrCorrupt
		}
		return nil
	})
}

func lz4Block(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	if err == nil && n != len(dst) {
		return errWrongSize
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
	r := lz4.NewReader(bytes.NewReader(src))
	if _, err := io.ReadFull(r, dst); err != nil {
		return err
	}
	return atEnd(r)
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

var zstdDecoders = sync.Pool{New: func() any {
	// It fails only for bad options.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(maxWindow))
	return decoder
}}

func (o *output) zstandard(src []byte) (err error) {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	if o.size > trusted(src) {
		return o.streamZstandard(decoder, src)
	}
	const slack = 16 // lets the decoder copy in whole vectors
	if o.bytes, err = batch.Alloc[byte](o.arena, o.size+slack); err != nil {
		return err
	}
	plain, err := decoder.DecodeAll(src, o.bytes[:0])
	if err == nil && len(plain) != o.size {
		return errWrongSize
	}
	o.bytes = o.bytes[:copy(o.bytes, plain)] // free, unless the decoder has moved its output
	return err
}

// streamZstandard reserves the window that the frame asks for, which the decoder allocates.
func (o *output) streamZstandard(decoder *zstd.Decoder, src []byte) error {
	var frame zstd.Header
	if frame.Decode(src) != nil || o.size/zstdRatio > len(src) {
		return errWrongSize
	}
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	window := int64(min(frame.WindowSize, maxWindow))
	if err := o.arena.Reserve(window); err != nil {
		return err
	}
	defer o.arena.Release(window)
	defer func() { _ = decoder.Reset(nil) }() // lets go of src
	if err := decoder.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return o.drain(decoder, src)
}

var gzipReaders = sync.Pool{New: func() any { return new(gzip.Reader) }}

func (o *output) gzip(src []byte) error {
	r := gzipReaders.Get().(*gzip.Reader)
	defer gzipReaders.Put(r)
	if err := r.Reset(bytes.NewReader(src)); err != nil {
		return err
	}
	return o.drain(r, src)
}

func trusted(src []byte) int { return trustedSize + trustedRatio*len(src) }

// drain reads the output from a decoder of src, and doubles its buffer whenever that is full.
func (o *output) drain(r io.Reader, src []byte) error {
	for filled := 0; filled < o.size; filled = len(o.bytes) {
		if err := batch.Resize(o.arena, &o.bytes, min(o.size, max(2*filled, trusted(src)))); err != nil {
			return err
		}
		if _, err := io.ReadFull(r, o.bytes[filled:]); err != nil {
			return err
		}
	}
	return atEnd(r)
}

func atEnd(r io.Reader) error {
	switch _, err := io.ReadFull(r, make([]byte, 1)); {
	case err == nil:
		return errWrongSize
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}
