package page

import (
	"encoding/binary"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/kernels"
)

// deltas reads DELTA_BINARY_PACKED: a header, and then blocks of miniblocks, each of one width.
// parquet-go's decoder allocates what the header claims, outside the budget.
type deltas struct {
	data []byte
	cut  bool
}

func (d *deltas) unsigned() uint64 {
	value, size := binary.Uvarint(d.data)
	d.data, d.cut = d.data[max(size, 0):], d.cut || size <= 0
	return value
}

func (d *deltas) signed() int64 {
	zigzag := d.unsigned()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// take returns the rest, and moves past size bytes of it. It must have the needed ones.
func (d *deltas) take(size, needed int) []byte {
	rest := d.data
	d.data, d.cut = rest[min(size, len(rest)):], d.cut || needed > len(rest)
	return rest
}

// maxBlock limits the values in a block. Writers use 128 to 2,048.
const maxBlock = 1 << 20

// decodeDeltas sets *dst to the count values that data starts with, and returns what follows them.
func decodeDeltas[T int32 | int64](arena *batch.Arena, dst *[]T, data []byte, count int) (rest []byte, err error) {
	d := deltas{data: data}
	block, miniblocks, stated, value := d.unsigned(), d.unsigned(), d.unsigned(), T(d.signed())
	switch {
	case d.cut || block == 0 || block > maxBlock || miniblocks == 0 || miniblocks > block || block%(8*miniblocks) != 0:
		return nil, meta.Corrupt("deltas come in blocks of %d with %d miniblocks", block, miniblocks)
	case stated != uint64(count):
		return nil, meta.Corrupt("a page has %d values and deltas for %d", count, stated)
	case uint64(count-1)/block*(1+miniblocks) > uint64(len(data)):
		return nil, meta.Corrupt("deltas are cut short")
	}
	if *dst, err = batch.Alloc[T](arena, count); err != nil {
		return nil, err
	}
	(*dst)[0] = value
	perMiniblock := int(block / miniblocks)
	for left := (*dst)[1:]; len(left) > 0 && !d.cut; {
		least, widths := T(d.signed()), d.take(int(miniblocks), int(miniblocks))
		for i := 0; i < int(miniblocks) && len(left) > 0 && !d.cut; i++ {
			n, width := min(perMiniblock, len(left)), int(widths[i])
			if width > 64 {
				return nil, meta.Corrupt("deltas have %d bits", width)
			}
			value = sumMiniblock(left[:n], d.take(perMiniblock/8*width, (n*width+7)/8), width, value, least)
			left = left[n:]
		}
	}
	if d.cut {
		return nil, meta.Corrupt("deltas are cut short")
	}
	return d.data, nil
}

// sumMiniblock sets dst to the running sums of packed deltas, and returns the last. Sums wrap by design.
func sumMiniblock[T int32 | int64](dst []T, packed []byte, width int, value, least T) T {
	if width > 32 {
		for i := range dst {
			value += least + T(kernels.BitsAt(packed, i*width, 32)|kernels.BitsAt(packed, i*width+32, width-32)<<32)
			dst[i] = value
		}
		return value
	}
	// The deltas go in the last part of dst, which the sums reach only after they have been read.
	room := batch.View[int32](dst)
	unpacked := room[len(room)-len(dst):][:len(dst)]
	kernels.Unpack(unpacked, packed, width)
	for i := range dst {
		value += least + T(uint32(unpacked[i]))
		dst[i] = value
	}
	return value
}

func sumDeltas[T int32 | int64](p *Page, data []byte) error {
	var values []T
	_, err := decodeDeltas(p.arena, &values, data, p.count)
	p.derived = batch.View[byte](values)
	p.setValues(p.derived)
	return err
}

// indexByLengths finds values that follow the deltas of all their lengths.
func (p *Page) indexByLengths(data []byte) error {
	var lengths []int32
	defer batch.Free(p.arena, &lengths)
	text, err := decodeDeltas(p.arena, &lengths, data, p.count)
	if err == nil {
		err = p.makeOffsets(p.count + 1)
	}
	if err != nil {
		return err
	}
	var end uint64
	p.values.Starts[0] = 0
	for i, length := range lengths {
		end += uint64(uint32(length))
		p.values.Ends[i] = uint32(end)
	}
	if end > uint64(len(text)) {
		return p.cutShort()
	}
	p.setValues(text)
	return nil
}

// joinPrefixes builds values that each start with some bytes of the one before.
func (p *Page) joinPrefixes(data []byte) error {
	var prefixes []int32
	defer batch.Free(p.arena, &prefixes)
	data, err := decodeDeltas(p.arena, &prefixes, data, p.count)
	if err == nil {
		err = p.indexByLengths(data)
	}
	if err != nil {
		return err
	}
	suffixes := &p.values
	var size, length int64
	for i, prefix := range prefixes {
		if prefix < 0 || int64(prefix) > length {
			return meta.Corrupt("a value repeats %d bytes of one that has %d", prefix, length)
		}
		length = int64(prefix) + int64(len(suffixes.At(i)))
		if size += length; size > math.MaxInt32 || p.leaf.Width > 0 && length != int64(p.leaf.Width) {
			return meta.Corrupt("values that share prefixes exceed 2 GiB, or their fixed length")
		}
	}
	if p.derived, err = batch.Alloc[byte](p.arena, int(size)); err != nil {
		return err
	}
	last, at, from := 0, 0, uint32(0)
	for i, prefix := range prefixes {
		start, to := at, suffixes.Ends[i]
		at += copy(p.derived[at:], p.derived[last:last+int(prefix)])
		at += copy(p.derived[at:], suffixes.Data[from:to])
		last, from, suffixes.Ends[i] = start, to, uint32(at)
	}
	p.setValues(p.derived)
	return nil
}
