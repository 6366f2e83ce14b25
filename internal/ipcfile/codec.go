package ipcfile

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// codec is the compression of the buffers in a batch.
type codec int

const (
	uncompressed codec = iota
	lz4Frame
	zstandard
)

// A buffer's claimed size is believed up to trustedSize, plus trustedRatio
// times its compressed size. Beyond that, memory follows the decoder's output.
const (
	trustedSize  = 1 << 20
	trustedRatio = 16
)

var errWrongSize = errors.New("its size is not the one stated")

var zstdDecoders = sync.Pool{New: func() any {
	decoder, err := zstd.NewReader(nil,
		zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(maxWindow))
	if err != nil {
		panic(err)
	}
	return decoder
}}

// unwrap returns the content of a stored buffer and the size it claims when
// plain. Under a codec that size comes first, and -1 means "left as it was".
func (k codec) unwrap(c *column, stored []byte) (content []byte, size int64, compressed bool) {
	if k == uncompressed || len(stored) == 0 {
		return stored, int64(len(stored)), false
	}
	if len(stored) < 8 || int64At(stored, 0) < -1 {
		c.refuse("bad size of a compressed buffer")
	}
	content, size = stored[8:], int64At(stored, 0)
	if size == -1 {
		return content, int64(len(content)), false
	}
	return content, size, true
}

// decompress fills dst from src, which must yield exactly size bytes.
func (k codec) decompress(dst *memory.Buffer, src []byte, size int) error {
	dst.Resize(min(size, trustedSize+trustedRatio*len(src)))
	if k == lz4Frame {
		// The library pools its blocks, which Reset returns. The reader is not
		// reused, as it would let a damaged frame copy from the previous one.
		r := lz4.NewReader(bytes.NewReader(src))
		defer r.Reset(nil)
		return drain(dst, r, size)
	}

	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	if dst.Len() < size {
		defer func() { _ = decoder.Reset(nil) }() // lets go of src
		if err := decoder.Reset(bytes.NewReader(src)); err != nil {
			return err
		}
		return drain(dst, decoder, size)
	}
	plain, err := decoder.DecodeAll(src, dst.Buf()[:0:dst.Cap()])
	if err == nil && len(plain) != size {
		return errWrongSize
	}
	copy(dst.Bytes(), plain) // free, unless the decoder has moved its output
	return err
}

// drain reads exactly size bytes from r, and doubles dst whenever it is full.
func drain(dst *memory.Buffer, r io.Reader, size int) error {
	for filled := 0; filled < size; filled = dst.Len() {
		if filled > 0 {
			dst.Resize(min(size, 2*filled))
		}
		if _, err := io.ReadFull(r, dst.Bytes()[filled:]); err != nil {
			return err
		}
	}
	switch _, err := io.ReadFull(r, make([]byte, 1)); err {
	case io.EOF:
		return nil
	case nil:
		return errWrongSize
	default:
		return err
	}
}
