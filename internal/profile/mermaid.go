package profile

import (
	"fmt"
	"strings"
	"time"
	"unicode"
)

// Mermaid returns the tree of operators as a Mermaid flowchart, in which rows flow upwards.
// An operator that took a quarter of the time or more has a heavy border.
func (p Profile) Mermaid() string {
	d := diagram{}
	d.text.WriteString("flowchart BT\n")
	fmt.Fprintf(&d.text, "  result([\"%s\"])\n", mermaidText(p.totals()))
	if p.Root != nil {
		d.total = p.Root.totalTime()
		d.add(p.Root, "result")
	}
	return d.text.String()
}

type diagram struct {
	text  strings.Builder
	total time.Duration
	nodes int
}

func (d *diagram) add(o *OperatorProfile, parent string) {
	id := fmt.Sprint("n", d.nodes)
	d.nodes++
	figures := duration(o.Time)
	if o.PeakMemory > 0 {
		figures += ", " + size(o.PeakMemory)
	}
	if o.SpilledBytes > 0 {
		figures += ", " + size(o.SpilledBytes) + " spilled"
	}
	lines := append([]string{o.title(), figures}, o.remarks(true)...)
	for i, line := range lines {
		lines[i] = mermaidText(line)
	}
	fmt.Fprintf(&d.text, "  %s[\"%s\"] -->|\"%s\"| %s\n", id, strings.Join(lines, "<br>"), counted(o.Rows, "row"), parent)
	if o.Time > 0 && o.Time >= d.total/4 {
		fmt.Fprintf(&d.text, "  style %s stroke-width:4px\n", id)
	}
	for _, input := range o.Inputs {
		d.add(input, id)
	}
}

// mermaidText writes as a numbered entity each character that might be syntax to Mermaid, Markdown or HTML.
func mermaidText(text string) string {
	var escaped strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ,.()=", r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "#%d;", r)
		}
	}
	return escaped.String()
}
