package meta

import "github.com/parquet-go/parquet-go/format"

// A PageHeader comes before each page.
type PageHeader struct {
	Type                  format.PageType
	HeaderSize            int
	StoredSize, PlainSize int // of what follows the header
	HasChecksum           bool
	Checksum              uint32

	Entries  int // values, NULLs and empty lists
	Encoding format.Encoding

	// For version 1.
	DefinitionEncoding, RepetitionEncoding format.Encoding

	// For version 2, in which the levels are never compressed.
	DefinitionSize, RepetitionSize int
	Uncompressed                   bool
}

// IsData reports whether the page holds rows.
func (h *PageHeader) IsData() bool { return h.Type == format.DataPage || h.Type == format.DataPageV2 }

// PageHeader decodes the header that data starts with.
func (d *Decoder) PageHeader(data []byte) (h PageHeader, err error) {
	described := format.IndexPage
	d.start(data)
	for id := range d.fields(1, 2, 3) {
		switch id {
		case 1:
			h.Type = format.PageType(d.int())
		case 2:
			h.PlainSize = d.size()
		case 3:
			h.StoredSize = d.size()
		case 4:
			h.Checksum, h.HasChecksum = uint32(d.int()), true
		case 5:
			described = format.DataPage
			d.firstVersion(&h)
		case 7:
			described = format.DictionaryPage
			d.firstVersion(&h)
		case 8:
			described = format.DataPageV2
			d.secondVersion(&h)
		}
	}
	h.HeaderSize = d.in.BytesRead()
	if err = d.finish("a page header"); err == nil && h.Type != described && (h.IsData() || h.Type == format.DictionaryPage) {
		err = Corrupt("the header of a %v does not describe one", h.Type)
	}
	return h, err
}

// firstVersion also reads the header of a dictionary, which starts alike.
func (d *Decoder) firstVersion(h *PageHeader) {
	for id := range d.fields(1, 2) {
		switch id {
		case 1:
			h.Entries = d.size()
		case 2:
			h.Encoding = format.Encoding(d.int())
		case 3:
			h.DefinitionEncoding = format.Encoding(d.int())
		case 4:
			h.RepetitionEncoding = format.Encoding(d.int())
		}
	}
}

func (d *Decoder) secondVersion(h *PageHeader) {
	for id := range d.fields(1, 4, 5, 6) {
		switch id {
		case 1:
			h.Entries = d.size()
		case 4:
			h.Encoding = format.Encoding(d.int())
		case 5:
			h.DefinitionSize = d.size()
		case 6:
			h.RepetitionSize = d.size()
		case 7:
			h.Uncompressed = !d.bool()
		}
	}
}

// A Location is an entry of an offset index.
type Location struct {
	Range    // of the page, with its header
	FirstRow int64
}

// OffsetIndex decodes where a chunk's data pages are.
func (d *Decoder) OffsetIndex(data []byte) (pages []Location, err error) {
	d.start(data)
	for id := range d.fields(1) {
		if id != 1 {
			continue
		}
		for range d.elements {
			var l Location
			for id := range d.fields(1, 2, 3) {
				switch id {
				case 1:
					l.Offset = d.int()
				case 2:
					l.Size = int64(d.size())
				case 3:
					l.FirstRow = d.int()
				}
			}
			pages = append(pages, l)
		}
	}
	return pages, d.finish("an offset index")
}

// PageStatistics are an entry of a column index.
type PageStatistics struct {
	Statistics
	OnlyNulls bool
}

// ColumnIndex decodes the statistics of a chunk's data pages, of which there must be so many.
func (d *Decoder) ColumnIndex(data []byte, count int) ([]PageStatistics, error) {
	pages, uneven := make([]PageStatistics, count), false
	for i := range pages {
		pages[i].Nulls, pages[i].NaNs = Unknown, Unknown
	}
	each := func(set func(*PageStatistics)) {
		n := 0
		for range d.elements {
			if n++; n <= count {
				set(&pages[n-1])
			}
		}
		uneven = uneven || n != count && n > 0
	}
	d.start(data)
	for id := range d.fields(1, 2, 3) {
		switch id {
		case 1:
			each(func(p *PageStatistics) { p.OnlyNulls = d.bool() })
		case 2:
			each(func(p *PageStatistics) { p.Min = d.bytes() })
		case 3:
			each(func(p *PageStatistics) { p.Max = d.bytes() })
		case 5:
			each(func(p *PageStatistics) {
				if p.Nulls = d.count(); p.Nulls == Unknown { // as written for a page without statistics
					p.Min, p.Max, p.OnlyNulls = nil, nil, false
				}
			})
		case 8:
			each(func(p *PageStatistics) { p.NaNs = d.count() })
		}
	}
	if err := d.finish("a column index"); err != nil || !uneven {
		return pages, err
	}
	return nil, Corrupt("a column index does not have an entry for each of %d pages", count)
}

// BloomHeader decodes the header that data starts with, and returns where the filter is from there on.
// Its size is 0 if it is of another kind than the one that the format defines.
func (d *Decoder) BloomHeader(data []byte) (filter Range, err error) {
	usual := 0
	d.start(data)
	for id := range d.fields(1) {
		switch id {
		case 1:
			filter.Size = int64(d.size())
		case 2, 3, 4: // the algorithm, the hash and the compression
			if d.member() == 1 {
				usual++
			}
		}
	}
	if filter.Offset = int64(d.in.BytesRead()); usual != 3 {
		filter.Size = 0
	}
	return filter, d.finish("a Bloom filter's header")
}
