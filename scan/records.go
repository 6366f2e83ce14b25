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
	// acquire adds to a run the span's first record, and as many further ones as are at hand.
	acquire(span, *run) error
	// release says that so many rows of an acquired record are done with.
	release(record, rows int)
	Close()
}

// A span is so many rows, from a row of a record on and perhaps through further records.
type span struct{ record, from, rows int }

// A run is consecutive records: their lengths, and for each requested column their arrays.
type run struct {
	lengths  []int
	columns  [][]batch.Array
	recycled bool // its memory is, so text must not go out without a copy
}

func (r *run) add(rows int, arrays []arrow.ArrayData) {
	r.lengths = append(r.lengths, rows)
	for i, data := range arrays {
		r.columns[i] = append(r.columns[i], batch.Array{Data: data, Rows: rows})
	}
}

// An index cuts records of known lengths into splits. It divides only a record that is longer than a split.
type index struct {
	ends      []int64 // the rows up to and with each record
	splitRows int64
	reverse   bool
	perRun    int   // records that are acquired at once, which a reversed split does not exceed
	claimed   int64 // rows
}

func newIndex(ends []int64, r Request, perRun int) index {
	return index{ends: ends, splitRows: int64(r.SplitRows), reverse: r.Direction != Forward, perRun: perRun}
}

// recordOf returns the record that has a row.
func (x *index) recordOf(row int64) int {
	record, _ := slices.BinarySearch(x.ends, row+1)
	return record
}

func (x *index) claim(ctx context.Context) (span, error) {
	total := x.start(len(x.ends))
	if err := ctx.Err(); x.claimed == total || err != nil {
		return span{}, err
	}
	from, to := x.claimed, min(x.claimed+x.splitRows, total)
	if x.reverse {
		from, to = total-to, total-from
		last := x.recordOf(to - 1)
		if first := x.recordOf(from); first < last {
			from = x.start(max(first+1, last+1-x.perRun))
		}
	} else if last := x.recordOf(to); last > x.recordOf(from) {
		to = x.start(last)
	}
	x.claimed += to - from
	return span{x.recordOf(from), int(from - x.start(x.recordOf(from))), int(to - from)}, nil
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
	once         sync.Once
	rows, left   int
	arrays       []arrow.ArrayData
	memory, pool *batch.Reservation // that they were reserved from, if any
	err          error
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
	for _, reserved := range [...]*batch.Reservation{r.memory, r.pool} {
		if reserved != nil {
			reserved.Close()
		}
	}
}

// A checker checks that batches match a schema.
type checker struct {
	schema  *arrow.Schema
	matched atomic.Pointer[arrow.Schema] // the last other schema that did
}

// columnsOf returns the columns of a batch that has rows.
func (c *checker) columnsOf(number int, record arrow.RecordBatch) ([]arrow.Array, error) {
	if record == nil {
		return nil, fmt.Errorf("%w: batch %d is nil", batch.ErrCorrupt, number)
	}
	if schema := record.Schema(); schema != c.schema && schema != c.matched.Load() {
		if err := MatchSchema(schema, c.schema); err != nil {
			return nil, fmt.Errorf("%w: batch %d does not match the schema: %w", batch.ErrCorrupt, number, err)
		}
		c.matched.Store(schema)
	}
	columns := record.Columns()
	if len(columns) != c.schema.NumFields() {
		return nil, fmt.Errorf("%w: batch %d has been released", batch.ErrCorrupt, number)
	}
	return columns, nil
}

// MatchSchema says how a schema differs, in names or types, from the one that is wanted.
func MatchSchema(got, want *arrow.Schema) error {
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
