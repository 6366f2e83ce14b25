package spillfile

import (
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// allocate returns a buffer of at least size bytes, which the budget counts until it is released.
// It fails if the budget refuses, or mem does so by panicking with an error.
func (s *Space) allocate(mem memory.Allocator, size int) (_ *memory.Buffer, err error) {
	if err := s.buffers.Reserve(int64(size)); err != nil {
		return nil, err
	}
	defer func() {
		if cause := recover(); cause != nil {
			s.buffers.Release(int64(size))
			if err, _ = cause.(error); err == nil {
				panic(cause)
			}
		}
	}()
	return memory.NewBufferWithAllocator(mem.Allocate(size), counted{mem, s.buffers, int64(size)}), nil
}

// counted is the allocator of one buffer, whose reservation it ends.
type counted struct {
	memory.Allocator
	arena *batch.Arena
	size  int64
}

func (c counted) Free(buffer []byte) {
	c.arena.Release(c.size)
	c.Allocator.Free(buffer)
}
