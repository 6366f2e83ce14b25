package ast

import (
	"fmt"
	"strings"

	"github.com/volley-arrow/volley/internal/native"
)

// maxText is where the text of an expression is cut, however large the expression.
const maxText = 1000

// precedence lists the operations that are written between or after their arguments.
var precedence = map[string]int{
	"or": 1, "and": 2, "not": 3,
	"=": 4, "<>": 4, "<": 4, "<=": 4, ">": 4, ">=": 4, "between": 4, "is null": 4, "is not null": 4,
	"in": 4, "like": 4, "ilike": 4, "is distinct from": 4, "is not distinct from": 4,
	"||": 5, "+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6,
}

// String returns the node as SQL might have it.
func (n *Node) String() string {
	p := printer{}
	if p.print(n, 0, 0); p.Len() > maxText {
		return strings.ToValidUTF8(p.String()[:maxText], "") + "…"
	}
	return p.String()
}

type printer struct{ strings.Builder }

// print writes n, in brackets if it binds less tightly than the given precedence.
func (p *printer) print(n *Node, within, depth int) {
	switch {
	case p.Len() > maxText:
		return
	case depth > maxText:
		p.WriteString("…")
		return
	case n == nil:
		p.WriteString("?")
		return
	}
	own, infix := precedence[n.Op]
	if infix && own < within {
		p.WriteString("(")
		defer p.WriteString(")")
	}
	list := func(args []*Node, separator string, first, rest int) {
		for i, arg := range args {
			if i > 0 {
				p.WriteString(separator)
				first = rest
			}
			p.print(arg, first, depth+1)
		}
	}
	switch {
	case n.Op == Column || n.Op == Decimal:
		p.WriteString(n.Text)
	case n.Op == Param:
		p.WriteString("$" + n.Text)
	case n.Op == Date:
		p.WriteString("date '" + n.Text + "'")
	case n.Op == Literal:
		p.WriteString(literal(n.Value))
	case n.Op == "not":
		p.WriteString("not ")
		list(n.Args, "", own, own)
	case n.Op == "in":
		list(n.Args[:1], "", own+1, 0)
		p.WriteString(" in (")
		p.members(n, depth+1)
		p.WriteString(")")
	case n.Op == "case":
		p.WriteString("case")
		for i, arg := range n.Args {
			word := [2]string{" when ", " then "}[i%2]
			if i%2 == 0 && i == len(n.Args)-1 {
				word = " else "
			}
			p.WriteString(word)
			p.print(arg, 0, depth+1)
		}
		p.WriteString(" end")
	case n.Op == "between":
		list(n.Args[:1], "", own+1, 0)
		p.WriteString(" between ")
		list(n.Args[1:], " and ", own+1, own+1)
	case infix && len(n.Args) == 1:
		list(n.Args, "", own+1, 0)
		p.WriteString(" " + n.Op)
	case infix && own == precedence["="]:
		list(n.Args, " "+n.Op+" ", own+1, own+1)
	case infix:
		list(n.Args, " "+n.Op+" ", own, own+1)
	case n.Op == Native:
		p.WriteString(n.Value.(*native.Function).Name + "(")
		list(n.Args, ", ", 0, 0)
		p.WriteString(")")
	default:
		p.WriteString(n.Op + "(")
		list(n.Args, ", ", 0, 0)
		if set, ok := n.Value.(fmt.Stringer); ok {
			p.WriteString(", " + set.String())
		}
		if n.Type != nil {
			p.WriteString(" as " + n.Type.String())
		}
		p.WriteString(")")
	}
}

// members writes the list of in: the constants, and then the further arguments.
func (p *printer) members(n *Node, depth int) {
	constants, _ := n.Value.(List)
	for i := 0; i < len(constants)+len(n.Args)-1 && p.Len() <= maxText; i++ {
		if i > 0 {
			p.WriteString(", ")
		}
		if i < len(constants) {
			p.print(constants.At(i), 0, depth)
		} else {
			p.print(n.Args[1+i-len(constants)], 0, depth)
		}
	}
}
