package ast

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// maxText is where the text of an expression is cut, however large the expression.
const maxText = 1000

// precedence lists the operations that are written between or after their arguments.
var precedence = map[string]int{
	"or": 1, "and": 2, "not": 3,
	"=": 4, "<>": 4, "<": 4, "<=": 4, ">": 4, ">=": 4, "between": 4, "is null": 4, "is not null": 4,
	"+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6,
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
	case len(n.Args) == 0:
		p.WriteString(n.Op + "(*)")
	default:
		p.WriteString(n.Op + "(")
		list(n.Args, ", ", 0, 0)
		if n.Type != nil {
			p.WriteString(" as " + n.Type.String())
		}
		p.WriteString(")")
	}
}

func literal(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		return "'" + strings.ReplaceAll(Printable(v), "'", "''") + "'"
	case []byte:
		return fmt.Sprintf("x'%x'", v)
	case time.Time:
		return "timestamp '" + v.Format(time.RFC3339Nano) + "'"
	}
	return fmt.Sprint(value)
}

// Printable escapes what a terminal would act on or cannot show: control characters and bytes that are not UTF-8.
func Printable(text string) string {
	quoted := strconv.QuoteToGraphic(text)
	return unquote.Replace(quoted[1 : len(quoted)-1])
}

var unquote = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

// DecimalText places the point in a decimal's digits, which may have a sign.
func DecimalText(digits string, scale int) string {
	if scale <= 0 {
		if digits == "0" {
			return digits
		}
		return digits + strings.Repeat("0", -scale)
	}
	magnitude := strings.TrimPrefix(digits, "-")
	padded := strings.Repeat("0", max(scale+1-len(magnitude), 0)) + magnitude
	return digits[:len(digits)-len(magnitude)] + padded[:len(padded)-scale] + "." + padded[len(padded)-scale:]
}
