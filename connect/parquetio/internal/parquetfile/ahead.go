package parquetfile

import (
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/internal/storage"
)

// A remote file is announced to the storage in up to two steps. If a filter may rule out pages of a row
// group, its indexes come first, and each split then announces its live pages. Otherwise all come at once.

// readAhead announces ranges that any of the group's splits may need.
func (g *group) readAhead(ranges []storage.Range) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.releases = append(g.releases, g.reader.ReadAhead(ranges))
}

// firstNeeds returns the ranges that decide which pages are wanted, which makes the group piecemeal.
// If there are none, it returns all the pages.
func (g *group) firstNeeds() (ranges []storage.Range) {
	for c := range g.prunable {
		if c.Bloom.Offset > 0 || c.hasPageIndex() {
			g.piecemeal, ranges = true, append(ranges, rangeOf(c.Bloom), rangeOf(c.ColumnIndex))
		}
	}
	for _, c := range g.chunks {
		if ranges = append(ranges, rangeOf(c.OffsetIndex)); !g.piecemeal {
			ranges = append(ranges, rangeOf(c.Pages))
		}
	}
	return ranges
}

func rangeOf(r meta.Range) storage.Range { return storage.Range{Offset: r.Offset, Length: r.Size} }

// readLiveAhead announces the pages that have live rows, and their dictionaries.
func (c *cursor) readLiveAhead() error {
	if c.liveIn(c.split.span) == 0 {
		return nil
	}
	var ranges, whole []storage.Range
	for _, chunk := range c.split.group.chunks {
		if chunk.OffsetIndex.Size <= 0 {
			whole = append(whole, rangeOf(chunk.Pages))
			continue
		}
		pages, _, err := chunk.indexed(&c.worker, c.split.span)
		if err != nil {
			return err
		}
		whole = append(whole, storage.Range{Offset: chunk.Pages.Offset, Length: chunk.locations[0].Offset - chunk.Pages.Offset})
		for _, p := range pages {
			if c.liveIn(p.span) > 0 {
				ranges = append(ranges, rangeOf(p.Range))
			}
		}
	}
	c.split.group.readAhead(whole)
	c.release = c.reader.ReadAhead(ranges)
	return nil
}
