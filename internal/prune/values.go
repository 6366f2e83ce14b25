package prune

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// values tests zones whose values are known, by running the scan's own test on those.
type values struct {
	columns   []*eval.Expr
	positions []int
	newMarker func(*eval.Compiler) scanner.Marker
}

// byValues returns the test of a marker, which reads only the columns of some expressions.
func (p *Pruner) byValues(reads []*eval.Expr, newMarker func(*eval.Compiler) scanner.Marker) test {
	if slices.ContainsFunc(reads, (*eval.Expr).Guarded) {
		return all()
	}
	t := &values{newMarker: newMarker}
	for stack, seen := slices.Clone(reads), map[eval.Identity]bool{}; len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if e.Constant() || seen[e.Identity()] {
			continue
		}
		seen[e.Identity()] = true
		if id, ok := e.Column(); ok {
			t.columns, t.positions = append(t.columns, e), append(t.positions, p.Positions[id])
		}
		_, args := e.Parts()
		stack = append(stack, args...)
	}
	return func(v *view, open kernels.Mask) {
		if !v.probing {
			t.single(v, open)
		} else if len(t.columns) == 1 && v.statsOf(t.positions[0]).Entries != nil {
			keepIf(open, func(zone int) bool { return t.anyEntry(v, zone) })
		}
	}
}

// mark returns the rows of the view's batch that pass, or nil if that is not known.
func (t *values) mark(v *view) kernels.Mask {
	if v.markers[t] == nil {
		v.markers[t] = t.newMarker(&v.compiler)
	}
	marks, err := v.markers[t].Mark(v.batch)
	if err != nil {
		return nil
	}
	return marks
}

// single tests the zones in which each column has one value, such as a partition's, or only NULL.
func (t *values) single(v *view, open kernels.Mask) {
	known := slices.Clone(open)
	for i, column := range t.columns {
		s := v.spanOf(column)
		keepIf(known, func(zone int) bool { // floats that are equal may yet differ in sign
			return !s.ordinary.Has(zone) || !s.null.Has(zone) && !s.lo.Kind.IsFloat() && atLeast(s.lo, zone, s.hi, zone)
		})
		v.columns[t.positions[i]] = s.lo
		if known.Count() == 0 {
			return
		}
	}
	v.batch.Reset(&v.columns, v.n)
	v.batch.Keep(known)
	marks, row := t.mark(v), 0
	for zone := range known.Marked() {
		if marks != nil && !marks.Has(row) {
			open.Unset(zone)
		}
		row++
	}
}

// anyEntry reports whether any entry of a zone's dictionary, or a NULL that it may have, passes.
func (t *values) anyEntry(v *view, zone int) bool {
	entries := v.statsOf(t.positions[0]).Entries(zone)
	if entries == nil {
		return true
	}
	nullable, some := v.spanOf(t.columns[0]).null.Has(zone), batch.NewVector(nil)
	passes := func() bool {
		v.columns[t.positions[0]] = some
		v.batch.Reset(&v.columns, some.Len)
		marks := t.mark(v)
		return marks == nil || marks.Count() > 0
	}
	for from := 0; from < entries.Len; from += batch.DefaultRows {
		some.Slice(entries, from, min(batch.DefaultRows, entries.Len-from))
		if passes() {
			return true
		}
	}
	some.MakeNulls(entries.Kind, 1)
	return nullable && passes()
}
