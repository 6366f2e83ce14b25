// Package scan brings rows into a query.
//
// A [Source] is a table that can be read in parallel: Arrow batches in memory ([Batches], [Table]),
// a stream of them ([Reader], [Stream]), a slice of structs ([Structs]), Arrow IPC files ([IPC]),
// storage of your own ([Store]), or many files of any format as one table ([Dataset]).
//
// Those functions and their options are all that most programs need. The rest is the contract behind
// them, for a source that decodes straight into the engine's vectors:
//
//	Source ──Open──▶ Splits ──NewCursor──▶ Cursor ──Claim──▶ split ──Next──▶ window ──Load──▶ column
//	         a scan            a worker
//
// A [Cursor] hands over no batches: it says how many rows come next, and is then asked for single columns of those
// that pass the filters. A source that has statistics first asks a [Pruner] what to skip. One that cannot seek
// needs no cursor of its own: see [Deliveries].
package scan

import (
	"context"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
)

// A Source is a table. It is safe for concurrent use, and holds nothing open between runs.
type Source interface {
	// Info describes the table, without I/O.
	Info() Info
	// Open starts one reading of it. The context ends when that reading does.
	Open(context.Context, Request) (Splits, error)
}

// Info is what is known of a source before it is read.
type Info struct {
	Name   string // for plans and errors
	Schema *arrow.Schema
	Rows   int64 // how many, or [UnknownRows]; give a guess with [AboutRows]
	Err    error // why it cannot be read, for preparing a plan to report

	SortedBy   []expr.SortKey
	Reversible bool // it heeds [Request.Direction]
	Resident   bool // it is in memory, so that a look at one row costs next to nothing
	// NoNulls, if not nil, reports whether a field is known to hold no NULL, without I/O.
	// With atEnds, the field is sorted, so that any would be in the first or the last row.
	NoNulls func(field int, atEnds bool) bool
	// FilterBytes, if positive, asks for [Request.Filters] of at most that size.
	FilterBytes int
	// PageBytes, if not nil, guesses the memory that a cursor holds to read a field, without I/O.
	// A query waits to be admitted until it can have that.
	PageBytes func(field int) int64

	rowsGuessed    bool
	partitionTypes map[string]arrow.DataType
}

// UnknownRows is the length of a stream.
const UnknownRows = -1

// A Request says what one reading needs.
type Request struct {
	Columns   []int // fields of the schema; cursors are asked for a column by its place in this list
	SplitRows int   // about how many rows a split should have
	Direction Direction
	Arena     *batch.Arena  // nil stands for the Go heap
	BytesRead *atomic.Int64 // for the source to add to, if it reads files or streams
	Pruner    Pruner        // says which parts need not be read; nil if there is nothing to go by
	// AheadBytes is about how much of the budget a stream may fill with rows that wait; 0 if it has no budget.
	AheadBytes int
	// Filters, if not nil, are the keys of the joins that the rows are for, serialized. A source whose rows come
	// from another process may hand them to Stmt.Narrowed there. The rows that come are tested all the same.
	Filters []byte
}

// A Direction is the order in which a source is read. The rows of a window always stay as they are stored.
type Direction uint8

// The directions.
const (
	Forward        Direction = iota
	LastSplitFirst           // the splits from last to first
	Reverse                  // and the windows of each too
)

// Splits are the parts of one reading, in their stored order, which workers claim one by one.
type Splits interface {
	// NewCursor returns a cursor for one worker.
	NewCursor(Wait) (Cursor, error)
	// Close is called after every cursor's.
	Close()
}

// A Wait blocks until a channel is closed, and lets another worker have the CPU meanwhile. It fails if
// the run ends first. A cursor may call its own from Next and Load; in Claim it holds no CPU anyway.
type Wait func(done <-chan struct{}) error

// A Cursor reads the splits that it claims, a window of rows at a time.
type Cursor interface {
	// Claim takes the next split, and reports false if none is left. Only one cursor claims at a
	// time, and it may wait for input. Work that needs the CPU belongs in the other methods.
	Claim(context.Context) (bool, error)
	// Next moves to the split's next window of up to so many rows, and returns its length, or 0 at the end.
	Next(rows int) (int, error)
	// Loader loads from the window. What it gives must stay valid until the next call of Next.
	batch.Loader
	Close()
}
