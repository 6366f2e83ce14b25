package spillfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ipcbatch"
)

// A Stream is a list of batches, numbered from 0 in the order of their appending.
// It is safe for concurrent use, except that a batch must not be dropped while it is being read.
type Stream struct {
	space  *Space
	schema *arrow.Schema

	mu      sync.Mutex
	first   int // the number of blocks[0]; all earlier batches are dropped
	blocks  []block
	written int64
	closed  bool
}

// NewStream returns an empty stream for batches of a schema.
func (s *Space) NewStream(schema *arrow.Schema) *Stream {
	return &Stream{space: s, schema: schema}
}

// Append writes a batch, whose columns must have the stream's types. It keeps no reference to it.
func (s *Stream) Append(rec arrow.RecordBatch) error {
	if !s.fits(rec) {
		return fmt.Errorf("spillfile: a batch of %v does not fit a stream of %v", rec.Schema(), s.schema)
	}
	var bytes int64
	for _, column := range rec.Columns() {
		bytes += 2 * batch.ArrayBytes(column.Data()) // the batch, and its encoding
	}
	if err := s.space.buffers.Reserve(bytes); err != nil {
		return err
	}
	defer s.space.buffers.Release(bytes)
	compress := s.space.policy.compress(s.space.quota.tight())
	b, err := s.write(rec, compress)
	if !compress && s.space.policy.mode == Auto && errors.Is(err, batch.ErrSpillLimit) {
		b, err = s.write(rec, true)
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		s.space.release(b.extent)
		return s.space.wrap(os.ErrClosed)
	}
	s.blocks, s.written = append(s.blocks, b), s.written+b.size
	return nil
}

func (s *Stream) fits(rec arrow.RecordBatch) bool {
	hasType := func(column arrow.Array, field arrow.Field) bool {
		return arrow.TypeEqual(column.DataType(), field.Type)
	}
	return rec.Schema() == s.schema || slices.EqualFunc(rec.Columns(), s.schema.Fields(), hasType)
}

func (s *Stream) write(rec arrow.RecordBatch, compress bool) (block, error) {
	e := ipcbatch.NewEncoder()
	defer e.Release()
	start := time.Now()
	messages := e.Encode(rec, compress)
	if compress {
		raw, packed := e.Sizes()
		s.space.policy.compressed(raw, packed, time.Since(start))
	}
	return s.space.write(messages)
}

// Len returns the number of batches appended, dropped ones included.
func (s *Stream) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.first + len(s.blocks)
}

// Written returns the bytes on disk of the batches appended, dropped ones included.
func (s *Stream) Written() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.written
}

// Read returns batch i, with the stream's schema. The caller releases it.
//
// The arrays of an uncompressed batch lie in one allocation from mem. A compressed batch takes one
// more while it is being read. If mem refuses by panicking with an error, Read returns that error.
func (s *Stream) Read(i int, mem memory.Allocator) (arrow.RecordBatch, error) {
	b := s.block(i)
	if b.size == 0 {
		return nil, fmt.Errorf("spillfile: batch %d is dropped or was never appended", i)
	}
	allocate := func(size int) (*memory.Buffer, error) { return s.space.allocate(mem, size) }
	buffer, err := allocate(int(b.size))
	if err != nil {
		return nil, err
	}
	defer buffer.Release()
	if err := s.space.read(buffer.Bytes()[:b.size], b); err != nil {
		return nil, err
	}
	return ipcbatch.Decode(s.schema, buffer, int(b.size), allocate)
}

// block returns the block of batch i, or the zero block if there is none.
func (s *Stream) block(i int) block {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < s.first || i >= s.first+len(s.blocks) {
		return block{}
	}
	return s.blocks[i-s.first]
}

// Drop gives batch i's extent to later writes, and its bytes back to the quota. Other batches keep
// their numbers. If the stream does not hold batch i, Drop does nothing.
func (s *Stream) Drop(i int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < s.first || i >= s.first+len(s.blocks) {
		return
	}
	s.space.release(s.blocks[i-s.first].extent)
	s.blocks[i-s.first] = block{}
	for len(s.blocks) > 0 && s.blocks[0].size == 0 {
		s.first, s.blocks = s.first+1, s.blocks[1:]
	}
}

// Close drops every batch. From then on, Append fails with [os.ErrClosed], and Close does nothing.
func (s *Stream) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.blocks {
		s.space.release(b.extent)
	}
	s.first, s.blocks, s.closed = s.first+len(s.blocks), nil, true
}

// WriteTo writes a standard Arrow IPC stream: the schema, the batches that are not dropped, and the
// end marker. It verifies each batch before it passes any of it on.
func (s *Stream) WriteTo(w io.Writer) (int64, error) {
	var total int64
	emit := func(data []byte) error {
		n, err := w.Write(data)
		total += int64(n)
		return err
	}
	start, err := ipcbatch.Start(s.schema)
	if err == nil {
		err = emit(start)
	}
	if err != nil {
		return total, err
	}
	var data []byte
	for i := range s.Len() {
		b := s.block(i)
		if b.size == 0 {
			continue
		}
		data = slices.Grow(data[:0], int(b.size))[:b.size]
		if err := s.space.read(data, b); err != nil {
			return total, err
		}
		if err := emit(data); err != nil {
			return total, err
		}
	}
	err = emit(ipcbatch.End())
	return total, err
}
