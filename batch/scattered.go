package batch

import (
	"math"
	"slices"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/kernels"
)

// A Place is consecutive rows in one of several arrays.
type Place struct{ Array, Row, Rows int32 }

// Scatters reports whether [Importer.LoadScattered] takes the importer's type.
func (im *Importer) Scatters() bool {
	return im.encoded == nil && im.codec == nil && im.id != arrow.NULL && im.id != arrow.FLOAT16 && im.kind != Bytes || im.plainText()
}

func (im *Importer) plainText() bool { return im.id == arrow.STRING || im.id == arrow.BINARY }

// TextBytes returns a bound on the text that LoadScattered could copy from the n rows at from.
func (im *Importer) TextBytes(a *Array, from, n int) int {
	const little = 64 << 10 // not worth the misses of the cache that the offsets would cost
	switch {
	case !im.plainText():
		return 0
	case len(a.text) <= little:
		return len(a.text)
	}
	offsets := View[int32](a.values)[a.offset+from:]
	return int(offsets[n] - offsets[0])
}

// adjoin reports whether each place goes on where the one before ends, as they do in slices of one array.
func adjoin(arrays []Array, places []Place) bool {
	same := func(a, b []byte) bool { return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b) }
	first := &arrays[places[0].Array]
	next := first.offset + int(places[0].Row)
	for _, p := range places {
		a := &arrays[p.Array]
		if a.offset+int(p.Row) != next || !same(a.values, first.values) || !same(a.valid, first.valid) || !same(a.text, first.text) {
			return false
		}
		next += int(p.Rows)
	}
	return true
}

// LoadScattered sets dst to n rows that lie in many arrays. If it must copy them, their misses of the cache overlap.
func (im *Importer) LoadScattered(dst *Vector, arrays []Array, places []Place, n int) (err error) {
	if adjoin(arrays, places) {
		return im.Load(dst, &arrays[places[0].Array], int(places[0].Row), n, Selection{})
	}
	switch width := im.kind.Width(); {
	case im.kind == Bytes:
		err = scatteredText(dst, arrays, places, n)
	case im.kind == Bool:
		scatteredBits(dst.MakeBits(n), arrays, places, func(a *Array) []byte { return a.values })
	case width == 1:
		scatteredValues(Make[uint8](dst, im.kind, n), arrays, places)
	case width == 2:
		scatteredValues(Make[uint16](dst, im.kind, n), arrays, places)
	case width == 4:
		scatteredValues(Make[uint32](dst, im.kind, n), arrays, places)
	case width == 8:
		scatteredValues(Make[uint64](dst, im.kind, n), arrays, places)
	default:
		scatteredValues(Make[kernels.Int128](dst, im.kind, n), arrays, places)
	}
	if err == nil && slices.ContainsFunc(places, func(p Place) bool { return arrays[p.Array].valid != nil }) {
		scatteredBits(dst.MakeValid(), arrays, places, func(a *Array) []byte { return a.valid })
		dst.SettleValid()
	}
	dst.Narrow()
	return err
}

func scatteredValues[T kernels.Value](dst []T, arrays []Array, places []Place) {
	const lead = 4 // places
	from := func(p Place) []T {
		a := &arrays[p.Array]
		return View[T](a.values)[a.offset+int(p.Row):]
	}
	for i, p := range places {
		if p.Rows == 1 {
			dst[0] = from(p)[0]
		} else {
			kernels.Copy(View[byte](dst[:p.Rows]), View[byte](from(p)), View[byte](from(places[min(i+lead, len(places)-1)])))
		}
		dst = dst[p.Rows:]
	}
}

func scatteredText(dst *Vector, arrays []Array, places []Place, n int) error {
	offsetsOf := func(p Place) []uint32 {
		a := &arrays[p.Array]
		return View[uint32](a.values)[a.offset+int(p.Row):][:p.Rows+1]
	}
	size := 0
	for _, p := range places {
		size += int(offsetsOf(p)[p.Rows] - offsetsOf(p)[0])
	}
	if err := dst.MakeBytes(n, size); err != nil {
		return err
	}
	row, at := 0, 0
	for _, p := range places {
		offsets := offsetsOf(p)
		shift := uint32(at) - offsets[0]
		for i, end := range offsets[1:] {
			dst.Starts[row+i], dst.Ends[row+i] = offsets[i]+shift, end+shift
		}
		row, at = row+int(p.Rows), at+copy(dst.Data[at:], arrays[p.Array].text[offsets[0]:offsets[p.Rows]])
	}
	return nil
}

// scatteredBits takes a missing bitmap for all ones.
func scatteredBits(dst kernels.Mask, arrays []Array, places []Place, bitmapOf func(*Array) []byte) {
	at := 0
	for _, p := range places {
		a := &arrays[p.Array]
		for from, end := a.offset+int(p.Row), a.offset+int(p.Row+p.Rows); from < end; from += 64 {
			word, rows := [1]uint64{math.MaxUint64}, min(64, end-from)
			if bitmap := bitmapOf(a); bitmap != nil {
				kernels.Mask(word[:]).Load(bitmap, from, rows)
			}
			dst.Append(at, word[:], rows)
			at += rows
		}
	}
}
