package ipcbatch

import (
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"

	"github.com/volley-arrow/volley/batch"
)

// In a compressed body, each buffer that is not empty starts with its plain length as an int64,
// or with storedPlain if the bytes follow as they are.
const (
	lengthSize  = 8
	storedPlain = -1
)

// The codecs start no goroutines, and their constructors fail only on invalid options.
var (
	compressors = sync.Pool{New: func() any {
		z, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(128<<10), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false),
			zstd.WithAllLitEntropyCompression(true))
		return z
	}}
	decompressors = sync.Pool{New: func() any {
		z, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true))
		return z
	}}
)

// deflate appends a buffer in its compressed form.
func deflate(dst, plain []byte) []byte {
	if len(plain) == 0 {
		return dst
	}
	z := compressors.Get().(*zstd.Encoder)
	defer compressors.Put(z)
	start := len(dst)
	dst = z.EncodeAll(plain, appendLength(dst, len(plain)))
	if len(dst)-start-lengthSize >= len(plain) {
		return append(appendLength(dst[:start], storedPlain), plain...)
	}
	return dst
}

func appendLength(dst []byte, length int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(length))
}

// unpack returns the bytes of the buffer at m.buffers[i], and its plain length.
// The bytes are compressed if there are fewer of them than that.
func (m *message) unpack(data []byte, i int) (packed []byte, length int) {
	packed = data[m.body+m.buffers[i]:][:m.buffers[i+1]]
	if len(packed) == 0 {
		return nil, 0
	}
	length, packed = int(int64(binary.LittleEndian.Uint64(packed))), packed[lengthSize:]
	if length == storedPlain {
		return packed, len(packed)
	}
	return packed, length
}

// inflate decompresses a batch's bodies into one new buffer, and points its messages there.
func inflate(messages []message, data []byte, allocate func(int) (*memory.Buffer, error)) (*memory.Buffer, error) {
	size := 0
	for _, m := range messages {
		for i := 0; i < len(m.buffers); i += 2 {
			_, length := m.unpack(data, i)
			size += padded(length)
		}
	}
	if size == 0 {
		return memory.NewBufferBytes(nil), nil
	}
	bodies, err := allocate(size)
	if err != nil {
		return nil, err
	}
	z := decompressors.Get().(*zstd.Decoder)
	defer decompressors.Put(z)
	at := 0
	for j, m := range messages {
		for i := 0; i < len(m.buffers); i += 2 {
			packed, length := m.unpack(data, i)
			if len(packed) == length {
				copy(bodies.Bytes()[at:], packed)
			} else if _, err := z.DecodeAll(packed, bodies.Bytes()[at:at:size]); err != nil {
				bodies.Release()
				return nil, fmt.Errorf("%w: a compressed buffer: %w", batch.ErrCorrupt, err)
			}
			m.buffers[i], m.buffers[i+1] = at, length
			at += padded(length)
		}
		messages[j].body = 0
	}
	return bodies, nil
}
