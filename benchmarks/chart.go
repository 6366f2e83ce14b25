//go:build duckdb_arrow

package main

import (
	"bytes"
	"fmt"
	"html"
	"math"
	"regexp"
	"strconv"
)

// A series is the ratios of one table.
type series struct {
	label  string
	ratios []float64
	mean   float64
}

var ratioCell, meanLine = regexp.MustCompile(`([\d.]+)×`), regexp.MustCompile(`Geometric mean: ([\d.]+)`)

// seriesOf reads the labelled sections of a page.
func seriesOf(page string) (all []series) {
	for _, found := range section.FindAllStringSubmatch(page, -1) {
		s := series{label: found[1]}
		for _, cell := range ratioCell.FindAllStringSubmatch(found[3], -1) {
			if ratio, err := strconv.ParseFloat(cell[1], 64); err == nil {
				s.ratios = append(s.ratios, ratio)
			}
		}
		if mean := meanLine.FindStringSubmatch(found[3]); s.label != "" && mean != nil {
			s.mean, _ = strconv.ParseFloat(mean[1], 64) // it is digits
			all = append(all, s)
		}
	}
	return all
}

// chart draws a line of dots for each series, on a logarithmic scale, as SVG.
func chart(all []series) []byte {
	const left, top, line, octave, least, most = 200, 60, 30, 70, -2, 5
	x := func(ratio float64) float64 { return left + octave*(min(max(math.Log2(ratio), least), most)-least) }
	right, bottom := x(math.Exp2(most)), top+line*len(all)
	var svg bytes.Buffer
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 %.0f %d" font-family="sans-serif" font-size="13">`, right+130, bottom+35)
	draw(`<rect width="100%%" height="100%%" fill="white"/><rect x="%d" y="%d" width="%.0f" height="%d" fill="#fdecea"/>`, left, top, x(1)-left, bottom-top)
	draw(`<text x="10" y="22" font-weight="bold">DuckDB's time over Volley's. A dot is a workload, and a bar a geometric mean; red is a loss.</text>`)
	draw(`<text x="%.0f" y="%d" text-anchor="end">Mean</text><text x="%.0f" y="%[2]d" text-anchor="end">Losses</text>`, right+55, top-6, right+120)
	for power := least; power <= most; power++ {
		ratio, beyond := math.Exp2(float64(power)), map[int]string{least: "≤", most: "≥"}[power]
		draw(`<path d="M%.0f %dV%d" stroke="#ccc"/><text x="%.0[1]f" y="%[4]d" text-anchor="middle">%s%g×</text>`, x(ratio), top, bottom, bottom+20, beyond, ratio)
	}
	for i, s := range all {
		y, losses := top+line*i+line/2, 0
		for j, ratio := range s.ratios {
			colour := "#1f6fb2"
			if ratio < 1 {
				colour, losses = "#d62718", losses+1
			}
			draw(`<circle cx="%.0f" cy="%d" r="3.5" fill="%s" opacity=".55"/>`, x(ratio), y+j*7%15-7, colour)
		}
		draw(`<path d="M%.0f %dv24" stroke="black" stroke-width="2"/>`, x(s.mean), y-12)
		draw(`<g text-anchor="end"><text x="%d" y="%d">%s</text><text x="%.0f" y="%[2]d">%[5]s</text><text x="%.0f" y="%[2]d">%[7]d of %d</text></g>`,
			left-12, y+4, html.EscapeString(s.label), right+55, times(s.mean), right+120, losses, len(s.ratios))
	}
	draw(`</svg>`)
	return svg.Bytes()
}
