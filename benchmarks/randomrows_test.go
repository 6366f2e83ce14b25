//go:build duckdb_arrow

package main

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// A resultRow is the text of a row's exact values and of its NULLs, and its other values.
type resultRow struct {
	exact   string
	inexact []estimate
}

type estimate struct{ value, tolerance float64 }

func (a estimate) near(b estimate) bool {
	return cmp.Compare(a.value, b.value) == 0 || math.Abs(a.value-b.value) <= a.tolerance*min(math.Abs(a.value), math.Abs(b.value))+1e-7
}

func rowsOf(record arrow.RecordBatch, columns []term) []resultRow {
	rows := make([]resultRow, record.NumRows())
	for j, column := range record.Columns() {
		for i := range rows {
			text := cellText(column, i)
			if tolerance := columns[j].tolerance; tolerance > 0 && column.IsValid(i) {
				f, _ := strconv.ParseFloat(text, 64)
				text, rows[i].inexact = "about", append(rows[i].inexact, estimate{f, tolerance})
			}
			rows[i].exact += text + " | "
		}
	}
	return rows
}

// cellText is the same for equal values, whichever type each engine gives them.
func cellText(column arrow.Array, i int) string {
	if column.IsNull(i) {
		return "NULL"
	}
	switch a := column.(type) {
	case *array.Decimal128:
		value, _ := new(big.Rat).SetString(fmt.Sprint(a.Value(i).BigInt(), "e", -a.DataType().(arrow.DecimalType).GetScale()))
		return value.RatString()
	case *array.Float32:
		return floatText(float64(a.Value(i)))
	case *array.Float64:
		return floatText(a.Value(i))
	case *array.String:
		return strconv.Quote(a.Value(i))
	}
	return column.ValueStr(i)
}

func floatText(f float64) string {
	if f == 0 {
		return "0" // and not -0
	}
	return fmt.Sprint(f)
}

func sameRows(ours, theirs []resultRow, r relation) error {
	if !r.ordered {
		for _, rows := range [][]resultRow{ours, theirs} {
			slices.SortFunc(rows, func(a, b resultRow) int {
				return cmp.Or(strings.Compare(a.exact, b.exact), slices.CompareFunc(a.inexact, b.inexact, func(x, y estimate) int { return cmp.Compare(x.value, y.value) }))
			})
		}
	}
	differ := func(what string, row resultRow) error {
		return fmt.Errorf("of %v, Volley has %d rows and DuckDB %d: %s %v", namesOf(r.columns), len(ours), len(theirs), what, row)
	}
	for i, row := range ours {
		// Rows that tie in their exact values may be in any order.
		j := i
		for j < len(theirs) && theirs[j].exact == row.exact && !slices.EqualFunc(row.inexact, theirs[j].inexact, estimate.near) {
			j++
		}
		if i == len(theirs) {
			return differ("only Volley has", row)
		} else if j == len(theirs) || theirs[j].exact != row.exact {
			return differ(fmt.Sprint("where DuckDB has ", theirs[i], ", Volley has"), row)
		}
		theirs[i], theirs[j] = theirs[j], theirs[i]
	}
	if len(theirs) > len(ours) {
		return differ("only DuckDB has", theirs[len(ours)])
	}
	return nil
}
