//go:build duckdb_arrow

package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A result is a workload's median times, in milliseconds.
type result struct {
	workload
	peer, ours float64
}

// A workload that is named "row/column" is a cell of a grid.
func (w workload) row() string {
	row, _, _ := strings.Cut(w.name, "/")
	return row
}

func (w workload) column() string {
	_, column, _ := strings.Cut(w.name, "/")
	return column
}

func (r result) ratio() float64 { return r.peer / r.ours }

// cell gives the ratio, in bold if it is a loss or under the target.
func (r result) cell() string {
	if r.ratio() < r.goal() {
		return "**" + times(r.ratio()) + "**"
	}
	return times(r.ratio())
}

// goal returns the least ratio that is not a miss.
func (w workload) goal() float64 { return cmp.Or(w.target, 1) }

// times rounds a ratio down, so that a miss never reads as its target.
func times(ratio float64) string {
	digits := min(max(1-int(math.Floor(math.Log10(ratio))), 0), 2)
	unit := math.Pow10(digits)
	return fmt.Sprintf("%.*f×", digits, math.Floor(ratio*unit)/unit)
}

// markdown gives a suite's results as a table, and their geometric mean.
func markdown(peer string, results []result) string {
	var rows [][]string
	switch first := results[0]; {
	case first.column() != "":
		rows = grid(results, result.cell)
	case len(results) > 15 && first.goal() == 1 && peer == "DuckDB":
		rows = [][]string{slices.Repeat([]string{"Workload", "Ratio"}, 4)}
		for line := range slices.Chunk(results, 4) {
			var row []string
			for _, r := range line {
				row = append(row, r.name, r.cell())
			}
			rows = append(rows, row)
		}
	default:
		rows = timesOf(peer, results)
	}
	var ratios []float64
	for _, r := range results {
		ratios = append(ratios, r.ratio())
	}
	text := fmt.Sprintf("%s\nGeometric mean: %.2f\n", tabulate(rows), geometricMean(ratios))
	if results[0].rows > 0 {
		text += "\nVolley's nanoseconds for each row:\n\n" + tabulate(grid(results, func(r result) string { return threeDigits(1e6 * r.ours / float64(r.rows)) }))
	}
	return text
}

func timesOf(peer string, results []result) [][]string {
	rows := [][]string{{"Workload", peer + " ms", "Volley ms", "Ratio", "Target"}}
	if results[0].against != nil {
		rows[0][1] = "Without, ms"
	}
	for _, r := range results {
		rows = append(rows, []string{r.name, threeDigits(r.peer), threeDigits(r.ours), r.cell(), fmt.Sprint(r.goal())})
	}
	if !slices.ContainsFunc(results, func(r result) bool { return r.goal() != 1 }) {
		for i := range rows {
			rows[i] = rows[i][:4]
		}
	}
	return rows
}

func threeDigits(value float64) string {
	return fmt.Sprintf("%.*f", max(2-int(math.Floor(math.Log10(value))), 0), value)
}

func grid(results []result, cell func(result) string) [][]string {
	header := []string{""}
	for _, r := range results {
		if !slices.Contains(header, r.column()) {
			header = append(header, r.column())
		}
	}
	rows := [][]string{header}
	for _, r := range results {
		if rows[len(rows)-1][0] != r.row() {
			rows = append(rows, append([]string{r.row()}, make([]string, len(header)-1)...))
		}
		rows[len(rows)-1][slices.Index(header, r.column())] = cell(r)
	}
	return rows
}

// tabulate writes rows, the first of which is the header, with their columns aligned.
func tabulate(rows [][]string) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(cell)), 2)
		}
	}
	rule := []string{strings.Repeat("-", widths[0])}
	for _, width := range widths[1:] {
		rule = append(rule, strings.Repeat("-", width-1)+":")
	}
	var text strings.Builder
	for _, row := range slices.Insert(rows, 1, rule) {
		fmt.Fprintf(&text, "| %-*s |", widths[0], row[0])
		for i, cell := range row[1:] {
			fmt.Fprintf(&text, " %*s |", widths[i+1], cell)
		}
		text.WriteString("\n")
	}
	return text.String()
}

func geometricMean(ratios []float64) float64 {
	logs := 0.0
	for _, ratio := range ratios {
		logs += math.Log(ratio)
	}
	return math.Exp(logs / float64(len(ratios)))
}
