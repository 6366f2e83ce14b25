package eval

import (
	"bytes"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// A regex is one worker's form of a regular expression.
type regex struct {
	*regexp.Regexp
	required  []byte // text that every match contains
	automaton *automaton
	short     *backtracker // if groups are wanted
}

// maxProgram limits the instructions of a regular expression, in which a repetition is written out.
const maxProgram = 1 << 17

func compileRegex(pattern []byte) (*regex, error) {
	tree, err := syntax.Parse(string(pattern), syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("the pattern is no regular expression: %s", ast.Printable(err.Error()))
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil || len(program.Inst) > maxProgram {
		return nil, fmt.Errorf("the pattern comes to more than %d steps", maxProgram)
	}
	compiled, err := regexp.Compile(string(pattern))
	return &regex{Regexp: compiled, required: requiredText(tree), automaton: newAutomaton(program)}, err
}

// requiredText returns the longest literal that it can find in every match.
func requiredText(tree *syntax.Regexp) (longest []byte) {
	switch tree.Op {
	case syntax.OpLiteral:
		if tree.Flags&syntax.FoldCase == 0 && !slices.Contains(tree.Rune, utf8.RuneError) { // which matches any bad byte
			return []byte(string(tree.Rune))
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// keep keeps the rows in which the first argument has a match.
func (r *regex) keep(c *call, rows kernels.Mask) kernels.Mask {
	if len(r.required) > 1 {
		c.find(rows, r.required)
	}
	for row := range rows.Marked() {
		s := c.inputs[0].At(row)
		if found, known := r.automaton.matches(c.arena, s); known && !found || !known && !r.Match(s) {
			rows.Unset(row)
		}
	}
	return rows
}

// matching returns the rows that count and have a match, for a function that goes on to find where.
func (r *regex) matching(c *call) kernels.Mask {
	if r.short == nil {
		r.short = newBacktracker(r.automaton.program, r.NumSubexp())
	}
	return r.keep(c, c.countingRows())
}

// first returns the groups of the first match.
func (r *regex) first(s []byte) []int {
	if r.short.suits(s) {
		return r.short.find(s, 0)
	}
	return r.FindSubmatchIndex(s)
}

func bindRegexpMatches(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	return withPattern(&Expr{Type: boolType, op: op, args: args}, func(pattern []byte) (kernel, error) {
		r, err := compileRegex(pattern)
		return func(c *call) error {
			r.keep(c, c.counting(c.out.MakeBits(c.n)))
			return nil
		}, err
	})
}

func bindRegexpExtract(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText, aText, anInteger); err != nil {
		return nil, err
	}
	group, _ := args[2].value.integer.Int64()
	return withPattern(&Expr{Type: resultText(args[:1]), op: op, args: args}, func(pattern []byte) (kernel, error) {
		r, err := compileRegex(pattern)
		if err == nil && (group < 0 || group > int64(r.NumSubexp())) {
			err = fmt.Errorf("the pattern has no group %d", group)
		}
		return func(c *call) error {
			v, rows := c.inputs[0], r.matching(c)
			c.out.MakeRanges(c.n, v.Data)
			copy(c.out.Starts, v.Starts)
			copy(c.out.Ends, v.Starts)
			for row := range rows.Marked() {
				if match := r.first(v.At(row))[2*group:]; match[0] < 0 {
					rows.Unset(row)
				} else {
					c.out.Starts[row], c.out.Ends[row] = v.Starts[row]+uint32(match[0]), v.Starts[row]+uint32(match[1])
				}
			}
			c.out.Restrict(rows)
			return nil
		}, err
	})
}

func bindRegexpReplace(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	return withPattern(&Expr{Type: resultText(args), op: op, args: args}, func(pattern []byte) (kernel, error) {
		r, err := compileRegex(pattern)
		return func(c *call) (err error) {
			rows, args := r.matching(c), row{args: c.inputs}
			c.out.StartText(c.n)
			for args.at = 0; args.at < c.n && err == nil; args.at++ {
				if rows.Has(args.at) {
					err = r.replace(c, args.at, args.text(0), args.text(2))
				} else if c.counts(args.at) {
					err = c.out.AppendText(args.at, args.text(0))
				}
			}
			return err
		}, err
	})
}

// replace sets a row to s with each match replaced.
func (r *regex) replace(c *call, row int, s, template []byte) error {
	start, from, references := len(c.out.Data), 0, bytes.Count(template, []byte("$"))
	add := func(match []int) error {
		if err := c.out.Grow(match[0] - from + len(template) + references*(match[1]-match[0])); err != nil {
			return err
		}
		data := append(c.out.Data, s[from:match[0]]...)
		if from = match[1]; references == 0 {
			c.out.EndText(row, append(data, template...))
		} else {
			c.out.EndText(row, r.Expand(data, template, s, match))
		}
		return nil
	}
	err := r.each(c.arena, s, add)
	if err == nil {
		err = c.out.AppendText(row, s[from:])
	}
	c.out.Starts[row] = uint32(start)
	return err
}

// each visits the matches that do not overlap, without an empty one right after another.
func (r *regex) each(arena *batch.Arena, s []byte, visit func(match []int) error) (err error) {
	if !r.short.suits(s) {
		return r.eachInLong(arena, s, visit)
	}
	for from, last := 0, -1; from <= len(s) && err == nil; {
		match := r.short.find(s, from)
		if match == nil {
			break
		}
		if match[1] > last {
			err = visit(match)
		}
		if from, last = match[1], match[1]; match[0] == last {
			_, size := utf8.DecodeRune(s[from:])
			from += max(size, 1)
		}
	}
	return err
}

// eachInLong has the matches on the Go heap, so it counts many of them against the budget first.
func (r *regex) eachInLong(arena *batch.Arena, s []byte, visit func(match []int) error) error {
	const few = 1 << 10
	matches := r.FindAllSubmatchIndex(s, few)
	for limit := few; len(matches) == limit; {
		limit *= 8
		size := int64(limit) * int64(64+16*r.NumSubexp())
		if err := arena.Reserve(size); err != nil {
			return err
		}
		defer arena.Release(size)
		matches = r.FindAllSubmatchIndex(s, limit)
	}
	for _, match := range matches {
		if err := visit(match); err != nil {
			return err
		}
	}
	return nil
}
