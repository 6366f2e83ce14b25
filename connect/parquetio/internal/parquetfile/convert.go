package parquetfile

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/kernels"
)

// A converter turns stored values into those of a leaf's Arrow type. A decimal256 becomes its 32 bytes.
type converter struct {
	kind    batch.Kind
	convert func(dst, stored *batch.Vector) error // nil if the bits stay as they are
}

func converterOf(node *schema.Node) converter {
	t, stored := batch.StorageType(node.Field.Type), node.Leaf.Type
	c := converter{kind: batch.KindOf(t)}
	switch id := t.ID(); {
	case id == arrow.NULL:
		c.convert = func(dst, stored *batch.Vector) error { dst.MakeNulls(batch.Bool, stored.Len); return nil }
	case stored == format.Int96:
		c.convert = fromJulian(t.(*arrow.TimestampType).Unit)
	case id == arrow.FLOAT16:
		c.convert = fromHalves
	case id == arrow.DECIMAL256:
		c.convert = toDecimal256
	case id == arrow.DECIMAL128 && stored == format.Int64:
		c.kind = batch.Int64
	case id == arrow.DECIMAL128 && stored == format.Int32:
		c.kind, c.convert = batch.Int64, resize[int64](batch.Int64)
	case id == arrow.DECIMAL128:
		c.kind, c.convert = batch.Int64, toDecimal128
	case c.kind.Width() == 1:
		c.convert = resize[int8](c.kind)
	case c.kind.Width() == 2:
		c.convert = resize[int16](c.kind)
	}
	return c
}

// load sets dst to the converted values that fill gives a vector: dst itself, or else scratch.
func (c converter) load(dst, scratch *batch.Vector, fill func(*batch.Vector)) error {
	if c.convert == nil {
		fill(dst)
		dst.Kind = c.kind
		return nil
	}
	fill(scratch)
	if err := c.convert(dst, scratch); err != nil {
		return err
	}
	if scratch.Valid != nil && dst.Valid == nil {
		copy(dst.MakeValid(), scratch.Valid)
	}
	return nil
}

func resize[T int8 | int16 | int64](kind batch.Kind) func(dst, stored *batch.Vector) error {
	return func(dst, stored *batch.Vector) error {
		kernels.Convert(batch.Make[T](dst, kind, stored.Len), batch.Values[int32](stored))
		return nil
	}
}

func fromHalves(dst, stored *batch.Vector) error {
	floats := batch.Make[float32](dst, batch.Float32, stored.Len)
	for i := range floats {
		floats[i] = float16.Frombits(binary.LittleEndian.Uint16(stored.At(i))).Float32()
	}
	return nil
}

// fromJulian converts INT96: the nanoseconds into a day, and that day's Julian number.
func fromJulian(unit arrow.TimeUnit) func(dst, stored *batch.Vector) error {
	const epochDay, nanosPerDay = 2440588, 86400e9
	nanosPerUnit := int64(unit.Multiplier())
	perDay := nanosPerDay / nanosPerUnit
	return func(dst, stored *batch.Vector) error {
		times := batch.Make[int64](dst, batch.Int64, stored.Len)
		for i := range times {
			value := stored.At(i)
			units, day := int64(binary.LittleEndian.Uint64(value))/nanosPerUnit, int64(int32(binary.LittleEndian.Uint32(value[8:])))
			total, _ := kernels.Product(day-epochDay, perDay).Add(kernels.Wide(units))
			var fits bool
			if times[i], fits = total.Int64(); fits {
				continue
			}
			// Spark counts Julian microseconds in 64 bits, which go negative before those from 1970 do.
			julian, _ := kernels.Product(day, perDay).Add(kernels.Wide(units))
			if _, fits = julian.Int64(); !fits || unit != arrow.Microsecond {
				return fmt.Errorf("%w: an INT96 timestamp on the Julian day %d does not fit 64 bits of %v", batch.ErrOverflow, day, unit)
			}
		}
		return nil
	}
}

// toDecimal128 converts big-endian integers of any length, to 64 bits if they all fit.
func toDecimal128(dst, stored *batch.Vector) error {
	narrow, data := batch.Make[int64](dst, batch.Int64, stored.Len), stored.Data
	for i, start := range stored.Starts {
		switch length := stored.Ends[i] - start; {
		case length-1 < 8 && int(start)+8 <= len(data):
			narrow[i] = int64(binary.BigEndian.Uint64(data[start:])) >> ((64 - 8*length) & 63)
		case !fromBigEndian(batch.View[byte](narrow[i:i+1]), stored.At(i)):
			return toWideDecimal128(dst, stored)
		}
	}
	return nil
}

func toWideDecimal128(dst, stored *batch.Vector) error {
	return fromAllBigEndian(batch.View[byte](batch.Make[kernels.Int128](dst, batch.Int128, stored.Len)), stored)
}

func toDecimal256(dst, stored *batch.Vector) error {
	const width = arrow.Decimal256SizeBytes
	if err := dst.MakeBytes(stored.Len, width*stored.Len); err != nil {
		return err
	}
	for i := range dst.Starts {
		dst.Starts[i], dst.Ends[i] = uint32(i*width), uint32(i*width+width)
	}
	return fromAllBigEndian(dst.Data, stored)
}

func fromAllBigEndian(dst []byte, stored *batch.Vector) error {
	width := len(dst) / stored.Len
	for i := range stored.Len {
		if !fromBigEndian(dst[i*width:][:width], stored.At(i)) {
			return meta.Corrupt("a decimal of %d bytes exceeds its precision", len(stored.At(i)))
		}
	}
	return nil
}

// fromBigEndian sets dst to a signed integer in little-endian order, and reports whether it fits.
func fromBigEndian(dst, value []byte) bool {
	var sign byte
	if len(value) > 0 && value[0] > math.MaxInt8 {
		sign = math.MaxUint8
	}
	for len(value) > len(dst) && value[0] == sign {
		value = value[1:]
	}
	if len(value) > len(dst) {
		return false
	}
	for i := range len(dst) - len(value) {
		dst[i] = sign
	}
	copy(dst[len(dst)-len(value):], value)
	slices.Reverse(dst)
	return (dst[len(dst)-1]^sign)>>7 == 0
}
