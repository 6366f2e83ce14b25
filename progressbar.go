package volley

import (
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/volley-arrow/volley/internal/ast"
)

// ProgressBar shows a run's progress on one line of a terminal, such as os.Stderr, and erases it at the end.
// It shows nothing for a quick run, or if the file is not a terminal.
func ProgressBar(terminal *os.File, label string) Option {
	if info, err := terminal.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 || os.Getenv("TERM") == "dumb" {
		return func(*options) {}
	}
	label = runewidth.Truncate(ast.Printable(label), 24, "…") // a line that wraps cannot be drawn over
	return func(o *options) {
		drawn := 0
		OnProgress(0, func(p Progress) {
			if p.Last && drawn == 0 {
				return
			}
			line := ""
			if !p.Last {
				line = barOf(label, p)
			}
			_, _ = fmt.Fprintf(terminal, "\r%s\r", runewidth.FillRight(line, drawn)) // a bar is not worth failing for
			drawn = runewidth.StringWidth(line)
		})(o)
	}
}

func barOf(label string, p Progress) string {
	const cells = 20
	full, share := int(p.Fraction*cells), fmt.Sprintf("%2d%%", int(100*p.Fraction))
	if p.Unbounded {
		share = "  ?"
	}
	return fmt.Sprintf("%s [%s%s] %s  %.1fM rows  %.1f s",
		label, strings.Repeat("#", full), strings.Repeat(".", cells-full), share, float64(p.RowsScanned)/1e6, p.Elapsed.Seconds())
}
