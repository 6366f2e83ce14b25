package volleytest

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/internal/ast"
)

// A row is values as text.
type row []cell

type cell struct {
	text  string
	float bool
}

func (r row) String() string {
	texts := make([]string, len(r))
	for i, c := range r {
		texts[i] = c.text
	}
	return "(" + ast.Printable(strings.Join(texts, ", ")) + ")"
}

func collect(result iter.Seq2[arrow.RecordBatch, error]) (rows []row, err error) {
	for record, err := range result {
		if err != nil {
			return nil, err
		}
		rows = append(rows, rowsOf(record)...)
	}
	return rows, nil
}

func rowsOf(record arrow.RecordBatch) []row {
	rows := make([]row, record.NumRows())
	for i := range rows {
		for _, column := range record.Columns() {
			rows[i] = append(rows[i], cellAt(column, i))
		}
	}
	return rows
}

func cellAt(a arrow.Array, i int) cell {
	if runs, ok := a.(*array.RunEndEncoded); ok {
		return cellAt(runs.Values(), runs.GetPhysicalIndex(i))
	}
	if a.IsNull(i) || a.DataType().ID() == arrow.NULL {
		return cell{text: "NULL"}
	}
	switch a := a.(type) {
	case *array.Dictionary:
		return cellAt(a.Dictionary(), a.GetValueIndex(i))
	case array.StringLike:
		return cell{text: strconv.Quote(a.Value(i))}
	}
	text, float := strings.Clone(a.ValueStr(i)), arrow.IsFloating(a.DataType().ID())
	if float && text == "-0" {
		text = "0"
	}
	return cell{text, float}
}

func exactly(a, b cell) bool { return a == b }

// nearly lets floats differ as sums do that are added in another order.
func nearly(a, b cell) bool {
	if a == b || !a.float || !b.float {
		return a == b
	}
	x, _ := strconv.ParseFloat(a.text, 64)
	y, _ := strconv.ParseFloat(b.text, 64)
	return math.Abs(x-y) <= 1e-9+1e-6*min(math.Abs(x), math.Abs(y))
}

func sorted(rows []row) []row {
	slices.SortFunc(rows, func(a, b row) int {
		return slices.CompareFunc(a, b, func(x, y cell) int { return strings.Compare(x.text, y.text) })
	})
	return rows
}

// compare says where two results first differ.
func compare(got, want []row, same func(a, b cell) bool) error {
	for i := range min(len(got), len(want)) {
		if !slices.EqualFunc(got[i], want[i], same) {
			return fmt.Errorf("row %d of %d is %v, and should be %v of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	switch {
	case len(got) < len(want):
		return fmt.Errorf("there are %d rows, not %d: %v is missing", len(got), len(want), want[len(got)])
	case len(got) > len(want):
		return fmt.Errorf("there are %d rows, not %d: %v is one too many", len(got), len(want), got[len(want)])
	}
	return nil
}
