package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
)

// A columnSet is a set of column IDs.
type columnSet map[int]bool

func idsOf(columns []eval.Column) columnSet {
	set := make(columnSet, len(columns))
	set.add(columns)
	return set
}

func (s columnSet) add(columns []eval.Column) {
	for _, c := range columns {
		s[c.ID] = true
	}
}

func (s columnSet) addUsedBy(exprs ...*eval.Expr) {
	for _, e := range exprs {
		e.Columns(func(id int) { s[id] = true })
	}
}

// covers reports whether an expression reads only columns of the set.
func (s columnSet) covers(e *eval.Expr) bool {
	all := true
	e.Columns(func(id int) { all = all && s[id] })
	return all
}

// only returns those of the columns that are in the set.
func (s columnSet) only(columns []eval.Column) []eval.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c eval.Column) bool { return !s[c.ID] })
}

// distinct drops the columns that are there already under another name.
func distinct(columns []eval.Column) []eval.Column {
	return firstOfEach(columns, func(c eval.Column) int { return c.ID })
}

// firstOfEach returns a copy of a list without the things whose ID an earlier one has.
func firstOfEach[T any](things []T, idOf func(T) int) []T {
	seen, first := make(columnSet, len(things)), make([]T, 0, len(things))
	for _, thing := range things {
		if id := idOf(thing); !seen[id] {
			seen[id] = true
			first = append(first, thing)
		}
	}
	return first
}

// positionsIn returns where the columns are in a node's batches.
func positionsIn(n node, columns []eval.Column) []int {
	all, positions := eval.PositionsOf(n.common().columns), make([]int, len(columns))
	for i, c := range columns {
		positions[i] = all[c.ID]
	}
	return positions
}

// list joins the texts of some things.
func list[T any](things []T, text func(T) string) string {
	texts := make([]string, len(things))
	for i, thing := range things {
		texts[i] = text(thing)
	}
	return strings.Join(texts, ", ")
}

func nameOf(c eval.Column) string { return c.Name }

// exact returns the keys whose value is the same in all rows that they make equal, which a float's sign of zero is not.
func exact(keys []eval.Column) columnSet {
	return idsOf(slices.DeleteFunc(slices.Clone(keys), func(c eval.Column) bool { return eval.IsFloat(c.Type) }))
}

func checkKeys(keys []eval.Column) error {
	for _, key := range keys {
		if batch.IsOpaque(key.Type) {
			return fmt.Errorf("%q has the type %s, which cannot be a key", key.Name, key.Type)
		}
	}
	return nil
}

func schemaOf(columns []eval.Column) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.Field
	}
	return arrow.NewSchema(fields, nil)
}
