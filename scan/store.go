package scan

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// Store is a source of your own storage: any table that lies in segments, and can be read a column at a time.
// Each scan of it calls open, and reads that [Snapshot]. A query may scan it more than once, as to look at its ends.
//
// It is asked for only the columns that a query uses, only in the segments that its statistics do not rule
// out, and only in the chunks in which a row has passed the filters and joins so far. What it gives is checked:
// a wrong type or length, or a NULL in a field that is not nullable, is [batch.ErrCorrupt].
func Store(schema *arrow.Schema, open func(context.Context) (Snapshot, error), opts ...Option) Source {
	info := Info{Name: "store", Schema: schema, Rows: UnknownRows, Reversible: true}
	info.NoNulls = func(field int, _ bool) bool { return forbidsNulls(schema.Field(field)) }
	return &storeSource{info.With(opts...), open}
}

// forbidsNulls reports whether a field can have no NULL. Nullable says nothing of a dictionary's entries, or of the values of runs.
func forbidsNulls(f arrow.Field) bool { return !f.Nullable && batch.ValueType(f.Type) == f.Type }

// A Snapshot is a store's rows as one scan sees them. Only Segments and Read are needed.
//
// Its functions are called from several goroutines, and a panic in one is the query's error.
// The scan releases the arrays that they return, so retain or slice one that you keep.
type Snapshot struct {
	// Segments has the number of rows in each segment, in their stored order.
	Segments []int
	// Read returns the rows of a chunk. It is called at most once for each.
	Read func(context.Context, Chunk) (arrow.Array, error)
	// Pick returns only some rows of a chunk, which count from the segment's start and ascend. It is
	// called instead of Read while few rows are wanted, so supply it if that is cheaper.
	Pick func(ctx context.Context, c Chunk, rows []int) (arrow.Array, error)
	// Summarize returns the statistics of a field of the schema that a filter or a join is on. It is called at most once for each.
	Summarize func(ctx context.Context, field int) (Summary, error)
	// Close is called once, after all the others have returned and their arrays have been released.
	Close func()

	// Remote says that Read and Pick mostly wait. Other workers then have the CPU meanwhile.
	Remote bool
	// ZeroCopy says that an array stays as it is for as long as it is retained, even after Close.
	// Results may then be slices of it, and a sort may keep it in place of a copy.
	ZeroCopy bool
}

// ChunkRows is the most rows in a chunk. A longer segment is cut at its multiples, and shared among the workers.
const ChunkRows = 1 << 16

// A Chunk is the rows [From, To) of one column of one segment.
type Chunk struct {
	Segment  int
	Field    int    // of the schema
	Column   string // that field's name
	From, To int
	// Allocator counts an array against the query's memory limit. Build with it; an array that is
	// in memory anyway needs only to be sliced, or wrapped by [Numbers].
	Allocator memory.Allocator
}

// A Summary is the statistics of one column, with an entry for each segment. Whatever is nil is unknown.
type Summary struct {
	// Min and Max have the column's type, or that of its dictionary's values, and a NULL for a bound that is
	// unknown. No value of the segment, NULL and NaN aside, is outside them. They need not be tight.
	Min, Max arrow.Array
	// Nulls counts the NULLs, with a negative number where that is unknown.
	Nulls []int
	// NoNaN promises that a float column has none. Otherwise Max is of little use, since NaN is above every number.
	NoNaN bool
	// MayHold reports whether a segment may hold any of a few values, as a Bloom filter can. It borrows them.
	// None is NULL or NaN, and a float's zero comes with both signs.
	MayHold func(segment int, values arrow.Array) bool
}
