package batch

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/volley-arrow/volley/kernels"
)

// maxRows limits the rows of a [Store], since selections hold 32 bits.
const maxRows = math.MaxInt32 - 1

// A Store holds copies of rows, in contiguous columns that grow. It keeps no input alive.
// Any number of goroutines may load from a Store that is no longer written.
// After an error it is only fit to be reset or freed.
type Store struct {
	arena   *Arena
	columns []column
	rows    int
	picked  Vector
}

type column struct {
	kind    Kind
	data    []byte
	offsets []int64  // for Bytes
	valid   []uint64 // empty until the first NULL
}

// NewStore returns an empty store of the given number of columns.
func NewStore(arena *Arena, columns int) *Store {
	return &Store{arena: arena, columns: make([]column, columns), picked: Vector{arena: arena}}
}

// Len returns the number of rows.
func (s *Store) Len() int { return s.rows }

// Width returns the number of columns.
func (s *Store) Width() int { return len(s.columns) }

// Kind returns the kind of a column, once there are rows.
func (s *Store) Kind(column int) Kind { return s.columns[column].kind }

// Bytes returns the size of the rows.
func (s *Store) Bytes() int {
	size := 0
	for i := range s.columns {
		c := &s.columns[i]
		size += len(c.data) + 8*len(c.offsets) + 8*len(c.valid)
	}
	return size
}

// Reset drops the rows and keeps their memory.
func (s *Store) Reset() {
	for i := range s.columns {
		c := &s.columns[i]
		c.data, c.offsets, c.valid = c.data[:0], c.offsets[:0], c.valid[:0]
	}
	s.rows = 0
}

// Reserve makes room for so many rows, in the columns of fixed width, of a store that has had some.
func (s *Store) Reserve(rows int) error {
	for i := range s.columns {
		if c := &s.columns[i]; cap(c.data) < rows*c.kind.Width() {
			room, err := Alloc[byte](s.arena, rows*c.kind.Width())
			if err != nil {
				return err
			}
			room = room[:copy(room, c.data)]
			Free(s.arena, &c.data)
			c.data = room
		}
	}
	return nil
}

// Free drops the rows and frees their memory.
func (s *Store) Free() {
	for i := range s.columns {
		s.columns[i].free(s.arena)
	}
	s.picked.Free()
	s.rows = 0
}

func (c *column) free(arena *Arena) {
	Free(arena, &c.data)
	Free(arena, &c.offsets)
	Free(arena, &c.valid)
}

// Append adds the selected rows among n of each vector.
func (s *Store) Append(vectors []*Vector, n int, sel Selection) error {
	if n = sel.Count(n); n > maxRows-s.rows {
		return fmt.Errorf("%w: an operator may hold %d rows", ErrMemoryLimit, maxRows)
	}
	for i, v := range vectors {
		if err := s.appendColumn(&s.columns[i], v, sel); err != nil {
			return err
		}
	}
	s.rows += n
	return nil
}

func (s *Store) appendColumn(c *column, v *Vector, sel Selection) error {
	switch plain := s.rows > 0 && v.Kind == c.kind && v.Dict == nil && v.Valid == nil && len(c.valid) == 0; {
	case sel.All():
	case plain && v.Kind.Width() == 8:
		return gatherTo(s.arena, &c.data, Values[uint64](v), sel.Rows)
	case plain && v.Kind.Width() == 4:
		return gatherTo(s.arena, &c.data, Values[uint32](v), sel.Rows)
	default:
		s.picked.Take(v, sel)
		v = &s.picked
	}
	return c.append(s.arena, s.rows, v.Flat())
}

func gatherTo[T uint32 | uint64](arena *Arena, buffer *[]byte, values []T, rows []int32) error {
	at := len(*buffer)
	err := Resize(arena, buffer, at+len(rows)*sizeOf[T]())
	if err == nil {
		kernels.Gather(View[T]((*buffer)[at:]), values, rows)
	}
	return err
}

func (c *column) append(arena *Arena, rows int, v *Vector) error {
	if rows == 0 {
		c.kind = v.Kind
	}
	if v.Valid != nil || len(c.valid) > 0 {
		noted := len(c.valid) > 0
		if err := Resize(arena, &c.valid, kernels.MaskWords(rows+v.Len)); err != nil {
			return err
		}
		if !noted {
			kernels.Mask(c.valid).Fill(rows)
		}
		kernels.Mask(c.valid).Append(rows, v.Valid, v.Len)
	}
	switch c.kind {
	case Bytes:
		return c.appendText(arena, rows, v)
	case Bool:
		if err := Resize(arena, &c.data, 8*kernels.MaskWords(rows+v.Len)); err != nil {
			return err
		}
		kernels.Mask(View[uint64](c.data)).Append(rows, v.Bits(), v.Len)
		return nil
	case v.Kind:
		return appendTo(arena, &c.data, v.Data[:v.Len*v.Kind.Width()])
	case Int64: // decimals that have outgrown 64 bits
		if err := Resize(arena, &c.data, 16*rows); err != nil {
			return err
		}
		wide := View[kernels.Int128](c.data)
		for i, value := range slices.Backward(View[int64](c.data)[:rows]) {
			wide[i] = kernels.Wide(value)
		}
		c.kind = Int128
	}
	return appendTo(arena, &c.data, View[byte](v.Int128s()))
}

