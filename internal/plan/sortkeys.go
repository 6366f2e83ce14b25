package plan

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/colops/order"
	"github.com/volley-arrow/volley/internal/eval"
)

type sortKey struct {
	eval.Column
	collate.Direction
}

// sortKeys are the first columns of the node that has them.
type sortKeys []sortKey

func (keys sortKeys) columns() (columns []eval.Column) {
	for _, key := range keys {
		columns = append(columns, key.Column)
	}
	return columns
}

func (keys sortKeys) directions() (directions []collate.Direction) {
	for _, key := range keys {
		directions = append(directions, key.Direction)
	}
	return directions
}

func (keys sortKeys) String() string {
	return list(keys, func(key sortKey) string {
		text := key.Name
		if key.Descending {
			text += " desc"
		}
		if key.NullsFirst {
			text += " nulls first"
		}
		return text
	})
}

// distinct drops a key whose column is there already, and so has nothing left to order.
func (keys sortKeys) distinct() sortKeys {
	return firstOfEach(keys, func(key sortKey) int { return key.ID })
}

func (keys sortKeys) reversed() sortKeys {
	opposite := slices.Clone(keys)
	for i := range opposite {
		opposite[i].Direction = keys[i].Reversed()
	}
	return opposite
}

func (keys sortKeys) spec(columns []eval.Column) order.Spec {
	spec := order.Spec{Order: keys.directions()}
	for _, c := range columns {
		spec.Kinds = append(spec.Kinds, batch.KindOf(c.Type))
	}
	return spec
}

// sortKeys returns a node that has the keys as columns too.
func (b *binder) sortKeys(input relation, written []ast.SortKey) (node, sortKeys, error) {
	exprs, keys := make([]ast.Expr, len(written)), make(sortKeys, len(written))
	for i, key := range written {
		var syntax *ast.Node
		syntax, keys[i].Descending, keys[i].NullsFirst = key.Parts()
		exprs[i] = ast.NewExpr(syntax, "")
	}
	n, columns, err := b.project(input, exprs)
	if err != nil {
		return nil, nil, err
	}
	for i, c := range columns {
		keys[i].Column = c
	}
	return n, keys, checkKeys(columns)
}
