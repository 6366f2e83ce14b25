package page

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
)

// KindOf returns the kind of the vectors that hold a physical type.
func KindOf(t format.Type) batch.Kind {
	switch t {
	case format.Boolean:
		return batch.Bool
	case format.Int32:
		return batch.Int32
	case format.Int64:
		return batch.Int64
	case format.Float:
		return batch.Float32
	case format.Double:
		return batch.Float64
	}
	return batch.Bytes
}

func (p *Page) decodeValues(encoding format.Encoding, data []byte) error {
	t := p.leaf.Type
	p.values.Kind, p.values.Len, p.Coded = KindOf(t), p.count, meta.IsCoded(encoding) && p.count > 0
	switch {
	case p.count == 0:
		return nil
	case p.Coded && len(data) == 0:
		return p.cutShort()
	case p.Coded:
		return p.codes.parse(p.arena, data[1:], int(data[0]), p.count)
	case encoding == format.Plain && t == format.ByteArray:
		return p.indexText(data)
	case encoding == format.Plain:
		return p.setFixed(data)
	case encoding == format.RLE && t == format.Boolean:
		return p.expandBits(data)
	case encoding == format.ByteStreamSplit && p.leaf.Width > 0:
		return p.joinStreams(data)
	case encoding == format.DeltaBinaryPacked && t == format.Int32:
		return sumDeltas[int32](p, data)
	case encoding == format.DeltaBinaryPacked && t == format.Int64:
		return sumDeltas[int64](p, data)
	case encoding == format.DeltaLengthByteArray && t == format.ByteArray:
		return p.indexByLengths(data)
	case encoding == format.DeltaByteArray && (t == format.ByteArray || t == format.FixedLenByteArray):
		return p.joinPrefixes(data)
	}
	return fmt.Errorf("%w: the encoding %v (%d) for values of the type %v", errors.ErrUnsupported, encoding, int(encoding), t)
}

func (p *Page) cutShort() error {
	return meta.Corrupt("a page is too short for its %d values", p.count)
}

// setValues makes data the page's values, and frees the buffers that they no longer need.
func (p *Page) setValues(data []byte) {
	if p.values.Data = data; p.derived != nil {
		batch.Free(p.arena, &p.stored)
		batch.Free(p.arena, &p.plain)
	}
}

func (p *Page) setFixed(data []byte) error {
	size := int64(p.count) * int64(p.leaf.Width)
	if p.leaf.Type == format.Boolean {
		size = int64(p.count+7) / 8
	}
	if size > int64(len(data)) {
		return p.cutShort()
	}
	p.setValues(data[:size])
	return nil
}

// makeOffsets gives the values n offsets to be filled in, of which Ends are the last.
func (p *Page) makeOffsets(n int) error {
	offsets, err := batch.Alloc[uint32](p.arena, n)
	if err == nil {
		p.values.Starts, p.values.Ends = offsets[:p.count], offsets[n-p.count:]
	}
	return err
}

// indexText finds values that each follow their length.
func (p *Page) indexText(data []byte) error {
	if p.count > len(data)/4 {
		return p.cutShort()
	}
	if err := p.makeOffsets(2 * p.count); err != nil {
		return err
	}
	starts, at := p.values.Starts, uint64(0)
	ends := p.values.Ends[:len(starts)]
	for i := range starts {
		if at+4 > uint64(len(data)) {
			return p.cutShort()
		}
		starts[i] = uint32(at + 4)
		at += 4 + uint64(binary.LittleEndian.Uint32(data[at:at+4]))
		ends[i] = uint32(at)
	}
	if at > uint64(len(data)) {
		return p.cutShort()
	}
	p.setValues(data)
	return nil
}

func (p *Page) expandBits(data []byte) error {
	data, _, err := cutSized(data)
	if err == nil {
		err = p.codes.parse(p.arena, data, 1, p.count)
	}
	if err != nil {
		return err
	}
	bits, err := p.codes.mask(p.arena)
	p.derived = batch.View[byte](bits)
	p.setValues(p.derived)
	return err
}

// joinStreams undoes the splitting of values into their first bytes, their second bytes and so on.
func (p *Page) joinStreams(data []byte) (err error) {
	width, n := p.leaf.Width, p.count
	if int64(n)*int64(width) != int64(len(data)) {
		return meta.Corrupt("%d split values of %d bytes take %d", n, width, len(data))
	}
	if p.derived, err = batch.Alloc[byte](p.arena, len(data)); err != nil {
		return err
	}
	stream := func(k int) []byte { return data[k*n:][:n] }
	k := 0
	for ; k+4 <= width; k += 4 {
		a, b, c, d := stream(k), stream(k+1), stream(k+2), stream(k+3)
		for i := range a {
			binary.LittleEndian.PutUint32(p.derived[i*width+k:], uint32(a[i])|uint32(b[i])<<8|uint32(c[i])<<16|uint32(d[i])<<24)
		}
	}
	for ; k < width; k++ {
		for i, b := range stream(k) {
			p.derived[i*width+k] = b
		}
	}
	p.setValues(p.derived)
	return nil
}
