package expr

import (
	"bytes"

	"github.com/volley-arrow/volley/internal/ast"
)

// In is true where e equals a member, and else NULL if e or a member is. With no members it is false.
// A slice is spread, except a []byte. Any number of constants cost one lookup for a row.
func (e Expr) In(members ...any) Expr {
	node, members := call("in", e).node(), ast.Spread(members)
	constants := ast.List(members[:0])
	for _, member := range members {
		switch m := member.(type) {
		case []byte:
			member = bytes.Clone(m)
		case Expr:
			if member = m.node(); !m.node().IsLiteral() {
				node.Args = append(node.Args, m.node())
				continue
			}
		}
		constants = append(constants, member)
	}
	node.Value = constants
	return newExpr(node)
}
