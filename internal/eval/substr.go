package eval

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/volley-arrow/volley/kernels"
)

// Positions count code points in a string, where runes is true, and bytes in a binary value.

const (
	topBits  = 0x8080808080808080
	nearText = 256 // the bytes that SIMD reads in the time of one row on its own
)

// forward returns the offset after the first n positions, and how many of them s lacks.
func forward(s []byte, n int64, runes bool) (offset int, missing int64) {
	if !runes {
		size := min(n, int64(len(s)))
		return int(size), n - size
	}
	for n >= 8 && offset+8 < len(s) && binary.LittleEndian.Uint64(s[offset:])&topBits == 0 {
		offset, n = offset+8, n-8
	}
	for ; n > 0 && offset < len(s); n-- {
		for offset++; offset < len(s) && !utf8.RuneStart(s[offset]); {
			offset++
		}
	}
	return offset, n
}

// backward returns the offset before the last n positions, and how many of them s lacks.
func backward(s []byte, n int64, runes bool) (offset int, missing int64) {
	for offset = len(s); n > 0 && offset > 0; n-- {
		for offset--; runes && offset > 0 && !utf8.RuneStart(s[offset]); {
			offset--
		}
	}
	return offset, n
}

// positions returns the length of s.
func positions(s []byte, runes bool) int {
	n := len(s)
	if !runes {
		return n
	}
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		n -= bits.OnesCount64(word &^ (word << 1) & topBits)
	}
	for _, b := range s {
		n -= int(b &^ (b << 1) >> 7)
	}
	return n
}

// asciiSpan returns the part of t.Data that holds all the strings, if it is ASCII and short.
func asciiSpan(t *kernels.Texts) (from, to int, ok bool) {
	from, to, ok = t.Span()
	return from, to, ok && (to-from)/nearText < len(t.Starts) && kernels.IsASCII(t.Data[from:to])
}

// countsRunes reports whether positions in the strings of a call's first argument may differ from bytes.
// A look at all the text at once, if that is short, mostly shows that they do not.
func (c *call) countsRunes(runes bool) bool {
	if !runes {
		return false
	}
	_, _, ascii := asciiSpan(c.texts(c.inputs[0]))
	return !ascii
}

func bindSubstr(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText, anInteger); err != nil {
		return nil, err
	}
	isRunes := isString(args[0].Type)
	return (&Expr{Type: resultText(args), op: op, args: args, slow: true, kernel: func(c *call) error {
		runes, t := c.countsRunes(isRunes), c.texts(c.inputs[0])
		c.out.MakeRanges(c.n, t.Data)
		from, length := c.inputs[1], c.inputs[2]
		if !runes && from.Const && length.Const && from.WordAt(0) > 0 && length.WordAt(0) >= 0 {
			t.Advance(c.out.Starts, from.WordAt(0)-1)
			t.Starts = c.out.Starts
			t.Advance(c.out.Ends, length.WordAt(0))
			return nil
		}
		lengths := length.Word(0)
		for i, from := range from.Word(0) {
			start, end := substr(t.At(i), from, lengths[i], runes)
			c.out.Starts[i], c.out.Ends[i] = t.Starts[i]+uint32(start), t.Starts[i]+uint32(end)
		}
		return nil
	}}).seal(), nil
}

// substr returns the offsets of so many positions after, or if negative before, the one that is
// counted from 1 at the start or from -1 at the end.
func substr(s []byte, from, length int64, runes bool) (start, end int) {
	switch from, length = max(from, -math.MaxInt64), max(length, -math.MaxInt64); {
	case from > 0:
		start, _ = forward(s, from-1, runes)
	case from < 0:
		start, _ = backward(s, -from, runes)
	default: // the position before the first
		end, _ = forward(s, max(length-1, 0), runes)
		return 0, end
	}
	if length < 0 {
		before, _ := backward(s[:start], -length, runes)
		return before, start
	}
	end, _ = forward(s[start:], length, runes)
	return start, start + end
}
