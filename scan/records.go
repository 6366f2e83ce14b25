package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// records is what differs among the sources that hold Arrow record batches, which it numbers.
type records interface {
	// claim returns the next split, or one of no rows at the end.
	claim(context.Context) (span, error)
	// acquire sets arrays to the requested columns of a record, and returns its length.
	acquire(record int, arrays []arrow.ArrayData) (rows int, err error)
	// release says that so many rows of an acquired record are done with.
	release(record, rows int)
	Close()
}

// A span is so many rows, from a row of a record on and perhaps through further records.
type span struct{ record, from, rows int }

// recordSplits makes [Splits] of records.
type recordSplits struct {
	records
	schema  *arrow.Schema
	request Request
}

func (s *recordSplits) NewCursor() (Cursor, error) {
	c := &recordCursor{records: s.records, arrays: make([]arrow.ArrayData, len(s.request.Columns))}
	for _, column := range s.request.Columns {
		field := s.schema.Field(column)
		importer, err := batch.NewImporter(s.request.Arena, field.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		c.importers = append(c.importers, importer)
	}
	return c, nil
}

type recordCursor struct {
	records   records
	importers []*batch.Importer
	arrays    []arrow.ArrayData

	rest            span // of the split, after the current record
	record, taken   int  // the current record, and how many of its rows the split has
	from, rows, end int  // the window, and where those rows end
}

func (c *recordCursor) Claim(ctx context.Context) (ok bool, err error) {
	c.rest, err = c.records.claim(ctx)
	return c.rest.rows > 0, err
}

func (c *recordCursor) Next(rows int) (int, error) {
	for c.from += c.rows; c.from == c.end; {
		if c.rows = 0; c.taken > 0 {
			c.records.release(c.record, c.taken)
			c.taken = 0
		}
		if c.rest.rows == 0 {
			return 0, nil
		}
		length, err := c.records.acquire(c.rest.record, c.arrays)
		if err != nil {
			return 0, err
		}
		c.record, c.from, c.taken = c.rest.record, c.rest.from, min(c.rest.rows, length-c.rest.from)
		c.end, c.rest = c.from+c.taken, span{c.record + 1, 0, c.rest.rows - c.taken}
	}
	c.rows = min(rows, c.end-c.from)
	return c.rows, nil
}

func (c *recordCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	return c.importers[column].Load(dst, c.arrays[column], c.from, c.rows, sel)
}

func (c *recordCursor) Arrow(column int) (arrow.ArrayData, int) { return c.arrays[column], c.from }

func (c *recordCursor) Close() {
	for _, importer := range c.importers {
		importer.Close()
	}
}

// An index cuts records of known lengths into splits. It divides only a record that is longer than a split.
type index struct {
	ends      []int64 // the rows up to and with each record
	splitRows int64
	at        int64
}

func (x *index) claim(context.Context) (span, error) {
	record, _ := slices.BinarySearch(x.ends, x.at+1)
	if record == len(x.ends) {
		return span{}, nil
	}
	end := x.at + x.splitRows
	if last, _ := slices.BinarySearch(x.ends, end+1); last > record {
		end = x.ends[last-1]
	}
	claimed := span{record, int(x.at - x.start(record)), int(end - x.at)}
	x.at = end
	return claimed, nil
}

func (x *index) start(record int) int64 {
	if record == 0 {
		return 0
	}
	return x.ends[record-1]
}

func (x *index) length(record int) int { return int(x.ends[record] - x.start(record)) }

// shelf holds records that must be released, until the workers are done with all their rows.
type shelf struct {
	mu   sync.Mutex
	held map[int]*shelved
}

type shelved struct {
	once       sync.Once
	rows, left int
	arrays     []arrow.ArrayData
	reserved   func() // gives back the memory that they were reserved from, if any
	err        error
}

// slot returns a record's place, which is empty at first.
func (s *shelf) slot(record, rows int) *shelved {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held == nil {
		s.held = map[int]*shelved{}
	}
	if s.held[record] == nil {
		s.held[record] = &shelved{rows: rows, left: rows}
	}
	return s.held[record]
}

func (s *shelf) release(record, rows int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.held[record]
	if r.left -= rows; r.left == 0 {
		delete(s.held, record)
		r.free()
	}
}

func (s *shelf) clear() {
	for _, r := range s.held {
		r.free()
	}
	s.held = nil
}

func (r *shelved) free() {
	for _, array := range r.arrays {
		array.Release()
	}
	if r.reserved != nil {
		r.reserved()
	}
}

// A checker gives the columns of batches that match a schema.
type checker struct {
	schema  *arrow.Schema
	columns []int
	matched atomic.Pointer[arrow.Schema] // the last other schema that did
}

func (c *checker) columnsOf(number int, record arrow.RecordBatch, arrays []arrow.ArrayData) error {
	if record == nil {
		return fmt.Errorf("%w: batch %d is nil", batch.ErrCorrupt, number)
	}
	if schema := record.Schema(); schema != c.schema && schema != c.matched.Load() {
		if err := matchSchema(schema, c.schema); err != nil {
			return fmt.Errorf("%w: batch %d does not match the schema: %w", batch.ErrCorrupt, number, err)
		}
		c.matched.Store(schema)
	}
	all := record.Columns()
	if len(all) != c.schema.NumFields() && record.NumRows() > 0 {
		return fmt.Errorf("%w: batch %d has been released", batch.ErrCorrupt, number)
	}
	if len(all) > 0 {
		for i, column := range c.columns {
			arrays[i] = all[column].Data()
		}
	}
	return nil
}

func matchSchema(got, want *arrow.Schema) error {
	if got == nil {
		return errors.New("it has none")
	}
	if got.NumFields() != want.NumFields() {
		return fmt.Errorf("it has %d columns, not %d", got.NumFields(), want.NumFields())
	}
	for i := range want.NumFields() {
		if got, want := got.Field(i), want.Field(i); got.Name != want.Name || !batch.SameType(got.Type, want.Type) {
			return fmt.Errorf("it has the column %q of type %s in place of %q of type %s", got.Name, got.Type, want.Name, want.Type)
		}
	}
	return nil
}
