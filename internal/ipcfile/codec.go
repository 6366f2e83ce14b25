package ipcfile

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/pierrec/lz4/v4"

	"github.com/volley-arrow/volley/internal/decompress"
)

// codec is the compression of the buffers in a batch.
type codec int

const (
	uncompressed codec = iota
	lz4Frame
	zstandard
)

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
	resize := func(size int) ([]byte, error) {
		dst.Resize(size)
		return dst.Buf()[:size:dst.Cap()], nil
	}
	if k == zstandard {
		return decompress.Zstandard(resize, src, size)
	}
	// The library pools its blocks, which Reset returns. The reader is not
	// reused, as it would let a damaged frame copy from the previous one.
	r := lz4.NewReader(bytes.NewReader(src))
	defer r.Reset(nil)
	return decompress.Drain(resize, r, src, size)
}
