package oracle

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

// TestPruning gives short plans to sources with statistics alone, so that most cases prune.
func TestPruning(t *testing.T) {
	pruned := map[string]int{}
	if testing.Short() {
		*seeds = min(*seeds, 150)
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 9))}
		table := g.table()
		table.rows = table.rows[:min(len(table.rows), 150)]
		want := table.relation()
		plan := want.plan
		want.plan = func(l *layout) volley.Plan {
			l.zoned = true
			return plan(l)
		}
		sortAndLimit := func(r relation) relation { return g.limit(g.sort(r)) }
		want = pick(g.Rand, g.filter, g.filter, g.filter, g.join, sortAndLimit)(want)
		trial := trial{generator: g, want: want, random: g.Rand}
		if err := trial.run(); err != nil {
			t.Fatalf("seed %d (%s): %v\n%s", seed, trial.settings, err, trial.profile)
		}
		for _, by := range []string{"[pruned", "[table, pruned", "[cut-off, pruned", " pages, "} {
			pruned[by] += strings.Count(trial.profile.String(), by)
		}
	}
	for by, times := range pruned {
		if t.Log(by, times); times < int(*seeds/100) {
			t.Errorf("only %d profiles had %q", times, by)
		}
	}
}

// A zonedSource has statistics of each batch, which are true but not always whole or tight.
type zonedSource struct {
	scan.Source
	batches []arrow.RecordBatch
	rows    []int64
	stats   []scan.Stats
}

func (l *layout) withZones(t *table, source scan.Source, batches []arrow.RecordBatch, cuts []int) scan.Source {
	s := &zonedSource{Source: source, batches: batches}
	for _, record := range batches {
		s.rows = append(s.rows, record.NumRows())
	}
	for i, c := range t.columns {
		s.stats = append(s.stats, l.statsOf(c.typ, t.zones(i, cuts)))
	}
	return s
}

// zones returns the values of a column, cut at some rows.
func (t *table) zones(column int, cuts []int) [][]value {
	zones := make([][]value, len(cuts)-1)
	for zone := range zones {
		for _, r := range t.rows[cuts[zone]:cuts[zone+1]] {
			zones[zone] = append(zones[zone], r[column])
		}
	}
	return zones
}

// boundsOf returns the least and the greatest value of each zone, of which about one in lacking is loose, and one unknown.
func (l *layout) boundsOf(t arrow.DataType, zones [][]value, lacking int) (bounds [2][]value) {
	for _, values := range zones {
		values = slices.DeleteFunc(slices.Clone(values), func(v value) bool { return isNull(v) || isNaN(v) })
		if len(values) == 0 || l.oneIn(lacking) {
			values = append(values, l.edge(t)) // loosens a bound, or makes it NaN
		}
		slices.SortFunc(values, func(a, b value) int { return compare(a, t, b, t) })
		for i, bound := range []value{values[0], values[len(values)-1]} {
			if l.oneIn(lacking) {
				bound = nil
			}
			bounds[i] = append(bounds[i], bound)
		}
	}
	return bounds
}

func isNull(v value) bool { return v == nil }

func isNaN(v value) bool {
	f, ok := v.(float64)
	return ok && math.IsNaN(f)
}

func (l *layout) vector(t arrow.DataType, values []value) *batch.Vector {
	v := batch.NewVector(nil)
	importer, err := batch.NewImporter(nil, t)
	if err == nil {
		arrays := []batch.Array{{Data: l.plain(t, append(slices.Clone(values), nil)).Data(), Rows: len(values) + 1}}
		batch.Resolve(arrays)
		err = importer.Load(v, &arrays[0], 0, len(values)+1, batch.Selection{})
	}
	if err != nil {
		panic(err)
	}
	some := batch.NewVector(nil)
	some.Slice(v, 0, len(values))
	return some
}

