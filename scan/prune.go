package scan

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Pruner tells a source which of its parts hold no row that the query wants. It goes by the plan's
// filters, the keys of joins and the cut-offs of a TopN. Heeding it only saves work, since the
// rows that are read are tested all the same. It is safe for concurrent use.
type Pruner interface {
	// Columns lists the columns whose statistics are of use, by their places in [Request.Columns].
	Columns() []int
	// Tightens reports whether it may later reject what it accepts now, so that it is worth asking again for each split.
	Tightens() bool
	// Prune clears in keep, which has a bit for each zone, those that cannot match. It passes
	// over zones that are clear already. The profile counts the others that it clears as skipped.
	Prune(zones Zones, keep kernels.Mask)
}

// Zones are some parts of a source, each a set of rows.
type Zones struct {
	Level Level
	Rows  []int64 // one for each zone: the rows that skipping it would spare
	// Stats returns what is known of a column, by its place in [Request.Columns].
	// Prune calls it at most once for each column, and only if a filter could use it.
	Stats func(column int) Stats
}

// A Level is what zones are, for the profile.
type Level uint8

// The levels.
const (
	Files Level = iota
	RowGroups
	Pages
)

// Stats is what is known of one column in some zones. The zero Stats knows nothing, and so does each
// zero field. Vectors are flat, of the kind that a cursor would load, and valid until Prune returns.
type Stats struct {
	// Min and Max have a row for each zone, which is NULL where the bound is unknown. No value of the
	// zone, NULL and NaN aside, is outside them. They need not be values that occur.
	Min, Max *batch.Vector

	// The zones that are known to have no NULL, nothing but NULL, and no NaN.
	NoNulls, AllNull, NoNaN kernels.Mask

	// The membership tests may do I/O. They are asked only about zones that the fields above leave in doubt.

	// MayHold reports whether a zone may hold any of a few values, as a Bloom filter can.
	// None of them is NULL or NaN, zero is given with both signs, and text may have any length.
	MayHold func(zone int, values *batch.Vector) bool
	// Entries returns a vector that has every value of a zone but NULL, as a dictionary does, or nil.
	// It need be valid only until the next call.
	Entries func(zone int) *batch.Vector
}