func appendTo[T any](arena *Arena, buffer *[]T, values []T) error {
	at := len(*buffer)
	err := Resize(arena, buffer, at+len(values))
	if err == nil {
		copy((*buffer)[at:], values)
	}
	return err
}

func (c *column) appendText(arena *Arena, rows int, v *Vector) error {
	at := len(c.data)
	if err := Resize(arena, &c.offsets, rows+v.Len+1); err != nil {
		return err
	}
	if err := Resize(arena, &c.data, at+v.TextBytes()); err != nil {
		return err
	}
	packText(c.data, c.offsets[rows:], at, v)
	return nil
}

// Arrange keeps only the listed rows, in that order. It takes a column at a time, which is then in the cache.
func (s *Store) Arrange(rows []int32) error {
	var spare column
	defer spare.free(s.arena)
	for i := range s.columns {
		c := &s.columns[i]
		spare.data, spare.offsets, spare.valid = spare.data[:0], spare.offsets[:0], spare.valid[:0]
		for from := 0; from < len(rows); from += DefaultRows {
			err := s.Load(&s.picked, i, 0, s.rows, Selection{Rows: rows[from:min(from+DefaultRows, len(rows))]})
			if err == nil {
				err = spare.append(s.arena, from, &s.picked)
			}
			if err != nil {
				return err
			}
		}
		*c, spare = spare, *c
	}
	s.rows = len(rows)
	return nil
}

// Load sets dst to the selected rows of a column, among the n rows that start at from.
func (s *Store) Load(dst *Vector, column, from, n int, sel Selection) error {
	c := &s.columns[column]
	src := layout{kind: c.kind, rows: n, data: c.data[from*c.kind.Width():], bit: from}
	if len(c.valid) > 0 {
		src.valid = View[byte](c.valid)
	}
	if c.kind == Bytes {
		return dst.takeLarge(src, c.offsets[from:], sel)
	}
	dst.take(src, sel)
	dst.Narrow()
	return nil
}

// LoadFirst is like Load, for as many of the first columns as dst has vectors.
func (s *Store) LoadFirst(dst []*Vector, from, n int, sel Selection) error {
	for column, v := range dst {
		if err := s.Load(v, column, from, n, sel); err != nil {
			return err
		}
	}
	return nil
}

// A Window is a [Loader] of consecutive rows of a store.
type Window struct {
	Store     *Store
	From, Len int
}

// Load implements [Loader].
func (w *Window) Load(dst *Vector, column int, sel Selection) error {
	return w.Store.Load(dst, column, w.From, w.Len, sel)
}

// Concat moves the rows of one or more stores, in order, into one.
func Concat(stores []*Store, run Runner) (*Store, error) {
	all := NewStore(stores[0].arena, stores[0].Width())
	if stores = slices.DeleteFunc(slices.Clone(stores), func(s *Store) bool { return s.rows == 0 }); len(stores) == 1 {
		return stores[0], nil
	}
	for _, s := range stores {
		if all.rows += s.rows; all.rows > maxRows {
			return nil, fmt.Errorf("%w: an operator may hold %d rows", ErrMemoryLimit, maxRows)
		}
	}
	return all, run(all.Width(), func(i int) error { return all.concatColumn(i, stores) })
}

func (s *Store) concatColumn(i int, stores []*Store) (err error) {
	c, size, offsets := &s.columns[i], 0, 0
	for _, part := range stores {
		size, offsets = size+len(part.columns[i].data), offsets+len(part.columns[i].offsets)
	}
	if c.data, err = Alloc[byte](s.arena, size); err != nil {
		return err
	}
	if c.offsets, err = Alloc[int64](s.arena, offsets); err != nil {
		return err
	}
	c.data, c.offsets = c.data[:0], c.offsets[:0]

	v, rows := NewVector(s.arena), 0
	defer v.Free()
	for _, part := range stores {
		for from := 0; from < part.rows; from += DefaultRows {
			if err := part.Load(v, i, from, min(DefaultRows, part.rows-from), Selection{}); err != nil {
				return err
			}
			if err := cmp.Or(c.append(s.arena, rows, v), s.arena.Stopped()); err != nil {
				return err
			}
			rows += v.Len
		}
		part.columns[i].free(s.arena)
	}
	return nil
}
