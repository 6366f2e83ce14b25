package storage

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A Reader is one run's access to a file, which it opens at the first read.
// It is safe for concurrent use. Its errors do not name the file.
type Reader struct {
	file      *File
	ctx       context.Context
	stop      context.CancelFunc
	arena     *batch.Arena
	bytesRead *atomic.Int64

	opening sync.Once
	handle  handle
	err     error

	fetches sync.WaitGroup
	mu      sync.Mutex
	cache
}

// NewReader returns a reader, which the caller closes. The arena and the counter may be nil.
func (f *File) NewReader(ctx context.Context, arena *batch.Arena, bytesRead *atomic.Int64) *Reader {
	r := &Reader{file: f, arena: arena, bytesRead: bytesRead}
	r.ctx, r.stop = context.WithCancel(ctx)
	return r
}

// Close ends the reading ahead, waits for that, and closes the file. No other call may be running.
func (r *Reader) Close() {
	r.stop()
	r.fetches.Wait()
	for _, b := range r.blocks {
		r.unload(b)
	}
	if r.handle.close != nil {
		_ = r.handle.close() // it was only read
	}
}

// ReadAt fills dst from an offset on. A range that is not in the file is [batch.ErrCorrupt].
//
// If it has to wait for a remote file and wait is not nil, it does so by calling that, as a worker
// does to give up its CPU slot. A wait may return early only with an error.
func (r *Reader) ReadAt(dst []byte, offset int64, wait func(done <-chan struct{}) error) error {
	if offset < 0 || int64(len(dst)) > r.file.Size-offset {
		return fmt.Errorf("%w: %d bytes at offset %d are outside the file, which has %d", batch.ErrCorrupt, len(dst), offset, r.file.Size)
	}
	if !r.file.Remote {
		return r.read(r.ctx, dst, offset)
	}
	if wait == nil {
		wait = func(done <-chan struct{}) error { <-done; return nil }
	}
	for len(dst) > 0 {
		b := r.pin(offset)
		if b == nil {
			return r.readAside(dst, offset, wait)
		}
		err := wait(b.done)
		if err == nil {
			err = b.err
		}
		if err == nil {
			n := copy(dst, b.data[offset-b.Offset:])
			dst, offset = dst[n:], offset+int64(n)
		}
		if r.unpin(b); err != nil {
			return err
		}
	}
	return nil
}

// readAside reads on another goroutine while this one waits.
func (r *Reader) readAside(dst []byte, offset int64, wait func(<-chan struct{}) error) (err error) {
	ctx, stop := context.WithCancel(r.ctx)
	defer stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		fault.Guard(&err, nil, func() error { return r.read(ctx, dst, offset) })
	}()
	if stopped := wait(done); stopped != nil {
		stop()
		<-done // dst is the caller's again only then
		return stopped
	}
	return err
}

func (r *Reader) read(ctx context.Context, dst []byte, offset int64) error {
	if err := ctx.Err(); err != nil || len(dst) == 0 {
		return err
	}
	if r.opening.Do(func() { r.handle, r.err = r.file.open() }); r.err != nil {
		return r.err
	}
	if r.bytesRead != nil {
		r.bytesRead.Add(int64(len(dst)))
	}
	return r.handle.read(ctx, dst, offset)
}