func (l *layout) statsOf(t arrow.DataType, zones [][]value) (stats scan.Stats) {
	lacking := pick(l.Rand, 1000, 1000, 4, 1)
	known := func(is func([]value) bool) kernels.Mask {
		m := make(kernels.Mask, kernels.MaskWords(len(zones)))
		for zone, values := range zones {
			if is(values) && !l.oneIn(lacking) {
				m.Set(zone)
			}
		}
		return m
	}
	stats.NoNulls = known(func(values []value) bool { return !slices.ContainsFunc(values, isNull) })
	stats.NoNaN = known(func(values []value) bool { return !slices.ContainsFunc(values, isNaN) })
	stats.AllNull = known(func(values []value) bool { return !slices.ContainsFunc(values, func(v value) bool { return v != nil }) })
	if !isFlat(t) {
		return stats
	}
	bounds, entries := l.boundsOf(t, zones, lacking), make([]*batch.Vector, len(zones))
	for zone, values := range zones {
		entries[zone] = l.vector(t, slices.DeleteFunc(slices.Clone(values), isNull))
	}
	stats.Min, stats.Max = l.vector(t, bounds[0]), l.vector(t, bounds[1])
	if l.oneIn(3) {
		stats.Entries = func(zone int) *batch.Vector { return entries[zone] }
	}
	if l.oneIn(2) && t.ID() != arrow.BOOL {
		stats.MayHold = func(zone int, values *batch.Vector) bool { return shareBytes(entries[zone], values) }
	}
	return stats
}

// shareBytes is a Bloom filter without false positives: it goes by the bytes of values, so 0.0 is not -0.0.
func shareBytes(a, b *batch.Vector) bool {
	bytesAt := func(v *batch.Vector, row int) string {
		switch {
		case v.Kind == batch.Bytes:
			return string(v.At(row))
		case v.Kind == batch.Int64 && b.Kind == batch.Int128:
			return string(batch.View[byte]([]kernels.Int128{kernels.Wide(v.WordAt(row))}))
		}
		return string(v.Data[row*v.Kind.Width():][:v.Kind.Width()])
	}
	for i := range a.Len {
		for j := range b.Len {
			if bytesAt(a, i) == bytesAt(b, j) {
				return true
			}
		}
	}
	return false
}

func (s *zonedSource) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	z := &zonedSplits{zonedSource: s, ctx: ctx, request: r, left: make(kernels.Mask, kernels.MaskWords(len(s.rows)))}
	z.left.Fill(len(s.rows))
	z.prune()
	return z, nil
}

type zonedSplits struct {
	*zonedSource
	ctx     context.Context
	request scan.Request
	left    kernels.Mask
	passed  int
}

func (z *zonedSplits) prune() {
	if p := z.request.Pruner; p != nil {
		p.Prune(scan.Zones{Level: scan.RowGroups, Rows: z.rows, Stats: func(column int) scan.Stats { return z.stats[z.request.Columns[column]] }}, z.left)
	}
}

func (z *zonedSplits) NewCursor(scan.Wait) (scan.Cursor, error) { return &zonedCursor{splits: z}, nil }
func (*zonedSplits) Close()                                     {}

// A zonedCursor takes each zone as one split.
type zonedCursor struct {
	scan.Cursor
	splits *zonedSplits
}

func (c *zonedCursor) Claim(ctx context.Context) (bool, error) {
	z := c.splits
	if c.Close(); z.request.Pruner != nil && z.request.Pruner.Tightens() {
		z.prune()
	}
	for z.passed < len(z.rows) {
		zone := z.passed
		if z.passed++; z.request.Direction != scan.Forward {
			zone = len(z.rows) - z.passed
		}
		if !z.left.Has(zone) || z.rows[zone] == 0 {
			continue
		}
		z.left.Unset(zone)
		whole := z.request
		whole.SplitRows = math.MaxInt32
		splits, err := scan.Batches(z.Info().Schema, z.batches[zone:zone+1]).Open(z.ctx, whole)
		if err == nil {
			c.Cursor, err = splits.NewCursor(nil)
		}
		if err != nil {
			return false, err
		}
		return c.Cursor.Claim(ctx)
	}
	return false, nil
}

func (c *zonedCursor) Close() {
	if c.Cursor != nil {
		c.Cursor.Close()
		c.Cursor = nil
	}
}
