// Package page decodes Parquet's pages.
//
// Decoding a [Page] checks it and indexes it, and does no more to its values than it takes to make
// any of them reachable at once:
//
//	plain, of fixed width   stay where they were decompressed
//	plain byte arrays       likewise, and get a start and an end each
//	dictionary codes        stay packed, and their runs are listed
//	the other encodings     are turned into plain values
//
// A page does not change after that, so any number of workers can load rows from it, in any order.
package page

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/codec"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
)

// MaxEntries limits the entries of one page, of which a few bytes could otherwise describe billions.
const MaxEntries = 1 << 27

// A Page is a data page or a dictionary. Its entries are values, NULLs and empty lists.
type Page struct {
	Entries int
	Coded   bool // its values are codes into the chunk's dictionary
	Levels

	arena *batch.Arena
	leaf  *schema.Leaf

	count int          // of the entries that are values
	valid kernels.Mask // marks those, unless they are all or none
	ranks []int32      // how many come before each word of valid

	stored, plain, derived []byte
	values                 batch.Vector // has no starts and ends if all have one width
	codes                  runs
}

// Decode returns the page that a header describes. It takes over stored, a buffer of the arena
// that holds the header and the page. With nested, it keeps the page's [Levels].
func Decode(arena *batch.Arena, leaf *schema.Leaf, compression format.CompressionCodec, h *meta.PageHeader, stored []byte, nested bool) (*Page, error) {
	p := &Page{Entries: h.Entries, count: h.Entries, arena: arena, leaf: leaf, stored: stored}
	if err := p.decode(compression, h, nested); err != nil {
		p.Free()
		return nil, err
	}
	return p, nil
}

func (p *Page) decode(compression format.CompressionCodec, h *meta.PageHeader, nested bool) (err error) {
	body := p.stored[h.HeaderSize:]
	switch {
	case h.StoredSize > len(body):
		return meta.Corrupt("a page of %d bytes has room for %d", h.StoredSize, len(body))
	case h.Entries > MaxEntries:
		return fmt.Errorf("%w: a page has %d values, and the limit is %d", errors.ErrUnsupported, h.Entries, MaxEntries)
	case h.HasChecksum && crc32.ChecksumIEEE(body[:h.StoredSize]) != h.Checksum:
		return meta.Corrupt("a page does not match its checksum")
	}
	body, size := body[:h.StoredSize], h.PlainSize
	if h.Type == format.DataPageV2 {
		levels := int64(h.RepetitionSize) + int64(h.DefinitionSize)
		if levels > int64(min(len(body), size)) {
			return meta.Corrupt("a page's levels are larger than the page")
		}
		if err := p.decodeLevels(body[:h.RepetitionSize], body[h.RepetitionSize:levels], nested); err != nil {
			return err
		}
		body, size = body[levels:], size-int(levels)
	}
	if compression != format.Uncompressed && !h.Uncompressed && len(body) > 0 {
		if p.plain, err = codec.Decompress(p.arena, compression, body, size); err != nil {
			return err
		}
		body = p.plain
		batch.Free(p.arena, &p.stored)
	}
	encoding := h.Encoding
	switch {
	case h.Type == format.DataPage:
		if body, err = p.decodeLeadingLevels(h, body, nested); err != nil {
			return err
		}
	case h.Type == format.DictionaryPage && encoding == meta.PlainDictionary:
		encoding = format.Plain
	case h.Type == format.DictionaryPage && encoding != format.Plain:
		return meta.Corrupt("a dictionary has the encoding %v", encoding)
	}
	return p.decodeValues(encoding, body)
}

// OnlyNulls reports whether none of the page's entries is a value.
func (p *Page) OnlyNulls() bool { return p.count == 0 }

// Free gives the page's memory back. Vectors that were loaded from it are no longer valid.
func (p *Page) Free() {
	for _, buffer := range []*[]byte{&p.stored, &p.plain, &p.derived, &p.Repetition, &p.Definition} {
		batch.Free(p.arena, buffer)
	}
	batch.Free(p.arena, (*[]uint64)(&p.valid))
	batch.Free(p.arena, &p.ranks)
	batch.Free(p.arena, &p.RowStarts)
	batch.Free(p.arena, &p.codes.list)
	batch.Free(p.arena, &p.values.Starts)
}
