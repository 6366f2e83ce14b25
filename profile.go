package volley

import (
	"github.com/volley-arrow/volley/internal/profile"
)

// ProfileTo fills in a profile when the run ends, whether or not it succeeds.
func ProfileTo(p *Profile) Option { return func(o *options) { o.profile = p } }

// A Profile says what a run did. It can be printed, marshalled as JSON, or drawn with its method Mermaid.
//
//	Elapsed       time.Duration     with the time that the consumer took
//	PeakMemory    int64             bytes
//	SpilledBytes  int64
//	RowsScanned   int64             that sources read, after pruning and before filters
//	BytesRead     int64             from files and streams
//	Root          *OperatorProfile
type Profile = profile.Profile

// An OperatorProfile is one operator of a plan, and what it did.
//
//	Name, Detail              string
//	Rows                      int64               that it gave
//	Time                      time.Duration       of all workers; loading a column counts where it is first used
//	PeakMemory, SpilledBytes  int64
//	Notes                     []string            which shortcuts apply, and why others do not
//	Filters                   []FilterProfile
//	Inputs                    []*OperatorProfile
type OperatorProfile = profile.OperatorProfile

// A FilterProfile is one test of a scan, a filter or a join.
//
//	Test              string
//	Runtime           bool    it comes from a join or a TopN
//	Form              string  of a runtime filter, such as "bitmap" or "bloom"
//	Tested, Rejected  int64   rows
//	Skipped           int64   rows that passed untested, while it was found useless
//	Pruned            Pruned
type FilterProfile = profile.FilterProfile

// Pruned is the parts of a source that a test ruled out by their statistics, so that they were never read.
//
//	Files, RowGroups, Pages  int64
//	Rows                     int64  in all of them
type Pruned = profile.Pruned
