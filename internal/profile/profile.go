// Package profile holds what a run reports of itself, as figures, as text and as a diagram. Package volley exports it.
package profile

import "time"

// A Profile says what a run did. It can be printed, marshalled as JSON, or drawn with [Profile.Mermaid].
type Profile struct {
	Elapsed      time.Duration `json:"elapsedNanos"` // with the time that the consumer took
	PeakMemory   int64         `json:"peakMemory"`   // bytes
	SpilledBytes int64         `json:"spilledBytes"`
	RowsScanned  int64         `json:"rowsScanned"` // rows that sources read, after pruning and before filters
	BytesRead    int64         `json:"bytesRead"`   // from files and streams

	Root *OperatorProfile `json:"root"`
}

// An OperatorProfile is one operator of a plan, and what it did.
type OperatorProfile struct {
	Name         string        `json:"name"`
	Detail       string        `json:"detail,omitempty"`
	Rows         int64         `json:"rows"`      // that it gave
	Time         time.Duration `json:"timeNanos"` // of all workers; loading a column counts where it is first used
	PeakMemory   int64         `json:"peakMemory"`
	SpilledBytes int64         `json:"spilledBytes,omitempty"`

	Notes   []string           `json:"notes,omitempty"` // which shortcuts apply, and why others do not
	Filters []FilterProfile    `json:"filters,omitempty"`
	Inputs  []*OperatorProfile `json:"inputs,omitempty"`
}

// A FilterProfile is one test of a scan or a filter.
type FilterProfile struct {
	Test     string `json:"test"`
	Runtime  bool   `json:"runtime,omitempty"` // it comes from a join's build side
	Form     string `json:"form,omitempty"`    // of a runtime filter: "table", "bitmap" or "bloom"
	Tested   int64  `json:"tested"`
	Rejected int64  `json:"rejected"`
	Skipped  int64  `json:"skipped,omitempty"` // rows that passed untested, while it was found useless
	Pruned   Pruned `json:"pruned,omitzero"`
}

// Pruned is the parts of a source that a test ruled out by their statistics, so that they were never read.
// A part that several tests rule out counts for the first.
type Pruned struct {
	Files     int64 `json:"files,omitempty"`
	RowGroups int64 `json:"rowGroups,omitempty"`
	Pages     int64 `json:"pages,omitempty"`
	Rows      int64 `json:"rows"` // in all of them
}
