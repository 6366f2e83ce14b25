package ipcfile

import (
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow/memory"
)

// The first touch of a mapped file maps the 64 KiB around it, which must be unmapped again later, by one
// thread. On Linux that costs three times as much as reading a few pages does. So what is short, and lies
// in a longer message, is read.
const shortBytes = 32 << 10

// A Pool is memory that is recycled once its arrays are released, and so is given no text.
// The zero value is none.
type Pool struct {
	memory.Allocator
	Room int // bytes that may be spent on copies of buffers that could stay in the mapping
}

// A mapping is some data, and perhaps the file that it is a mapping of.
type mapping struct {
	data []byte
	file io.ReaderAt

	head []byte // has room for the next message's metadata, unless the last message was short
}

// fetch fills dst with the bytes that a part of the data starts with. The part must have kept
// its capacity, which tells its offset.
func (m *mapping) fetch(dst, part []byte) {
	if n, err := m.file.ReadAt(dst, int64(cap(m.data)-cap(part))); n < len(dst) && err == io.EOF {
		refuse("cut short while it was being read")
	} else if n < len(dst) {
		panic(fmt.Errorf("reading the file: %w", err))
	}
}

// next is [readMessage], for messages in their stored order.
func (m *mapping) next(rest []byte) (next message, ok bool) {
	if m.head = m.head[:min(len(m.head), len(rest))]; len(m.head) > 0 {
		m.fetch(m.head, rest)
	}
	next, ok = readMessage(rest, m.head)
	if m.head = m.head[:0]; m.file != nil && next.size > shortBytes {
		m.head = append(m.head, make([]byte, min(len(next.buf)+256, shortBytes))...)
	}
	return next, ok
}

// fetched returns a copy of a stored buffer in the pool, or nil if it is better left where it is.
func (l *loader) fetched(stored []byte) *memory.Buffer {
	if len(stored) == 0 || len(stored) > min(shortBytes, l.pool.Room) || len(l.batch.body) <= shortBytes || l.mapping.file == nil {
		return nil
	}
	l.pool.Room -= len(stored)
	buf := memory.NewResizableBuffer(l.pool.Allocator)
	l.hold(buf)
	buf.Resize(len(stored))
	l.mapping.fetch(buf.Bytes(), stored)
	return buf
}
