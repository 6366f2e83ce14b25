package parquetfile

import (
	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

func allOf(zones int) kernels.Mask {
	keep := make(kernels.Mask, kernels.MaskWords(zones))
	keep.Fill(zones)
	return keep
}

// wantedGroups returns the row groups that the footer's statistics do not rule out.
func (r *reading) wantedGroups() (wanted []int) {
	groups := r.footer.Groups
	keep := allOf(len(groups))
	if r.Pruner != nil && len(groups) > 0 {
		rows := make([]int64, len(groups))
		for i := range rows {
			rows[i] = r.live(span{r.starts[i], r.starts[i+1]})
		}
		r.Pruner.Prune(scan.Zones{Level: scan.RowGroups, Rows: rows, Stats: func(column int) scan.Stats { return r.groupStats(column, groups) }}, keep)
	}
	for i := range groups {
		if keep.Has(i) {
			wanted = append(wanted, i)
		}
	}
	return wanted
}

func (r *reading) groupStats(column int, groups []meta.Group) scan.Stats {
	field := r.fields[column]
	return r.stats(field, scan.RowGroups, len(groups), func(i int) (meta.PageStatistics, int64) {
		return meta.PageStatistics{Statistics: groups[i].Chunks[field.Leaf.Index].Statistics}, groups[i].Rows
	})
}

// prunable yields the chunks of the flat columns that filters are on.
func (g *group) prunable(yield func(*chunk) bool) {
	if g.Pruner == nil {
		return
	}
	for _, column := range g.Pruner.Columns() {
		if field := g.fields[column]; !isNested(field) && !yield(g.chunkOf(field)) {
			return
		}
	}
}

// rejectsGroup asks about the split's row group again, now with its Bloom filters and dictionaries.
// That takes reads, and so is left to the workers.
func (c *cursor) rejectsGroup() (rejected bool, err error) {
	g := c.split.group
	if c.Pruner == nil {
		return false, nil
	}
	v := &g.verdict
	err = v.pass(c.wait, func() error {
		if !v.rejected && (!v.asked || c.Pruner.Tightens()) {
			keep, rows := allOf(1), c.live(span{0, g.Rows}.plus(g.start))-v.begun
			c.Pruner.Prune(scan.Zones{Level: scan.RowGroups, Rows: []int64{rows}, Stats: c.membershipStats}, keep)
			v.asked, v.rejected = true, !keep.Has(0)
		}
		rejected, v.begun = v.rejected, v.begun+c.live(c.split.plus(g.start))
		return nil
	})
	return rejected, err
}

// membershipStats adds to the row group's statistics its Bloom filter and dictionary, the first time that it is asked about.
func (c *cursor) membershipStats(column int) scan.Stats {
	g, field := c.split.group, c.fields[column]
	stats := c.groupStats(column, c.footer.Groups[g.index:][:1])
	if isNested(field) || g.verdict.asked {
		return stats
	}
	chunk := g.chunkOf(field)
	if chunk.Bloom.Offset > 0 {
		stats.MayHold = func(_ int, values *batch.Vector) bool { return chunk.mayHold(&c.worker, values) }
	}
	if chunk.OnlyDictionary {
		stats.Entries = func(int) *batch.Vector {
			// A test of nearly as many entries as there are rows could save little.
			dictionary, err := chunk.loadDictionary(&c.worker)
			if err != nil || int64(dictionary.Len) > max(g.Rows/16, batch.DefaultRows) {
				return nil
			}
			c.tested.Alias(dictionary)
			return c.tested
		}
	}
	return stats
}

// prunePages takes the rows of the pages that cannot match from the split's live ones.
func (c *cursor) prunePages() error {
	for chunk := range c.split.group.prunable {
		if !chunk.hasPageIndex() {
			continue
		}
		pages, first, err := chunk.indexed(&c.worker, c.split.span)
		if err != nil {
			return err
		}
		statistics, err := chunk.pageStatistics(&c.worker)
		if err != nil {
			return err
		}
		if len(statistics) == 0 {
			continue
		}
		keep, rows := allOf(len(pages)), make([]int64, len(pages))
		for i, p := range pages {
			if rows[i] = c.liveIn(p.span); rows[i] == 0 {
				keep.Unset(i)
			}
		}
		c.Pruner.Prune(scan.Zones{Level: scan.Pages, Rows: rows, Stats: func(column int) scan.Stats {
			if c.fields[column] != chunk.node {
				return c.repeatedGroupStats(column, len(pages))
			}
			return c.stats(chunk.node, scan.Pages, len(pages), func(i int) (meta.PageStatistics, int64) { return statistics[first+i], pages[i].rows() })
		}}, keep)
		for i := range keep.Unmarked(len(pages)) {
			dead := pages[i].within(c.split.span).plus(-c.split.first)
			c.markAll()
			bitutil.SetBitsTo(batch.View[byte](c.alive), dead.first, dead.rows(), false)
		}
	}
	return nil
}

// repeatedGroupStats gives each of some pages of another column what is known of their whole row group.
func (c *cursor) repeatedGroupStats(column, pages int) scan.Stats {
	g, field := c.split.group, c.fields[column]
	return c.stats(field, scan.RowGroups, pages, func(int) (meta.PageStatistics, int64) {
		return meta.PageStatistics{Statistics: g.chunkOf(field).Statistics}, g.Rows
	})
}

// liveIn returns how many of some rows are live ones of the split.
func (c *cursor) liveIn(rows span) int64 {
	if rows = rows.within(c.split.span).plus(-c.split.first); !c.masked {
		return rows.rows()
	}
	return int64(bitutil.CountSetBits(batch.View[byte](c.alive), int(rows.first), int(rows.rows())))
}
