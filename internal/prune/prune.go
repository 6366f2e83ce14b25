// Package prune decides, from statistics, which zones of a source cannot hold a row that a scan wants.
//
// Each condition and runtime filter becomes a test, which clears the zones in which it cannot be true.
// Negation is pushed down to the leaves, and a leaf has up to three ways to rule a zone out:
//
//	bounds    its operands are monotone in a column, and their least and greatest values exclude it
//	values    the zone has one value in each column that it reads, or lists its values, and it is false of them
//	members   it wants a few values, and the zone's Bloom filter has none of them
//
// Whatever is unknown, or fails to evaluate, leaves a zone in.
package prune

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// A Pruner is the [scan.Pruner] of one scan. It does no work until it is asked.
type Pruner struct {
	Conditions []*eval.Expr
	Filters    []Filter
	Positions  eval.Positions
	Params     eval.Params
	Arena      *batch.Arena
	Rows       int64         // of the source, which bound the work that pruning is worth
	Spared     *atomic.Int64 // counts the rows that are ruled out, as they are

	once    sync.Once
	tests   []test // of the conditions, and then of the filters
	skipped []skipped

	mu   sync.Mutex
	idle []*view
}

// A Filter is a runtime filter, and its keys in terms of the scan's columns.
type Filter struct {
	scanner.Filter
	Keys []*eval.Expr
	// Loader returns a way to compute the keys.
	Loader func(*eval.Compiler) scanner.KeyLoader
}

// A test clears, among the open zones, those in which something cannot be true.
type test func(v *view, open kernels.Mask)

type skipped struct {
	zones [scan.Pages + 1]atomic.Int64
	rows  atomic.Int64
}

// Columns implements [scan.Pruner].
func (p *Pruner) Columns() []int {
	exprs := slices.Clone(p.Conditions)
	for _, f := range p.Filters {
		exprs = append(exprs, f.Keys...)
	}
	return p.columnsOf(exprs...)
}

func (p *Pruner) columnsOf(exprs ...*eval.Expr) (columns []int) {
	for _, e := range exprs {
		e.Columns(func(id int) { columns = append(columns, p.Positions[id]) })
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Tightens implements [scan.Pruner].
func (p *Pruner) Tightens() bool {
	return slices.ContainsFunc(p.Filters, func(f Filter) bool {
		_, is := f.Filter.(cutOff)
		return is
	})
}

func (p *Pruner) compile() {
	for _, e := range p.Conditions {
		p.tests = append(p.tests, p.condition(e, true))
	}
	for _, f := range p.Filters {
		p.tests = append(p.tests, p.filter(f))
	}
	p.skipped = make([]skipped, len(p.tests))
}

// Prune implements [scan.Pruner].
func (p *Pruner) Prune(zones scan.Zones, keep kernels.Mask) {
	if len(zones.Rows) == 0 || zones.Stats == nil {
		return
	}
	p.once.Do(p.compile)
	v := p.newView(zones)
	keep = keep[:kernels.MaskWords(v.n)]
	keep.Trim(v.n)
	before := v.mask(false)
	for _, v.probing = range []bool{false, true} {
		for i := 0; i < len(p.tests) && keep.Count() > 0; i++ {
			copy(before, keep)
			p.tests[i](v, keep)
			before.AndNot(keep)
			for zone := range before.Marked() {
				p.skipped[i].zones[min(zones.Level, scan.Pages)].Add(1)
				p.skipped[i].rows.Add(zones.Rows[zone])
				p.Spared.Add(zones.Rows[zone])
			}
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, v)
}

// Skipped returns how many zones of each level a condition or, after those, a filter has
// ruled out, and their rows. No call of Prune may be running.
func (p *Pruner) Skipped(test int) (zones [scan.Pages + 1]int64, rows int64) {
	if p.skipped == nil {
		return zones, 0
	}
	for level := range zones {
		zones[level] = p.skipped[test].zones[level].Load()
	}
	return zones, p.skipped[test].rows.Load()
}

func all(tests ...test) test {
	return func(v *view, open kernels.Mask) {
		for i := 0; i < len(tests) && open.Count() > 0; i++ {
			tests[i](v, open)
		}
	}
}

func either(tests ...test) test {
	return func(v *view, open kernels.Mask) {
		doubted, passed := slices.Clone(open), v.mask(false)
		for i := 0; i < len(tests) && doubted.Count() > 0; i++ {
			copy(passed, doubted)
			tests[i](v, passed)
			doubted.AndNot(passed)
		}
		open.AndNot(doubted)
	}
}
