package colops

import (
	"sync"

	"github.com/volley-arrow/volley/batch"
)

// A Spool is a first-in, first-out list of blocks, each of them in memory or on disk.
// It is not safe for concurrent use.
type Spool struct {
	query *Query
	meter *Meter

	blocks []*Block // nil for one that is on disk
	Held   int      // bytes in memory
	Widest int      // the bytes of the largest block that it has had

	tape  *Tape
	read  int                    // blocks of the tape
	ahead func() (*Block, error) // if not nil, gives the next of those, which it reads only once
}

// NewSpool returns an empty spool.
func (q *Query) NewSpool(m *Meter) *Spool { return &Spool{query: q, meter: m} }

// Len returns the number of blocks.
func (s *Spool) Len() int { return len(s.blocks) }

// Add takes a block over. With spill, the block must have vectors of all its columns, and goes to disk.
func (s *Spool) Add(b *Block, spill bool) error {
	if s.Widest = max(s.Widest, b.Bytes); !spill {
		s.blocks, s.Held = append(s.blocks, b), s.Held+b.Bytes
		return nil
	}
	defer b.Release()
	if s.blocks = append(s.blocks, nil); s.tape == nil {
		s.tape = s.query.NewTape(s.meter)
	}
	return s.tape.Append(b.Vectors, b.Len)
}

// Next removes the first block, which the caller releases. It returns nil if there is none.
func (s *Spool) Next() (*Block, error) {
	if len(s.blocks) == 0 {
		return nil, nil
	}
	if b := s.blocks[0]; b != nil {
		s.blocks[0], s.blocks, s.Held = nil, s.blocks[1:], s.Held-b.Bytes
		return b, nil
	}
	s.ReadAhead() // unless that has been done
	read := s.ahead
	s.blocks, s.read, s.ahead = s.blocks[1:], s.read+1, nil
	return read()
}

// ReadAhead returns a function with which any goroutine may read the first block before Next needs it.
// It returns nil if that is not on disk, or has been asked for.
func (s *Spool) ReadAhead() func() (*Block, error) {
	if len(s.blocks) == 0 || s.blocks[0] != nil || s.ahead != nil {
		return nil
	}
	number := s.read
	s.ahead = sync.OnceValues(func() (*Block, error) { return s.load(number) })
	return s.ahead
}

func (s *Spool) load(number int) (*Block, error) {
	loader := NewTapeLoader(s.meter.Arena)
	defer loader.Close()
	if err := loader.Read(s.tape, number); err != nil {
		return nil, err
	}
	s.tape.Drop(number)
	vectors := batch.NewVectors(s.meter.Arena, loader.Width())
	for i, v := range vectors {
		defer v.Free()
		if err := loader.Load(v, i, batch.Selection{}); err != nil {
			return nil, err
		}
	}
	return NewBlock(s.meter.Arena, vectors, 0, loader.Len)
}

// Close frees the blocks that are left.
func (s *Spool) Close() {
	for _, b := range s.blocks {
		if b != nil {
			b.Release()
		}
	}
	if s.blocks, s.Held = nil, 0; s.tape != nil {
		s.tape.Close()
	}
}
