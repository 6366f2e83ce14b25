package colops

import (
	"fmt"
	"strings"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// A Profile says what a run did. It can be printed, or marshalled as JSON.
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
	Name       string        `json:"name"`
	Detail     string        `json:"detail,omitempty"`
	Rows       int64         `json:"rows"`      // that it gave
	Time       time.Duration `json:"timeNanos"` // of all workers; loading a column counts where it is first used
	PeakMemory int64         `json:"peakMemory"`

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

func (p Pruned) describe() string {
	var parts []string
	for i, n := range []int64{p.Files, p.RowGroups, p.Pages} {
		if part := count(n) + []string{" file", " row group", " page"}[i]; n == 1 {
			parts = append(parts, part)
		} else if n > 1 {
			parts = append(parts, part+"s")
		}
	}
	return fmt.Sprintf("pruned %s rows in %s", count(p.Rows), strings.Join(parts, " and "))
}

// String returns the totals, and the tree of operators with their figures.
func (p Profile) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%v, %s rows scanned, peak memory %v", round(p.Elapsed), count(p.RowsScanned), batch.Size(p.PeakMemory))
	if p.BytesRead > 0 {
		fmt.Fprintf(&text, ", %v read", batch.Size(p.BytesRead))
	}
	if p.SpilledBytes > 0 {
		fmt.Fprintf(&text, ", %v spilled", batch.Size(p.SpilledBytes))
	}
	if text.WriteString("\n"); p.Root != nil {
		p.Root.write(&text, "", "", true)
	}
	return text.String()
}

// Outline returns the tree of operators without figures.
func (o *OperatorProfile) Outline() string {
	var text strings.Builder
	o.write(&text, "", "", false)
	return text.String()
}

// maxIndent is where a deep tree stops moving right, so that its text stays linear in size.
const maxIndent = 400

func (o *OperatorProfile) write(text *strings.Builder, first, rest string, figures bool) {
	line := func(prefix, content string) { text.WriteString(prefix + ast.Printable(content) + "\n") }
	head := strings.TrimSpace(o.Name + " " + o.Detail)
	if figures {
		head += fmt.Sprintf("  [%s rows, %v, %v]", count(o.Rows), round(o.Time), batch.Size(o.PeakMemory))
	}
	line(first, head)

	beside := rest + "   "
	if len(o.Inputs) > 0 {
		beside = rest + "│  "
	}
	for _, f := range o.Filters {
		line(beside, f.describe(figures))
	}
	for _, note := range o.Notes {
		line(beside, note)
	}
	for i, input := range o.Inputs {
		branch, below := "├─ ", "│  "
		if i == len(o.Inputs)-1 {
			branch, below = "└─ ", "   "
		}
		if len(rest) > maxIndent {
			below = ""
		}
		input.write(text, rest+branch, rest+below, figures)
	}
}

func (f FilterProfile) describe(figures bool) string {
	text := "filter " + f.Test
	if f.Runtime {
		text = "runtime " + text
	}
	if !figures {
		return text
	}
	text += "  ["
	if f.Form != "" {
		text += f.Form + ", "
	}
	if f.Pruned != (Pruned{}) {
		text += f.Pruned.describe() + ", "
	}
	text += fmt.Sprintf("rejected %s of %s", count(f.Rejected), count(f.Tested))
	if f.Skipped > 0 {
		text += ", skipped " + count(f.Skipped)
	}
	return text + "]"
}

func count(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

func round(d time.Duration) time.Duration {
	if d < time.Millisecond {
		return d.Round(time.Microsecond)
	}
	return d.Round(10 * time.Microsecond)
}
