package parquetfile

import (
	"fmt"
	"maps"

	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
)

// A chunk is what the workers share of one leaf in a row group.
type chunk struct {
	*meta.Chunk
	group  *group
	node   *schema.Node
	nested bool

	gate // guards what follows, but for pages, which the group's mu does
	directory
	statistics []meta.PageStatistics

	dictionaryPage *page.Page
	dictionary     *batch.Vector // its values, which may point into it

	pages map[int64]*sharedPage // by offset
}

// A sharedPage is a data page that some worker has asked for.
type sharedPage struct {
	location
	gate
	*page.Page
}

// anyPage is an offset that every page starts after.
const anyPage = -1

// page returns the first page that has a part of a row, among those that start after an offset.
func (c *chunk) page(w *worker, row, after int64) (*sharedPage, error) {
	var l location
	err := c.pass(w.wait, func() (err error) {
		l, err = c.locate(w, row, after)
		return err
	})
	if err != nil {
		return nil, err
	}
	p := c.share(l, nil)
	return p, p.pass(w.wait, func() (err error) {
		if p.Page == nil {
			p.Page, err = c.readRows(w, l)
		}
		return err
	})
}

// share returns the one sharedPage of a location. If that is new, it starts out with decoded.
func (c *chunk) share(l location, decoded *page.Page) *sharedPage {
	c.group.mu.Lock()
	defer c.group.mu.Unlock()
	if c.pages[l.Offset] == nil {
		c.pages[l.Offset] = &sharedPage{location: l, Page: decoded}
	}
	return c.pages[l.Offset]
}

// readRows reads a data page, and checks that it has the rows that it should.
func (c *chunk) readRows(w *worker, l location) (*page.Page, error) {
	p, err := c.read(w, l.Range, (*meta.PageHeader).IsData)
	if err != nil {
		return nil, err
	}
	if rows, continues := p.Rows(); int64(rows) != l.rows() || continues != l.continues {
		p.Free()
		return nil, meta.Corrupt("the page at byte %d does not hold the %d rows from row %d on", l.Offset, l.rows(), l.first)
	}
	return p, nil
}

// read reads and decodes a page, which must be of the expected type.
func (c *chunk) read(w *worker, at meta.Range, expected func(*meta.PageHeader) bool) (p *page.Page, err error) {
	arena := c.group.Arena
	var stored []byte
	var header meta.PageHeader
	if err = c.group.fetch(w, arena, &stored, at); err == nil {
		header, err = w.decoder.PageHeader(stored)
	}
	if err == nil && !expected(&header) {
		err = meta.Corrupt("it is a %v", header.Type)
	}
	if err != nil {
		batch.Free(arena, &stored)
	} else if p, err = page.Decode(arena, c.node.Leaf, c.Codec, &header, stored, c.nested); err == nil {
		return p, nil
	}
	return nil, fmt.Errorf("the page at byte %d: %w", at.Offset, err)
}

// header returns the header of the page at an offset, and the range of both.
func (c *chunk) header(w *worker, offset int64) (h meta.PageHeader, at meta.Range, err error) {
	err = c.group.fetchHeader(w, offset, c.Pages.Offset+c.Pages.Size+c.group.faults.overrun, func(data []byte) (err error) {
		h, err = w.decoder.PageHeader(data)
		return err
	})
	if err != nil {
		err = fmt.Errorf("the page at byte %d: %w", offset, err)
	}
	return h, meta.Range{Offset: offset, Size: int64(h.HeaderSize) + int64(h.StoredSize)}, err
}

func isDictionary(h *meta.PageHeader) bool { return h.Type == format.DictionaryPage }

// loadDictionary returns the dictionary, as values of the column's type. Workers must not use it
// but through an alias.
func (c *chunk) loadDictionary(w *worker) (*batch.Vector, error) {
	err := c.pass(w.wait, func() error {
		if c.dictionary != nil {
			return nil
		}
		h, at, err := c.header(w, c.Pages.Offset)
		if err == nil && (!isDictionary(&h) || h.Entries == 0) {
			err = meta.Corrupt("a page has codes, and its column chunk has no dictionary")
		}
		if err == nil && c.dictionaryPage == nil {
			c.dictionaryPage, err = c.read(w, at, isDictionary)
		}
		if err != nil {
			return err
		}
		dictionary, stored := batch.NewVector(c.group.Arena), batch.NewVector(w.arena)
		defer stored.Free()
		err = converterOf(c.node).load(dictionary, stored, func(dst *batch.Vector) {
			w.loader.Load(dst, c.dictionaryPage, 0, c.dictionaryPage.Entries, batch.Selection{})
		})
		if err != nil {
			dictionary.Free()
			return err
		}
		c.dictionary = dictionary
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.dictionary, nil
}

func (c *chunk) freePages(keep func(span) bool) {
	maps.DeleteFunc(c.pages, func(_ int64, p *sharedPage) bool {
		kept := keep(p.span)
		if !kept && p.Page != nil {
			p.Free()
		}
		return !kept
	})
}

func (c *chunk) free() {
	c.freePages(func(span) bool { return false })
	if c.dictionaryPage != nil {
		c.dictionaryPage.Free()
	}
	if c.dictionary != nil {
		c.dictionary.Free()
	}
	batch.Free(c.group.Arena, &c.locations)
	c.group.Arena.Release(c.reserved)
	c.reserved = 0
}
