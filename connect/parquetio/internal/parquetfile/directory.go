package parquetfile

import (
	"errors"
	"sort"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
)

// A directory says which rows a chunk's data pages have. It is the file's offset index or, without
// one, is made by walking from header to header as far as rows are asked for.
type directory struct {
	locations []location
	complete  bool
	walked    struct{ bytes, entries int64 }
	reserved  int64 // for the decoded indexes
}

// A location is a page's bytes and rows. A repeated column's row may lie in several pages.
type location struct {
	meta.Range
	span
	continues bool // its first row began in the page before
}

// locate is like [chunk.page], inside the gate.
func (c *chunk) locate(w *worker, row, after int64) (location, error) {
	if err := c.readOffsetIndex(w); err != nil {
		return location{}, err
	}
	for {
		i := sort.Search(len(c.locations), func(i int) bool { return c.locations[i].end > row && c.locations[i].Offset > after })
		switch {
		case i < len(c.locations):
			return c.locations[i], nil
		case c.complete:
			return location{}, meta.Corrupt("no page has row %d", row)
		}
		if err := c.walk(w, row); err != nil {
			return location{}, err
		}
	}
}

// goesOn reports whether the last row of a page has a part in the next one.
func (c *chunk) goesOn(w *worker, l location) (goesOn bool, err error) {
	err = c.pass(w.wait, func() error {
		for !c.complete && c.locations[len(c.locations)-1].Offset == l.Offset {
			if err := c.walk(w, l.end-1); err != nil {
				return err
			}
		}
		i := sort.Search(len(c.locations), func(i int) bool { return c.locations[i].Offset > l.Offset })
		goesOn = i < len(c.locations) && c.locations[i].continues
		return nil
	})
	return goesOn, err
}

// walk passes one more page. It keeps that page if it had to decode it, and it reaches the wanted row.
func (c *chunk) walk(w *worker, wanted int64) error {
	h, at, err := c.header(w, c.Pages.Offset+c.walked.bytes)
	if err != nil {
		return err
	}
	if !h.IsData() || h.Entries == 0 {
		c.walked.bytes += at.Size
		return nil
	}
	l, rows := location{Range: at}, h.Entries
	var decoded *page.Page
	if c.node.Leaf.MaxRepetition > 0 { // only the levels tell; a header of version 2 should, but some writers' do not
		if decoded, err = c.read(w, at, (*meta.PageHeader).IsData); err != nil {
			return err
		}
		rows, l.continues = decoded.Rows()
	}
	if n := len(c.locations); n > 0 {
		l.first = c.locations[n-1].end
	}
	if l.continues {
		l.first--
	}
	l.end = l.first + int64(rows)

	entries := c.walked.entries + int64(h.Entries)
	complete := entries >= c.Entries
	if l.first < 0 || rows == 0 || l.end > c.group.Rows || complete && l.end < c.group.Rows {
		err = meta.Corrupt("the page at byte %d ends with row %d of a row group that has %d", at.Offset, l.end, c.group.Rows)
	} else if err = batch.Resize(c.group.Arena, &c.locations, len(c.locations)+1); err == nil {
		c.locations[len(c.locations)-1] = l
		c.walked.bytes, c.walked.entries, c.complete = c.walked.bytes+at.Size, entries, complete
	}
	switch {
	case decoded == nil:
	case err == nil && l.end > wanted:
		c.share(l, decoded)
	default:
		decoded.Free()
	}
	return err
}

// readIndex returns a copy of an index, and reserves so many times its size for what it decodes to.
func (c *chunk) readIndex(w *worker, at meta.Range, growth int64) ([]byte, error) {
	if at.Size > maxMetadata {
		return nil, meta.Corrupt("a page index claims %d bytes", at.Size)
	}
	if err := c.group.fetch(w, w.arena, &w.buffer, at); err != nil {
		return nil, err
	}
	if err := c.group.Arena.Reserve(growth * at.Size); err != nil {
		return nil, err
	}
	c.reserved += growth * at.Size
	return append([]byte(nil), w.buffer...), nil
}

// readOffsetIndex completes the directory, if the chunk has an index.
func (c *chunk) readOffsetIndex(w *worker) error {
	if c.complete || c.OffsetIndex.Size <= 0 {
		return nil
	}
	data, err := c.readIndex(w, c.OffsetIndex, 4)
	if err != nil {
		return err
	}
	pages, err := w.decoder.OffsetIndex(data)
	if err == nil {
		err = batch.Resize(c.group.Arena, &c.locations, len(pages))
	}
	if err != nil {
		return err
	}
	row, offset := c.group.Rows, c.group.bytes.Size
	for i := len(pages) - 1; i >= 0 && row >= 0; i-- {
		p := pages[i]
		if p.FirstRow > row || p.Offset < c.Pages.Offset || p.Size == 0 || p.Size > offset-p.Offset {
			return meta.Corrupt("the offset index has page %d out of order", i)
		}
		c.locations[i], row, offset = location{Range: p.Range, span: span{p.FirstRow, row}}, p.FirstRow, p.Offset
	}
	if c.complete = row == 0; !c.complete {
		return meta.Corrupt("the offset index starts with row %d", row)
	}
	return nil
}

func (c *chunk) hasPageIndex() bool { return c.OffsetIndex.Size > 0 && c.ColumnIndex.Size > 0 }

// indexed returns the locations of the pages that have some rows, and the number of the first.
// The chunk must have an offset index.
func (c *chunk) indexed(w *worker, rows span) (pages []location, first int, err error) {
	if err := c.pass(w.wait, func() error { return c.readOffsetIndex(w) }); err != nil {
		return nil, 0, err
	}
	first = sort.Search(len(c.locations), func(i int) bool { return c.locations[i].end > rows.first })
	end := sort.Search(len(c.locations), func(i int) bool { return c.locations[i].first >= rows.end })
	return c.locations[first:end], first, nil
}

// pageStatistics returns the column index, once the offset index has been read. It is empty if it is
// damaged: a query that did not prune would not have minded.
func (c *chunk) pageStatistics(w *worker) ([]meta.PageStatistics, error) {
	err := c.pass(w.wait, func() error {
		if c.statistics != nil {
			return nil
		}
		var pages []meta.PageStatistics
		data, err := c.readIndex(w, c.ColumnIndex, 8)
		if err == nil {
			pages, err = w.decoder.ColumnIndex(data, len(c.locations))
		}
		if errors.Is(err, batch.ErrCorrupt) {
			pages, err = []meta.PageStatistics{}, nil
		}
		c.statistics = pages
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.statistics, nil
}
