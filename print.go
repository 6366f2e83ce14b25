package volley

import (
	"bufio"
	"encoding/hex"
	"io"
	"iter"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/mattn/go-runewidth"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/structs"
)

const (
	// printedAtOnce is how many rows are held to find the widths of columns. Later rows may widen them.
	printedAtOnce = 10_000
	// maxPadding is the widest that a column is padded to, so that one long value does not swell every line.
	maxPadding = 80
)

// Print writes a result as an aligned table, with control characters escaped. Times in a zone that this machine does not know are in UTC.
// If the result ends in an error, it returns that, and has written at most the rows before it.
func Print(w io.Writer, result iter.Seq2[arrow.RecordBatch, error]) error {
	t := table{out: bufio.NewWriter(w)}
	for record, err := range result {
		if err != nil {
			return err
		}
		if t.widths == nil {
			t.start(record.Schema())
		}
		for row := range int(record.NumRows()) {
			cells := make([]string, record.NumCols())
			for i, column := range record.Columns() {
				cells[i] = cellText(column, row)
			}
			t.add(cells)
			if len(t.rows) >= printedAtOnce {
				if err := t.flush(); err != nil {
					return err
				}
			}
		}
	}
	if t.widths == nil {
		t.rows = [][]string{{"(no rows)"}}
		t.widths, t.numeric, t.ruled = []int{0}, []bool{false}, true
	}
	return t.flush()
}

type table struct {
	out     *bufio.Writer
	rows    [][]string
	widths  []int
	numeric []bool
	ruled   bool // the line under the names has been written
}

func (t *table) start(schema *arrow.Schema) {
	t.widths = make([]int, schema.NumFields())
	var names []string
	for _, field := range schema.Fields() {
		id := field.Type.ID()
		names, t.numeric = append(names, field.Name), append(t.numeric, arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id))
	}
	t.add(names)
}

func (t *table) add(cells []string) {
	for i, cell := range cells {
		cells[i] = strings.Clone(ast.Printable(cell)) // a cell may point into its batch
		t.widths[i] = max(t.widths[i], min(runewidth.StringWidth(cells[i]), maxPadding))
	}
	t.rows = append(t.rows, cells)
}

func (t *table) flush() error {
	for _, cells := range t.rows {
		t.writeLine(cells)
		if !t.ruled {
			for i, width := range t.widths {
				cells[i] = strings.Repeat("-", width)
			}
			t.writeLine(cells)
			t.ruled = true
		}
	}
	t.rows = t.rows[:0]
	return t.out.Flush()
}

func (t *table) writeLine(cells []string) {
	for i, cell := range cells {
		if t.numeric[i] {
			cells[i] = runewidth.FillLeft(cell, t.widths[i])
		} else if i < len(cells)-1 {
			cells[i] = runewidth.FillRight(cell, t.widths[i])
		}
	}
	_, _ = t.out.WriteString(strings.Join(cells, "  ") + "\n") // Flush reports an error
}

func cellText(column arrow.Array, row int) string {
	if column.IsNull(row) || column.DataType().ID() == arrow.NULL {
		return "NULL"
	}
	if arrow.IsDecimal(column.DataType().ID()) {
		return structs.DecimalText(column, row)
	}
	switch c := column.(type) {
	case *array.Float16:
		return floatText(float64(float16.Frombits(c.Value(row).Uint16()).Float32()), 32)
	case *array.Float32:
		return floatText(float64(c.Value(row)), 32)
	case *array.Float64:
		return floatText(c.Value(row), 64)
	case *array.Timestamp:
		t := c.DataType().(*arrow.TimestampType)
		if _, err := t.GetZone(); err != nil { // Arrow would write only dots
			return c.Value(row).ToTime(t.Unit).Format(time.RFC3339Nano)
		}
	case interface{ Value(int) []byte }:
		return "0x" + hex.EncodeToString(c.Value(row))
	}
	return column.ValueStr(row)
}

func floatText(f float64, bits int) string {
	if size := math.Abs(f); size != 0 && (size < 1e-5 || size >= 1e16) {
		return strconv.FormatFloat(f, 'g', -1, bits)
	}
	return strconv.FormatFloat(f, 'f', -1, bits)
}
