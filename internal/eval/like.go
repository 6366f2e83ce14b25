package eval

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindLike(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	runes := isString(args[0].Type)
	if op == "ilike" {
		args[0], args[1] = caseless(args[0]), fold(caseless(args[1]))
	}
	return withPattern(&Expr{Type: boolType, op: op, args: args}, func(pattern []byte) (kernel, error) {
		m, err := parseLike(pattern, runes)
		return m.run, err
	})
}

// A matcher matches a pattern of like. The parts between its % must be found in order, and the
// leftmost place of each is the best, so no part is ever tried again.
type matcher struct {
	parts        []part
	runes, blank bool // a _ stands for a code point; there is a _
	starts, ends []uint32
}

// A part is a sequence of pieces, and a piece is so many _ and then some text.
type (
	part  []piece
	piece struct {
		blanks int
		text   []byte
	}
)

func parseLike(pattern []byte, runes bool) (*matcher, error) {
	m := &matcher{parts: []part{{{}}}, runes: runes}
	for i := 0; i < len(pattern); i++ {
		p := &m.parts[len(m.parts)-1]
		switch last := &(*p)[len(*p)-1]; pattern[i] {
		case '%':
			if len(m.parts) == 1 || last.blanks+len(last.text) > 0 {
				m.parts = append(m.parts, part{{}})
			}
		case '_':
			if m.blank = true; last.text == nil {
				last.blanks++
			} else {
				*p = append(*p, piece{blanks: 1})
			}
		case '\\':
			if i++; i == len(pattern) {
				return nil, errors.New(`the pattern ends in \, which escapes nothing`)
			}
			fallthrough
		default:
			last.text = append(last.text, pattern[i])
		}
	}
	return m, nil
}

// run tests all rows for the text in the pattern. Only if there is a _ are those that pass then matched one by one.
func (m *matcher) run(c *call) error {
	t, out := c.texts(c.inputs[0]), c.counting(c.out.MakeBits(c.n))
	first, last := m.parts[0], m.parts[len(m.parts)-1]
	if len(m.parts) == 1 && !m.blank {
		t.KeepEqual(out, first[0].text)
		return nil
	}
	var prefix, suffix []byte
	if first[0].blanks == 0 {
		prefix = first[0].text
	}
	if len(m.parts) > 1 || len(last) > 1 || prefix == nil {
		suffix = last[len(last)-1].text
	}
	if prefix != nil && suffix != nil {
		t.KeepLengths(out, len(prefix)+len(suffix), math.MaxInt)
	}
	if prefix != nil {
		t.KeepPrefix(out, prefix)
	}
	if suffix != nil {
		t.KeepSuffix(out, suffix)
	}
	if len(m.parts) > 2 {
		m.keepMiddle(c, t, out, len(prefix), len(suffix))
	}
	if m.blank {
		for row := range out.Marked() {
			if !m.matches(c.inputs[0].At(row)) {
				out.Unset(row)
			}
		}
	}
	return nil
}

// keepMiddle keeps the rows that have the text of the middle parts, in order, between a prefix and a suffix.
func (m *matcher) keepMiddle(c *call, t *kernels.Texts, out kernels.Mask, prefix, suffix int) {
	t.Advance(batch.Scratch(c.arena, &m.starts, c.n), int64(prefix))
	if t.Starts = m.starts; suffix > 0 {
		for i, ends := 0, batch.Scratch(c.arena, &m.ends, c.n); i < len(ends); i++ {
			ends[i] = t.Ends[i] - min(t.Ends[i]-t.Starts[i], uint32(suffix))
		}
		t.Ends = m.ends
	}
	found := c.mask()
	for _, p := range m.parts[1 : len(m.parts)-1] {
		for _, piece := range p {
			if out.Count() == 0 {
				return
			}
			if piece.text != nil {
				t.Find(found, out, t.Starts, piece.text)
				copy(out, found)
			}
		}
	}
}

func (m *matcher) matches(s []byte) bool {
	s, ok := m.cutPrefix(s, m.parts[0])
	if !ok || len(m.parts) == 1 {
		return ok && len(s) == 0
	}
	if s, ok = m.cutSuffix(s, m.parts[len(m.parts)-1]); !ok {
		return false
	}
	for _, p := range m.parts[1 : len(m.parts)-1] {
		if s, ok = m.cutThrough(s, p); !ok {
			return false
		}
	}
	return true
}

func (m *matcher) cutPrefix(s []byte, p part) (rest []byte, ok bool) {
	for _, piece := range p {
		if s, ok = m.cutBlanks(s, piece.blanks); !ok || !bytes.HasPrefix(s, piece.text) {
			return nil, false
		}
		s = s[len(piece.text):]
	}
	return s, true
}

func (m *matcher) cutBlanks(s []byte, blanks int) (rest []byte, ok bool) {
	size, missing := forward(s, int64(blanks), m.runes)
	return s[size:], missing == 0
}

func (m *matcher) cutSuffix(s []byte, p part) (rest []byte, ok bool) {
	for _, piece := range slices.Backward(p) {
		if s, ok = bytes.CutSuffix(s, piece.text); !ok {
			return nil, false
		}
		at, missing := backward(s, int64(piece.blanks), m.runes)
		if s = s[:at]; missing > 0 {
			return nil, false
		}
	}
	return s, true
}

// cutThrough returns what follows the leftmost match of a part.
func (m *matcher) cutThrough(s []byte, p part) (rest []byte, ok bool) {
	for s, ok = m.cutBlanks(s, p[0].blanks); ok; {
		at := bytes.Index(s, p[0].text)
		if at < 0 {
			break
		}
		if rest, ok := m.cutPrefix(s[at+len(p[0].text):], p[1:]); ok {
			return rest, true
		}
		s = s[at+1:] // a part that goes on starts with text
	}
	return nil, false
}

// LikePrefix returns what all text that is like a pattern starts with, and whether all text that does is like it.
func LikePrefix(pattern []byte) (prefix []byte, suffices bool) {
	m, err := parseLike(pattern, false)
	if err != nil || m.parts[0][0].blanks > 0 {
		return nil, false
	}
	return m.parts[0][0].text, !m.blank && len(m.parts) == 2 && m.parts[1][0].text == nil
}
