package batch

import (
	"cmp"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/internal/opaque"
)

// An Importer makes vectors from Arrow arrays of one type. It is not safe for concurrent use.
type Importer struct {
	arena   *Arena
	storage arrow.DataType
	id      arrow.Type
	kind    Kind
	staged  Vector

	codec       *opaque.Codec
	rows, sizes []int

	encoded *encoded // for dictionary and run-end types
}

// NewImporter returns an importer for a type. It fails for one that is nested too deeply.
func NewImporter(arena *Arena, t arrow.DataType) (im *Importer, err error) {
	im = &Importer{arena: arena, storage: StorageType(t), kind: KindOf(ValueType(t)), staged: Vector{arena: arena}}
	im.id = im.storage.ID()
	switch t := t.(type) {
	case *arrow.DictionaryType:
		im.encoded, err = newEncoded(arena, t.IndexType, t.ValueType)
	case *arrow.RunEndEncodedType:
		im.encoded, err = newEncoded(arena, t.RunEnds(), t.Encoded())
	default:
		if IsOpaque(t) {
			im.codec, err = opaque.New(t)
		}
	}
	return im, err
}

// Close releases the dictionary that the importer has kept.
func (im *Importer) Close() {
	if im.encoded != nil {
		im.encoded.close()
	}
}

// Load sets dst to the selected rows among the n that start at row from of an array.
// The array must be valid, and outlive the use of dst.
func (im *Importer) Load(dst *Vector, a *Array, from, n int, sel Selection) error {
	switch {
	case im.codec != nil:
		return im.loadOpaque(dst, a.Data, a.From+from, n, sel)
	case im.id == arrow.DICTIONARY:
		return im.encoded.loadDictionary(dst, a, from, n, sel)
	case im.id == arrow.RUN_END_ENCODED:
		return im.encoded.loadRuns(dst, a.Data, a.From+from, n, sel)
	case im.id == arrow.NULL:
		dst.MakeNulls(Bool, sel.Count(n))
		return nil
	}

	from += a.offset
	src := layout{kind: im.kind, rows: n, data: a.values, valid: a.valid, bit: from}
	switch im.id {
	case arrow.STRING, arrow.BINARY:
		offsets := View[uint32](src.data)[from : from+n+1]
		src.data, src.starts, src.ends = a.text, offsets[:n], offsets[1:]
		dst.take(src, sel)
	case arrow.LARGE_STRING, arrow.LARGE_BINARY:
		offsets := View[int64](src.data)[from:]
		src.data = a.text
		return dst.takeLarge(src, offsets, sel)
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		src.data, src.ahead = src.data[from*arrow.ViewHeaderSizeBytes:], a.after(from+n, arrow.ViewHeaderSizeBytes)
		return dst.takeViews(src, a.Data.Buffers()[2:], cmp.Or(a.next, a).text, sel)
	case arrow.FIXED_SIZE_BINARY:
		return im.loadFixedBinary(dst, src, from, sel)
	case arrow.FLOAT16:
		src.kind, src.data = Uint16, src.data[2*from:]
		im.staged.take(src, sel)
		floats := Make[float32](dst, Float32, im.staged.Len)
		for i, half := range Values[uint16](&im.staged) {
			floats[i] = float16.Frombits(half).Float32()
		}
		dst.takeValid(src, sel)
	default:
		width := im.kind.Width()
		src.data, src.ahead = src.data[from*width:], a.after(from+n, width)
		if im.kind == Int128 && sel.compresses(n) { // narrow values are compressed several at a time
			im.staged.take(src, Selection{})
			im.staged.Narrow()
			src = im.staged.layout()
		}
		dst.take(src, sel)
		dst.Narrow()
	}
	return nil
}

func (im *Importer) loadFixedBinary(dst *Vector, src layout, from int, sel Selection) error {
	width := im.storage.(*arrow.FixedSizeBinaryType).ByteWidth
	data := src.data[from*width : (from+src.rows)*width]
	if int64(len(data)) > maxSpan {
		return dst.copyText(src, sel, func(row int) []byte { return data[row*width:][:width] })
	}
	dst.MakeRanges(sel.Count(src.rows), data)
	for i := range dst.Starts {
		start := sel.Row(i) * width
		dst.Starts[i], dst.Ends[i] = uint32(start), uint32(start+width)
	}
	dst.takeValid(src, sel)
	return nil
}

func (im *Importer) loadOpaque(dst *Vector, data arrow.ArrayData, from, n int, sel Selection) error {
	n = sel.Count(n)
	rows, sizes, total := Scratch(im.arena, &im.rows, n), Scratch(im.arena, &im.sizes, n), 0
	for i := range rows {
		rows[i] = from + sel.Row(i)
	}
	im.codec.Size(data, rows, sizes)
	for _, size := range sizes {
		total += size
	}
	if err := dst.MakeBytes(n, total); err != nil {
		return err
	}
	im.codec.Encode(dst.Data, data, rows)

	valid, at := dst.MakeValid(), 0
	clear(valid)
	for i, size := range sizes {
		dst.Starts[i], dst.Ends[i] = uint32(at), uint32(at+size)
		if at += size; size > 0 {
			valid.Set(i)
		}
	}
	dst.SettleValid()
	return nil
}

// Free is Close, and also gives the importer's buffers back to its arena, which may live much longer.
// Vectors that it has loaded are no longer valid.
func (im *Importer) Free() {
	im.Close()
	im.staged.Free()
	Free(im.arena, &im.rows)
	Free(im.arena, &im.sizes)
	if e := im.encoded; e != nil {
		e.indices.Free()
		e.values.Free()
		e.staged.Free()
		e.entries.Free()
		Free(e.arena, &e.codes)
	}
}
