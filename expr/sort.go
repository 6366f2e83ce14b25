package expr

import "github.com/volley-arrow/volley/internal/ast"

// A SortKey orders rows by a value. NULLs come last in both directions, unless it says otherwise.
type SortKey ast.SortKey

// Asc puts the least value first.
func Asc(v any) SortKey { return SortKey(ast.NewSortKey(column(v).node(), false, false)) }

// Desc puts the greatest value first.
func Desc(v any) SortKey { return SortKey(ast.NewSortKey(column(v).node(), true, false)) }

// NullsFirst puts NULLs before all values.
func (k SortKey) NullsFirst() SortKey {
	node, descending, _ := ast.SortKey(k).Parts()
	return SortKey(ast.NewSortKey(node, descending, true))
}
