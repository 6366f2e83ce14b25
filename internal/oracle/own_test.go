package oracle

import (
	"context"
	"math/big"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// This file has functions, aggregates and sources as users write them.

func through[T any](g *generator, e expr.Expr, opts ...expr.FuncOption) expr.Expr {
	if g.oneIn(2) {
		opts = append(opts, expr.NeverFails())
	}
	if g.oneIn(2) {
		return expr.Func1("f", func(v expr.Null[T]) expr.Null[T] { return v }, opts...)(e)
	}
	return expr.Func1("f", func(v T) T { return v }, opts...)(e)
}

// ownFunction passes a term through a Go type.
func (g *generator) ownFunction(_ []column, a term, _ int) term {
	e, t := a.Expr, a.typ
	switch id := t.ID(); {
	case a.literal:
		return a
	case id == arrow.BOOL:
		e = through[bool](g, e)
	case arrow.IsUnsignedInteger(id):
		e, t = through[uint64](g, e), primitive.Uint64
	case arrow.IsInteger(id):
		e, t = through[int64](g, e), primitive.Int64
	case arrow.IsFloating(id):
		e, t = through[float64](g, e), primitive.Float64
	case arrow.IsDecimal(id):
		t = decimalType(38, scaleOf(t))
		e = through[decimal128.Num](g, e, expr.Takes(t), expr.Returns(t))
	case id == arrow.TIMESTAMP:
		e = through[time.Time](g, e, expr.Returns(t))
	case isString(t):
		e, t = through[string](g, e), binaries.String
	case arrow.IsBinaryLike(id):
		e, t = through[[]byte](g, e), binaries.Binary
	}
	return apply(e, t, func(v []value) value { return v[0] }, a)
}

// ownAggregate counts the trues, in a state that is fixed or a list of all values.
func (g *generator) ownAggregate(columns []column) aggregate {
	count := func(total *int64, v bool) {
		if v {
			*total++
		}
	}
	join := func(all *[]bool, more []bool) { *all = append(*all, more...) }
	own := pick(g.Rand,
		expr.Agg1("f", count, func(total *int64, more int64) { *total += more }, func(total int64) (int64, error) { return total, nil }),
		expr.Agg1Slices("f", join, join, func(all []bool) (total int64, _ error) {
			for _, v := range all {
				count(&total, v)
			}
			return total, nil
		}),
	)
	arg := g.condition(columns, g.IntN(2))
	return aggregate{Agg: own(arg.Expr), column: column{typ: primitive.Int64}, args: []term{arg}, result: func(rows []row) value {
		return big.NewRat(int64(len(slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return r[0] != true }))), 1)
	}}
}

// inStore returns a table as a store, with a segment for each batch.
func (l *layout) inStore(t *table, schema *arrow.Schema, batches []arrow.RecordBatch, cuts []int, encoders []func([]value) arrow.Array) scan.Source {
	snapshot, summaries := scan.Snapshot{Remote: l.oneIn(4), ZeroCopy: l.oneIn(2)}, make([]scan.Summary, len(t.columns))
	for _, record := range batches {
		snapshot.Segments = append(snapshot.Segments, int(record.NumRows()))
	}
	for i, c := range t.columns {
		summaries[i] = l.summaryOf(c.typ, t.zones(i, cuts))
	}
	snapshot.Read = func(_ context.Context, c scan.Chunk) (arrow.Array, error) {
		return array.NewSlice(batches[c.Segment].Column(c.Field), int64(c.From), int64(c.To)), nil
	}
	snapshot.Summarize = func(_ context.Context, field int) (scan.Summary, error) {
		s := summaries[field]
		if s.Min != nil {
			s.Min.Retain()
			s.Max.Retain()
		}
		return s, nil
	}
	snapshot.Pick = func(_ context.Context, c scan.Chunk, rows []int) (arrow.Array, error) {
		values := make([]value, len(rows))
		for i, r := range rows {
			values[i] = t.rows[cuts[c.Segment]+r][c.Field]
		}
		encoding.Lock()
		defer encoding.Unlock()
		picked := encoders[c.Field](values)
		picked.Retain()
		return picked, nil
	}
	about := scan.AboutRows(pick[int64](l.Rand, scan.UnknownRows, 0, int64(len(t.rows)), 1<<20))
	return scan.Store(schema, func(context.Context) (scan.Snapshot, error) { return snapshot, nil }, scan.SortedBy(t.sortedBy...), about)
}

// encoding guards the layout while a query runs.
var encoding sync.Mutex

func (l *layout) summaryOf(t arrow.DataType, zones [][]value) (s scan.Summary) {
	for _, values := range zones {
		nulls := len(values) - len(slices.DeleteFunc(slices.Clone(values), isNull))
		s.Nulls = append(s.Nulls, pick(l.Rand, nulls, nulls, -1))
	}
	if s.NoNaN = !slices.ContainsFunc(slices.Concat(zones...), isNaN); !isFlat(t) {
		return s
	}
	bounds := l.boundsOf(t, zones, pick(l.Rand, 1000, 4))
	s.Min, s.Max = l.plain(t, bounds[0]), l.plain(t, bounds[1])
	s.MayHold = func(zone int, wanted arrow.Array) bool {
		for i := range wanted.Len() {
			if slices.ContainsFunc(zones[zone], func(v value) bool { return text(v, true) == text(valueAt(wanted, i), true) }) {
				return true
			}
		}
		return false
	}
	return s
}
