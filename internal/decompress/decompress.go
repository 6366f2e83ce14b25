// Package decompress reads compressed data whose plain size is stated by a header that may be damaged.
//
// The statement is believed up to [TrustedSize], plus a multiple of the stored size. Beyond that,
// memory follows what the decoder really produces. Output of any other size is [ErrWrongSize].
package decompress

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zstd"
)

const (
	// TrustedSize is the output that any input is believed to have.
	TrustedSize  = 2 << 20
	trustedRatio = 16

	// maxWindow limits the history that a Zstandard frame may ask for. It is the reference decoder's default.
	maxWindow = 128 << 20
)

// ErrWrongSize means that the data is sound, but not as long as was stated.
var ErrWrongSize = errors.New("its size is not the one stated")

// A Resize sets the length of the caller's output, keeps its contents, and returns it.
type Resize func(size int) ([]byte, error)

func trusted(src []byte) int { return TrustedSize + trustedRatio*len(src) }

// Drain reads size bytes from r, a decoder of src, and doubles the output whenever it is full.
func Drain(resize Resize, r io.Reader, src []byte, size int) error {
	for filled := 0; filled < size; {
		dst, err := resize(min(size, max(2*filled, trusted(src))))
		if err != nil {
			return err
		}
		if _, err := io.ReadFull(r, dst[filled:]); err != nil {
			return err
		}
		filled = len(dst)
	}
	switch _, err := io.ReadFull(r, make([]byte, 1)); {
	case err == nil:
		return ErrWrongSize
	case !errors.Is(err, io.EOF):
		return err
	}
	return nil
}

var zstdDecoders = sync.Pool{New: func() any {
	// It fails only for bad options.
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxWindow(maxWindow))
	return decoder
}}

// Zstandard decodes src, which must give size bytes. It may use the output's spare capacity,
// and is quicker if that is 16 bytes or more.
func Zstandard(resize Resize, src []byte, size int) error {
	decoder := zstdDecoders.Get().(*zstd.Decoder)
	defer zstdDecoders.Put(decoder)
	if size > trusted(src) {
		defer func() { _ = decoder.Reset(nil) }() // lets go of src
		if err := decoder.Reset(bytes.NewReader(src)); err != nil {
			return err
		}
		return Drain(resize, decoder, src, size)
	}
	dst, err := resize(size)
	if err != nil {
		return err
	}
	plain, err := decoder.DecodeAll(src, dst[:0])
	if err == nil && len(plain) != size {
		return ErrWrongSize
	}
	copy(dst, plain) // free, unless the decoder has moved its output
	return err
}

// ZstandardWindow returns the memory that [Zstandard] takes from the Go heap for its history.
// It refuses a size that so few bytes could not give.
func ZstandardWindow(src []byte, size int) (int64, error) {
	const ratio = 1 << 15 // the most bytes that a stored one can stand for
	if size <= trusted(src) {
		return 0, nil
	}
	var frame zstd.Header
	if frame.Decode(src) != nil || size/ratio > len(src) {
		return 0, ErrWrongSize
	}
	if frame.SingleSegment {
		frame.WindowSize = frame.FrameContentSize
	}
	return int64(min(frame.WindowSize, maxWindow)), nil
}
