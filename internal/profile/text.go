package profile

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// String returns the totals, and the tree of operators beside a table of their figures.
func (p Profile) String() string {
	if p.Root == nil {
		return p.totals() + "\n"
	}
	names, total := []string{"rows", "time", "share", "memory", "spilled"}, p.Root.totalTime()
	if p.SpilledBytes == 0 {
		names = names[:4]
	}
	rows, texts := [][]string{names}, []string{""}
	p.Root.lines("", "", true, func(o *OperatorProfile, text string) {
		cells := make([]string, 5)
		if o != nil {
			cells = []string{count(o.Rows), duration(o.Time), percent(int64(o.Time), int64(total)), size(o.PeakMemory), size(o.SpilledBytes)}
		}
		rows, texts = append(rows, cells[:len(names)]), append(texts, "  "+text)
	})

	widths := make([]int, len(names))
	for _, cells := range rows {
		for i, cell := range cells {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell)+min(2*i, 2))
		}
	}
	var text strings.Builder
	text.WriteString(p.totals() + "\n\n")
	for row, cells := range rows {
		for i, cell := range cells {
			fmt.Fprintf(&text, "%*s", widths[i], cell)
		}
		text.WriteString(texts[row] + "\n")
	}
	return text.String()
}

func (p Profile) totals() string {
	text := fmt.Sprintf("%s, %s rows scanned, peak memory %v", duration(p.Elapsed), count(p.RowsScanned), batch.Size(p.PeakMemory))
	if p.BytesRead > 0 {
		text += ", " + size(p.BytesRead) + " read"
	}
	if p.SpilledBytes > 0 {
		text += ", " + size(p.SpilledBytes) + " spilled"
	}
	return text
}

func (o *OperatorProfile) totalTime() time.Duration {
	total := o.Time
	for _, input := range o.Inputs {
		total += input.totalTime()
	}
	return total
}

// Outline returns the tree of operators without figures.
func (o *OperatorProfile) Outline() string {
	var text strings.Builder
	o.lines("", "", false, func(_ *OperatorProfile, line string) { text.WriteString(line + "\n") })
	return text.String()
}

// maxIndent is where a deep tree stops moving right, so that its text stays linear in size.
const maxIndent = 400

// lines gives each line of the tree, with its operator if it is the first of one.
func (o *OperatorProfile) lines(first, rest string, figures bool, line func(*OperatorProfile, string)) {
	line(o, first+o.title())
	beside := rest + "   "
	if len(o.Inputs) > 0 {
		beside = rest + "│  "
	}
	for _, remark := range o.remarks(figures) {
		line(nil, beside+remark)
	}
	for i, input := range o.Inputs {
		branch, below := "├─ ", "│  "
		if i == len(o.Inputs)-1 {
			branch, below = "└─ ", "   "
		}
		if len(rest) > maxIndent {
			below = ""
		}
		input.lines(rest+branch, rest+below, figures, line)
	}
}

func (o *OperatorProfile) title() string {
	return ast.Printable(strings.TrimSpace(o.Name + " " + o.Detail))
}

// remarks returns a line for each filter and each note.
func (o *OperatorProfile) remarks(figures bool) (lines []string) {
	for _, f := range o.Filters {
		lines = append(lines, ast.Printable(f.describe(figures)))
	}
	for _, note := range o.Notes {
		lines = append(lines, ast.Printable(note))
	}
	return lines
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
	if text += fmt.Sprintf("rejected %s of %s", count(f.Rejected), count(f.Tested)); f.Tested > 0 {
		text += " (" + percent(f.Rejected, f.Tested) + ")"
	}
	if f.Skipped > 0 {
		text += ", " + count(f.Skipped) + " untested"
	}
	return text + "]"
}

func (p Pruned) describe() string {
	var parts []string
	for i, n := range []int64{p.Files, p.RowGroups, p.Pages} {
		if n > 0 {
			parts = append(parts, counted(n, []string{"file", "row group", "page"}[i]))
		}
	}
	return fmt.Sprintf("pruned %s in %s", counted(p.Rows, "row"), strings.Join(parts, " and "))
}

func counted(n int64, thing string) string {
	if n != 1 {
		thing += "s"
	}
	return count(n) + " " + thing
}

func count(n int64) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", count(n/1000), n%1000)
}

// percent is 100 only for the whole.
func percent(part, whole int64) string {
	return fmt.Sprintf("%d%%", int(100*float64(part)/float64(max(whole, 1))))
}

// duration keeps to milliseconds below ten seconds, so that a column of them compares at a glance.
func duration(d time.Duration) string {
	switch ms := d.Seconds() * 1000; {
	case ms >= 10_000:
		return strconv.FormatFloat(d.Seconds(), 'f', 1, 64) + " s"
	case ms >= 100:
		return strconv.FormatFloat(ms, 'f', 0, 64) + " ms"
	default:
		return strconv.FormatFloat(ms, 'f', 2, 64) + " ms"
	}
}

func size(bytes int64) string {
	if bytes == 0 {
		return "-"
	}
	return batch.Size(bytes).String()
}
