package batch

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/kernels"
)

// A Place is a row in one of several arrays.
type Place struct {
	Array int32
	Row   int32
}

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

// LoadScattered sets dst to copies of rows that lie in many arrays. Their misses of the cache overlap.
func (im *Importer) LoadScattered(dst *Vector, arrays []Array, places []Place) (err error) {
	switch width := im.kind.Width(); {
	case im.kind == Bytes:
		err = dst.SetText(len(places), func(i int) []byte {
			a := &arrays[places[i].Array]
			offsets := View[int32](a.values)[a.offset+int(places[i].Row):]
			return a.text[offsets[0]:offsets[1]]
		})
	case im.kind == Bool:
		scatteredBits(dst.MakeBits(len(places)), arrays, places, func(a *Array) []byte { return a.values })
	case width == 1:
		scatteredValues(Make[uint8](dst, im.kind, len(places)), arrays, places)
	case width == 2:
		scatteredValues(Make[uint16](dst, im.kind, len(places)), arrays, places)
	case width == 4:
		scatteredValues(Make[uint32](dst, im.kind, len(places)), arrays, places)
	case width == 8:
		scatteredValues(Make[uint64](dst, im.kind, len(places)), arrays, places)
	default:
		scatteredValues(Make[kernels.Int128](dst, im.kind, len(places)), arrays, places)
	}
	for i := 0; i < len(arrays) && err == nil; i++ {
		if arrays[i].valid != nil {
			scatteredBits(dst.MakeValid(), arrays, places, func(a *Array) []byte { return a.valid })
			dst.SettleValid()
			break
		}
	}
	dst.Narrow()
	return err
}

func scatteredValues[T kernels.Value](dst []T, arrays []Array, places []Place) {
	for i, place := range places[:len(dst)] {
		a := &arrays[place.Array]
		dst[i] = View[T](a.values)[a.offset+int(place.Row)]
	}
}

// scatteredBits takes a missing bitmap for all ones.
func scatteredBits(dst kernels.Mask, arrays []Array, places []Place, bitmapOf func(*Array) []byte) {
	clear(dst)
	for i, place := range places {
		a, bit := &arrays[place.Array], byte(1)
		if at, bitmap := a.offset+int(place.Row), bitmapOf(a); bitmap != nil {
			bit = bitmap[at>>3] >> (at & 7) & 1
		}
		dst[i>>6] |= uint64(bit) << (i & 63)
	}
}
