package prune

import (
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// A cutOff is a filter that wants the rows whose key comes before a bound.
type cutOff interface {
	// Bound returns one row, or nil while there is no bound, and whether rows that tie with it are wanted too.
	Bound() (key *batch.Vector, order collate.Direction, ties bool)
}

// filter returns the test of a runtime filter.
func (p *Pruner) filter(f Filter) test {
	var tests []test
	switch filter := f.Filter.(type) {
	case cutOff:
		tests = append(tests, before(f.Keys[0], filter))
	case *scanner.JoinFilter:
		for i, key := range f.Keys {
			t := all(between(key, filter.Range(i)), p.among(key, sync.OnceValue(func() *points { return p.keysOf(filter, i) })))
			if filter.NullsEqual() {
				t = either(isNull(key, true), t)
			}
			tests = append(tests, t)
		}
	}
	return all(append(tests, p.byValues(f.Keys, func(c *eval.Compiler) scanner.Marker { return f.NewMarker(nil, f.Loader(c)) }))...)
}

func before(key *eval.Expr, c cutOff) test {
	return func(v *view, open kernels.Mask) {
		bound, order, ties := c.Bound()
		if bound == nil {
			return
		}
		wanted := less
		if order.Descending {
			wanted = greater
		}
		if ties {
			wanted |= equal
		}
		s, worst := v.spanOf(key), v.fixed(bound, 0)
		keepIf(open, func(zone int) bool {
			if bound.IsNull(0) {
				return ties && s.null.Has(zone) || !order.NullsFirst && (s.ordinary.Has(zone) || s.nan.Has(zone))
			}
			return order.NullsFirst && s.null.Has(zone) || mayCompare(s, worst, zone, wanted)
		})
	}
}

// between returns the test of whether a value may be from the first of two ends to the second, if there are any.
func between(e *eval.Expr, ends *batch.Vector) test {
	if ends == nil {
		return isNull(e, false)
	}
	return func(v *view, open kernels.Mask) {
		s, lo, hi := v.spanOf(e), v.fixed(ends, 0), v.fixed(ends, 1)
		keepIf(open, func(zone int) bool {
			return mayCompare(s, lo, zone, greater|equal) && mayCompare(s, hi, zone, less|equal)
		})
	}
}

// A join's keys are sorted if they are few, or the source has many rows for each. More would leave no
// gaps as long as a page, and cost a good share of the scan. Keys without a range have no other way to prune.
const (
	fewKeys, mostKeys             = 1 << 10, 1 << 20
	rowsPerKey, rowsPerUnboundKey = 512, 32
	sortBytes                     = 64 // for each key
)

// keysOf returns the values of one of a join's keys, or nil if they are not worth their time or memory.
func (p *Pruner) keysOf(f *scanner.JoinFilter, i int) *points {
	rows, column := f.Keys(i)
	most := p.Rows / rowsPerKey
	if f.Range(i) == nil {
		most = p.Rows / rowsPerUnboundKey
	}
	n := int64(rows.Len())
	if n == 0 || n > min(max(most, fewKeys), mostKeys) || 8*sortBytes*n > p.Arena.Budget().Available() || p.Arena.Reserve(sortBytes*n) != nil {
		return nil
	}
	keys := batch.NewVector(nil)
	if rows.Load(keys, column, 0, rows.Len(), batch.Selection{}) != nil {
		return nil
	}
	return newPoints(keys)
}
