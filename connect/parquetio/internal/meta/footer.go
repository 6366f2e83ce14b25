package meta

import (
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// Unknown is a count that the file does not give.
const Unknown = -1

// A Footer describes a file.
type Footer struct {
	Schema      []Element // in depth-first order, from the root on
	Groups      []Group
	ArrowSchema []byte // in base 64, if the writer left one
	CreatedBy   string
	Orders      []Order // for each leaf, or none
	Encrypted   bool
}

// An Order is the meaning of a column's bounds. Others than these may appear.
type Order int16

// The orders.
const (
	TypeOrder  Order = 1
	TotalOrder Order = 2 // of IEEE 754
)

// A Group is a row group.
type Group struct {
	Number int // in the file, from 0
	Rows   int64
	Chunks []Chunk // for each leaf
}

// A Range is some bytes of the file. Its Size is 0 if it is absent, or not stated.
type Range struct{ Offset, Size int64 }

// A Chunk is one leaf's part of a row group.
type Chunk struct {
	Type           format.Type
	Codec          format.CompressionCodec
	Entries        int64 // values, NULLs and empty lists
	Pages          Range
	PlainSize      int64 // of the pages, once they are decompressed
	OnlyDictionary bool  // every page is known to hold codes
	External       bool  // its pages are in another file

	Statistics                      Statistics
	OffsetIndex, ColumnIndex, Bloom Range
}

// Statistics describe the values of a chunk or a page.
type Statistics struct {
	Min, Max    []byte // nil if absent
	Signed      bool   // the bounds are the deprecated ones, which were found by signed comparison
	Nulls, NaNs int64  // or [Unknown]
}

// Footer decodes a file's footer.
func (d *Decoder) Footer(data []byte) (*Footer, error) {
	f := &Footer{}
	d.start(data)
	for id := range d.fields(2, 4) {
		switch id {
		case 2:
			for range d.elements {
				f.Schema = append(f.Schema, d.element())
			}
		case 4:
			for range d.elements {
				f.Groups = append(f.Groups, d.group(len(f.Groups)))
			}
		case 5:
			for range d.elements {
				if key, value := d.keyValue(); string(key) == "ARROW:schema" {
					f.ArrowSchema = value
				}
			}
		case 6:
			f.CreatedBy = string(d.bytes())
		case 7:
			for range d.elements {
				f.Orders = append(f.Orders, Order(d.member()))
			}
		case 8:
			f.Encrypted = true
		}
	}
	return f, d.finish("the footer")
}

func (d *Decoder) keyValue() (key, value []byte) {
	for id := range d.fields() {
		switch id {
		case 1:
			key = d.bytes()
		case 2:
			value = d.bytes()
		}
	}
	return key, value
}

func (d *Decoder) group(number int) Group {
	g := Group{Number: number}
	for id := range d.fields(1, 3) {
		switch id {
		case 1:
			for range d.elements {
				g.Chunks = append(g.Chunks, d.chunk())
			}
		case 3:
			g.Rows = d.int()
		}
	}
	return g
}

func (d *Decoder) chunk() (c Chunk) {
	described := false
	for id := range d.fields() {
		switch id {
		case 1:
			c.External = len(d.bytes()) > 0
		case 3:
			d.chunkMetadata(&c)
			described = true
		case 4:
			c.OffsetIndex.Offset = d.int()
		case 5:
			c.OffsetIndex.Size = d.int()
		case 6:
			c.ColumnIndex.Offset = d.int()
		case 7:
			c.ColumnIndex.Size = d.int()
		}
	}
	if !described {
		d.fail(errors.New("a column chunk has no metadata, or encrypted metadata"))
	}
	return c
}

func (d *Decoder) chunkMetadata(c *Chunk) {
	var dictionary int64
	c.Statistics = Statistics{Nulls: Unknown, NaNs: Unknown}
	for id := range d.fields(1, 4, 5, 7, 9) {
		switch id {
		case 1:
			c.Type = format.Type(d.int())
		case 2:
			c.OnlyDictionary = d.listsOnlyCodes()
		case 4:
			c.Codec = format.CompressionCodec(d.int())
		case 5:
			c.Entries = d.int()
		case 6:
			c.PlainSize = d.int()
		case 7:
			c.Pages.Size = d.int()
		case 9:
			c.Pages.Offset = d.int()
		case 11:
			dictionary = d.int()
		case 12:
			d.statistics(&c.Statistics)
		case 13:
			c.OnlyDictionary = d.countsOnlyCodes()
		case 14:
			c.Bloom.Offset = d.int()
		case 15:
			if d.pending == thrift.I32 {
				c.Bloom.Size = d.int()
			}
		}
	}
	if 0 < dictionary && dictionary < c.Pages.Offset { // some writers give 0 for none
		c.Pages.Offset = dictionary
	}
}

// listsOnlyCodes reads a chunk's encodings. They tell only with PLAIN_DICTIONARY, which covers
// the dictionary's own page: beside RLE_DICTIONARY, PLAIN may be that page's or a fallback.
func (d *Decoder) listsOnlyCodes() bool {
	coded, others := false, false
	for range d.elements {
		switch format.Encoding(d.int()) {
		case PlainDictionary:
			coded = true
		case format.RLE, format.BitPacked: // of the levels
		default:
			others = true
		}
	}
	return coded && !others
}

// countsOnlyCodes reads how many pages a chunk has of each type and encoding.
func (d *Decoder) countsOnlyCodes() bool {
	coded, others := false, false
	for range d.elements {
		var values [4]int64
		for id := range d.fields(1, 2, 3) {
			if 0 < id && int(id) < len(values) {
				values[id] = d.int()
			}
		}
		if format.PageType(values[1]) != format.DictionaryPage && values[3] != 0 {
			codes := IsCoded(format.Encoding(values[2]))
			coded, others = coded || codes, others || !codes
		}
	}
	return coded && !others
}

// PlainDictionary is the older name for the encodings of both a dictionary and its codes.
const PlainDictionary format.Encoding = 2

// IsCoded reports whether the values of a data page with an encoding are codes into a dictionary.
func IsCoded(e format.Encoding) bool { return e == PlainDictionary || e == format.RLEDictionary }

func (d *Decoder) statistics(s *Statistics) {
	var signedMin, signedMax []byte
	for id := range d.fields() {
		switch id {
		case 1:
			signedMax = d.bytes()
		case 2:
			signedMin = d.bytes()
		case 3:
			s.Nulls = d.count()
		case 5:
			s.Max = d.bytes()
		case 6:
			s.Min = d.bytes()
		case 9:
			s.NaNs = d.count()
		}
	}
	if s.Min == nil && s.Max == nil {
		s.Min, s.Max, s.Signed = signedMin, signedMax, true
	}
}

func (d *Decoder) count() int64 {
	if d.pending != thrift.I64 {
		return Unknown
	}
	return max(d.int(), Unknown)
}
