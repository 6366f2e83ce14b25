package scan

import (
	"context"
	"slices"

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

// maxRun is the most records that are acquired at once.
const maxRun = 64
