package eval

import (
	"regexp/syntax"
	"unicode/utf8"

	"github.com/volley-arrow/volley/kernels"
)

// A backtracker finds the groups of a match in short text, as package regexp does but without allocating.
// It tries each choice at each offset once, so it too takes linear time.
type backtracker struct {
	program *syntax.Prog
	ascii   [][2]uint64 // for each instruction, the ASCII bytes that it takes
	opens   [256]bool   // the bytes that a match may start with
	choice  []int       // for each instruction that is a choice, its number among those
	choices int

	tried  kernels.Mask
	stack  []retry
	groups []int
}

// A retry is a place in the program and an offset to go on from, or a group's offset to put back.
type retry struct{ place, group, offset int32 }

// maxTries limits the choices times the bytes of text.
const maxTries = 1 << 13

func newBacktracker(program *syntax.Prog, groups int) *backtracker {
	n := len(program.Inst)
	b := &backtracker{program: program, ascii: make([][2]uint64, n), choice: make([]int, n), groups: make([]int, 2*groups+2)}
	for place := range program.Inst {
		in := &program.Inst[place]
		if b.choice[place] = b.choices; in.Op == syntax.InstAlt || in.Op == syntax.InstAltMatch {
			b.choices++
		}
		for r := rune(0); r < utf8.RuneSelf && in.Op >= syntax.InstRune; r++ {
			if in.MatchRune(r) {
				kernels.Mask(b.ascii[place][:]).Set(int(r))
			}
		}
	}
	b.markOpens(uint32(program.Start), make([]bool, n))
	return b
}

func (b *backtracker) markOpens(place uint32, seen []bool) {
	for ; !seen[place]; place = b.program.Inst[place].Out {
		seen[place] = true
		switch in := &b.program.Inst[place]; {
		case in.Op == syntax.InstAlt || in.Op == syntax.InstAltMatch:
			b.markOpens(in.Arg, seen)
		case in.Op == syntax.InstMatch || in.Op >= syntax.InstRune:
			for i := range b.opens {
				b.opens[i] = b.opens[i] || in.Op == syntax.InstMatch || i >= utf8.RuneSelf || kernels.Mask(b.ascii[place][:]).Has(i)
			}
			return
		}
	}
}

// suits reports whether text is short enough.
func (b *backtracker) suits(s []byte) bool { return len(s) < maxTries/(b.choices+1) }

// find returns the offsets of the groups of the leftmost match from an offset on, or nil. They last until the next call.
func (b *backtracker) find(s []byte, from int) []int {
	b.tried = append(b.tried[:0], make(kernels.Mask, kernels.MaskWords(b.choices*(len(s)+1)))...)
	for i := range b.groups {
		b.groups[i] = -1
	}
	for from <= len(s) {
		for from < len(s) && !b.opens[s[from]] {
			from++
		}
		if end := b.matchAt(s, from); end >= 0 {
			b.groups[0], b.groups[1] = from, end
			return b.groups
		}
		_, size := utf8.DecodeRune(s[from:])
		from += max(size, 1)
	}
	return nil
}

// matchAt returns the end of the preferred match that starts at an offset, or -1.
func (b *backtracker) matchAt(s []byte, at int) int {
	b.stack = b.stack[:0]
	for place := uint32(b.program.Start); ; {
		in, passed := &b.program.Inst[place], true
		switch {
		case in.Op >= syntax.InstRune && at < len(s) && s[at] < utf8.RuneSelf:
			passed, at = b.ascii[place][s[at]>>6]>>(s[at]&63)&1 != 0, at+1
		case in.Op >= syntax.InstRune:
			r, size := utf8.DecodeRune(s[at:])
			passed, at = size > 0 && in.MatchRune(r), at+size
		case in.Op == syntax.InstAlt || in.Op == syntax.InstAltMatch:
			try := at*b.choices + b.choice[place]
			if passed = !b.tried.Has(try); passed {
				b.tried.Set(try)
				b.stack = append(b.stack, retry{place: int32(in.Arg), offset: int32(at)})
			}
		case in.Op == syntax.InstCapture:
			b.stack = append(b.stack, retry{group: int32(in.Arg), offset: int32(b.groups[in.Arg])})
			b.groups[in.Arg] = at
		case in.Op == syntax.InstEmptyWidth:
			passed = in.MatchEmptyWidth(byteOrEdge(s, at-1), byteOrEdge(s, at))
		case in.Op == syntax.InstMatch:
			return at
		default:
			passed = in.Op == syntax.InstNop
		}
		for place = in.Out; !passed; b.stack = b.stack[:len(b.stack)-1] {
			if len(b.stack) == 0 {
				return -1
			}
			if top := b.stack[len(b.stack)-1]; top.group > 0 {
				b.groups[top.group] = int(top.offset)
			} else {
				place, at, passed = uint32(top.place), int(top.offset), true
			}
		}
	}
}

// byteOrEdge returns enough of a code point to tell the ends of words and lines, which are all ASCII.
func byteOrEdge(s []byte, at int) rune {
	if at < 0 || at >= len(s) {
		return -1
	}
	return rune(s[at])
}
