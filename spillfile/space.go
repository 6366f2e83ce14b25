package spillfile

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// Config says where and how a Space writes. The zero value is ready to use.
type Config struct {
	Dir         string // an existing folder; "" is [os.TempDir]
	Compression Compression
	Quota       *Quota        // may be nil
	Budget      *batch.Budget // if not nil, counts each batch while it is written, and from its reading to its release
}

// A Space is one query's disk: a single file, which the first write creates.
// It is safe for concurrent use.
type Space struct {
	dir     string
	quota   *Quota
	buffers *batch.Arena
	policy  policy
	written atomic.Int64

	mu     sync.Mutex
	file   *os.File
	free   freeList
	length int64 // of the file
	held   int64 // of the quota
	closed bool
}

// A block is a written extent and the checksum of its bytes. The zero value is a dropped one.
type block struct {
	extent
	crc uint32
}

// maxTail is the most free space kept at the file's end, where rewriting is cheaper than growing.
// No more than twice that is cut off at once, so that no call takes long.
const maxTail = 16 << 20

// closedAtOnce is the longest file that Close waits for the system to free, which takes about 3 ms.
const closedAtOnce = 32 << 20

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// New returns an empty Space, which the caller must close.
func New(config Config) *Space {
	return &Space{
		dir:     cmp.Or(config.Dir, os.TempDir()),
		quota:   cmp.Or(config.Quota, NewQuota(0)),
		buffers: batch.NewArena(config.Budget, "spill buffers"),
		policy:  policy{mode: config.Compression, kept: guessKept, zstdCost: guessCost},
	}
}

// Written returns the total of the bytes ever written, whether or not they are still held.
func (s *Space) Written() int64 { return s.written.Load() }

// Close removes the file and returns all of its quota. From then on, reads and writes fail with
// [os.ErrClosed], and Close does nothing. Batches that have been read stay valid.
//
// The system takes about 0.1 s to free a gigabyte, so Close waits for that only if the file is small.
func (s *Space) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.file
	s.buffers.Close()
	s.quota.give(s.held)
	s.file, s.free, s.held, s.closed = nil, freeList{}, 0, true
	if file == nil {
		return nil
	}
	if s.length <= closedAtOnce {
		return s.wrap(file.Close())
	}
	go file.Close() //nolint:errcheck // nothing in the file is needed any more
	return nil
}

// write stores data in a new block.
func (s *Space) write(data []byte) (block, error) {
	file, e, err := s.reserve(int64(len(data)))
	if err != nil {
		return block{}, s.wrap(err)
	}
	b := block{e, crc32.Checksum(data, castagnoli)}
	start := time.Now()
	if err = fault.At(fault.SpillWrite); err == nil {
		_, err = file.WriteAt(data, e.offset)
	}
	if err != nil {
		s.release(e)
		return block{}, s.wrap(err)
	}
	s.policy.wrote(len(data), time.Since(start))
	s.written.Add(e.size)
	s.quota.written.Add(e.size)
	return b, nil
}

// read fills dst, which has the block's size, and verifies it.
func (s *Space) read(dst []byte, b block) error {
	s.mu.Lock()
	file := s.file
	s.mu.Unlock()
	if file == nil {
		return s.wrap(os.ErrClosed)
	}
	_, err := file.ReadAt(dst, b.offset)
	err = cmp.Or(err, fault.At(fault.SpillRead))
	if errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: the file ends before byte %d", batch.ErrCorrupt, b.end())
	} else if err == nil && crc32.Checksum(dst, castagnoli) != b.crc {
		err = fmt.Errorf("%w: bytes %d to %d fail their checksum", batch.ErrCorrupt, b.offset, b.end())
	}
	return s.wrap(err)
}

func (s *Space) reserve(size int64) (*os.File, extent, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, extent{}, os.ErrClosed
	}
	if s.file == nil {
		file, err := create(s.dir)
		if err != nil {
			return nil, extent{}, err
		}
		s.file = file
	}
	if err := s.quota.take(size); err != nil {
		return nil, extent{}, err
	}
	e := s.free.take(size)
	s.held += size
	s.length = max(s.length, e.end())
	return s.file, e, nil
}

func (s *Space) release(e extent) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || e.size == 0 {
		return
	}
	s.free.give(e)
	s.quota.give(e.size)
	s.held -= e.size
	if length := max(s.free.end, s.length-2*maxTail); s.length-length > maxTail && s.file.Truncate(length) == nil {
		s.length = length
	}
}

// wrap names the folder in an error, which may be nil.
func (s *Space) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("spill file in %s: %w", s.dir, err)
}
