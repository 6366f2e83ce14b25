package prune

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// A view is one goroutine's look at some zones. Its vectors have a row for each zone, or are one
// batch of a dictionary. They are on the Go heap, since a refusal would add an error to the query.
type view struct {
	zones   scan.Zones
	n       int
	probing bool // the membership tests may be asked
	stats   map[int]*scan.Stats
	spans   map[eval.Identity]*span

	// These are kept from one call to the next.
	positions eval.Positions
	compiler  eval.Compiler
	markers   map[*values]scanner.Marker
	columns   batch.Vectors
	batch     *batch.Batch
}

func (p *Pruner) newView(zones scan.Zones) (v *view) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		v, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if v == nil {
		v = &view{
			stats: map[int]*scan.Stats{}, spans: map[eval.Identity]*span{}, markers: map[*values]scanner.Marker{},
			positions: p.Positions, compiler: eval.Compiler{Params: p.Params, Positions: p.Positions},
			columns: make(batch.Vectors, len(p.Positions)), batch: batch.New(nil, len(p.Positions)),
		}
	}
	clear(v.stats)
	clear(v.spans)
	v.zones, v.n = zones, len(zones.Rows)
	return v
}

func (v *view) statsOf(column int) *scan.Stats {
	if v.stats[column] == nil {
		stats := v.zones.Stats(column)
		v.stats[column] = &stats
	}
	return v.stats[column]
}

// mask returns a new mask of every zone, or of none.
func (v *view) mask(every bool) kernels.Mask {
	m := make(kernels.Mask, kernels.MaskWords(v.n))
	if every {
		m.Fill(v.n)
	}
	return m
}

// unless returns a new mask of the zones that known, which may be nil, lacks.
func (v *view) unless(known kernels.Mask) kernels.Mask {
	m := v.mask(true)
	for i := range min(len(m), len(known)) {
		m[i] &^= known[i]
	}
	return m
}

// evaluate returns a copy of an expression's values for n rows of the view's columns, or nil if that fails.
func (v *view) evaluate(e *eval.Expr, n int) *batch.Vector {
	v.batch.Reset(&v.columns, n)
	result, err := v.compiler.Compile(e).Eval(v.batch)
	copied := batch.NewVector(nil)
	if err != nil || copied.Clone(result) != nil {
		return nil
	}
	return copied
}

// keepIf clears the open zones of which maybe is false.
func keepIf(open kernels.Mask, maybe func(zone int) bool) {
	for zone := range open.Marked() {
		if !maybe(zone) {
			open.Unset(zone)
		}
	}
}
