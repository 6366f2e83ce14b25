package eval

import (
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/volley-arrow/volley/kernels"
)

// recasing declares a change of case, which in ASCII changes the 26 letters from first on. A binary value has only those.
func recasing(first byte, change *casing) binding {
	return func(op string, args []*Expr) (*Expr, error) {
		if err := accept(args, aText); err != nil {
			return nil, err
		}
		return recased(op, args[0], first, change), nil
	}
}

// A casing changes the case of a code point. It has a table for those of up to two bytes.
type casing struct {
	change func(rune) rune
	table  func() *[1 << 11]rune
}

func newCasing(change func(rune) rune) *casing {
	return &casing{change, sync.OnceValue(func() *[1 << 11]rune {
		var table [1 << 11]rune
		for r := range table {
			table[r] = change(rune(r))
		}
		return &table
	})}
}

var folding = newCasing(func(r rune) rune {
	if r == 'ı' { // its capital is that of i as well
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
})

// caseless converts text so that what differs only in case becomes equal. It keeps the number of code points.
func caseless(e *Expr) *Expr { return recased("", e, 'A', folding) }

func recased(op string, e *Expr, first byte, change *casing) *Expr {
	runes := isString(e.Type)
	return (&Expr{Type: e.Type, op: op, detail: "case", args: []*Expr{e}, slow: true, kernel: func(c *call) error {
		t := c.texts(c.inputs[0])
		if from, to, ok := asciiSpan(t); ok {
			if err := c.out.MakeBytes(c.n, to-from); err != nil {
				return err
			}
			kernels.FlipCase(c.out.Data, t.Data[from:to], first)
			starts, ends := c.out.Starts[:len(t.Starts)], c.out.Ends[:len(t.Starts)]
			for i, end := range t.Ends[:len(t.Starts)] {
				starts[i], ends[i] = t.Starts[i]-uint32(from), end-uint32(from)
			}
			return nil
		}
		c.out.StartText(c.n)
		for row := range c.counting(c.mask()).Marked() {
			s := t.At(row)
			if err := c.out.Grow(len(s) + len(s)/2); err != nil { // two bytes may become three
				return err
			}
			c.out.EndText(row, appendRecased(c.out.Data, s, first, change, runes))
		}
		return nil
	}}).seal()
}

func appendRecased(dst, s []byte, first byte, change *casing, runes bool) []byte {
	if !runes || kernels.IsASCII(s) {
		dst = dst[:len(dst)+len(s)]
		kernels.FlipCase(dst[len(dst)-len(s):], s, first)
		return dst
	}
	for i, table := 0, change.table(); i < len(s); {
		r, size := utf8.DecodeRune(s[i:])
		switch {
		case r < utf8.RuneSelf:
			dst = append(dst, byte(table[r]))
		case int(r) < len(table):
			dst = utf8.AppendRune(dst, table[r])
		case r == utf8.RuneError:
			dst = append(dst, s[i:i+size]...)
		default:
			dst = utf8.AppendRune(dst, change.change(r))
		}
		i += size
	}
	return dst
}
