package ipcfile

import (
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/endian"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// alignment suits every element type, and bitmaps that are read by the word.
const alignment = 8

// zeroOffset stands in for the offsets of an empty array, which writers may omit.
var zeroOffset = arrow.GetBytes([]int64{0})

// loader builds arrays from a batch. It holds a reference on all that it makes
// until it is released, so nothing leaks when a refusal unwinds it.
type loader struct {
	owner   Owner
	mem     memory.Allocator
	pool    Pool
	mapping *mapping
	foreign bool
	batch   *recordBatch
	since   int // the epoch of the first batch that this one is joined to

	lender memory.Allocator // of the buffers that alias the file
	held   []releaser
	stored int64 // bytes of the file taken by the arrays loaded
}

type releaser interface{ Release() }

func (l *loader) hold(r releaser) { l.held = append(l.held, r) }

func (l *loader) release() {
	for _, r := range l.held {
		r.Release()
	}
}

// load returns the validated array of a column.
func (l *loader) load(c *column) *array.Data {
	length, nulls := l.batch.node(c.at.nodes)
	switch {
	case c.storage.ID() == arrow.NULL:
		nulls = length
	case nulls < 0 || nulls > length:
		c.refuse("bad null count")
	case !c.bitmap && nulls != 0 && l.batch.legacy:
		c.refuse("a union with NULLs of its own, from before Arrow 1.0,")
	case !c.bitmap:
		nulls = 0
	}
	buffers := l.buffers(c, length, nulls)

	var data *array.Data
	var codes int64
	if c.dictionary != nil {
		var values *array.Data
		values, codes = l.dictionaryOf(c)
		data = array.NewDataWithDictionary(c.declared, int(length), buffers, int(nulls), 0, values)
	} else {
		children := make([]arrow.ArrayData, len(c.children))
		for i, child := range c.children {
			children[i] = l.load(child)
		}
		data = array.NewData(c.declared, int(length), buffers, children, int(nulls), 0)
	}
	l.hold(data)
	c.validate(data, codes)
	return data
}

// buffers returns the buffers of an array. As arrow-go expects, the first is
// the validity bitmap, or nil, even for a type that has none.
func (l *loader) buffers(c *column, length, nulls int64) []*memory.Buffer {
	index := l.batch.firstBuffer(c.at)
	next := func() []byte {
		stored := l.batch.buffer(index)
		l.stored += int64(len(stored))
		index++
		return stored
	}

	buffers := make([]*memory.Buffer, 1, 1+len(c.shapes))
	if c.bitmap || l.batch.legacy && arrow.IsUnion(c.storage.ID()) {
		if stored := next(); nulls > 0 {
			buffers[0] = l.buffer(c, stored, shape{kind: bits}, length)
		}
	}
	for _, s := range c.shapes {
		buffers = append(buffers, l.buffer(c, next(), s, length))
	}
	if _, ok := c.storage.(arrow.BinaryViewDataType); ok {
		for range l.batch.variadic[c.at.views+1] - l.batch.variadic[c.at.views] {
			buffers = append(buffers, l.buffer(c, next(), shape{kind: blob}, length))
		}
	}
	return buffers
}

// buffer turns stored bytes into an aligned, native-endian buffer of just the
// size that an array of the given length needs.
func (l *loader) buffer(c *column, stored []byte, s shape, length int64) *memory.Buffer {
	if s.kind == offsets && length == 0 {
		return memory.NewBufferBytes(zeroOffset[:s.width])
	}
	mem, text := l.mem, s.kind == blob || s.kind == views || s.kind == elements && s.words == nil
	if l.pool.Allocator != nil && !text {
		mem = l.pool.Allocator
	}
	var copied *memory.Buffer
	if !text || l.batch.codec != uncompressed {
		if copied = l.fetched(stored); copied != nil {
			stored = copied.Bytes()
		}
	}
	content, size, compressed := l.batch.codec.unwrap(c, stored)
	needed, ok := s.size(length, size)
	if !ok {
		c.refuse("a buffer too short for its rows")
	}
	if needed == 0 {
		return memory.NewBufferBytes(nil)
	}

	swap := l.foreign && s.words != nil
	if copied != nil && l.batch.codec == uncompressed && !swap {
		copied.ResizeNoShrink(int(needed))
		return copied
	}
	if copied == nil && !compressed && !swap && reflect.ValueOf(&content[0]).Pointer()%alignment == 0 {
		if l.owner.Retain(); l.lender == nil {
			l.lender = loan{owner: l.owner}
		}
		buf := memory.NewBufferWithAllocator(content[:needed:needed], l.lender)
		l.hold(buf)
		return buf
	}

	buf := memory.NewResizableBuffer(mem)
	l.hold(buf)
	if compressed {
		if err := l.batch.codec.decompress(buf, content, int(size)); err != nil {
			refuse("bad compressed data in column %q: %v", c.name, err)
		}
		buf.ResizeNoShrink(int(needed))
	} else {
		buf.Resize(int(needed))
		copy(buf.Bytes(), content)
	}
	if swap {
		s.swap(buf.Bytes())
	}
	return buf
}

// loan is the allocator of a buffer that aliases the file. It only frees.
type loan struct {
	memory.Allocator
	owner Owner
}

func (l loan) Free([]byte) { l.owner.Release() }

// size returns how many of the available bytes an array of the given length
// needs, and whether there are enough.
func (s shape) size(length, available int64) (needed int64, ok bool) {
	switch s.kind {
	case blob:
		return available, true
	case bits:
		needed = (length + 7) / 8
		return needed, needed <= available
	case offsets:
		length++
	}
	return length * int64(s.width), s.width == 0 || length <= available/int64(s.width)
}

// swap reverses the byte order of the integers in a buffer.
func (s shape) swap(buf []byte) {
	for element := range slices.Chunk(buf, s.width) {
		for _, size := range s.words {
			slices.Reverse(element[:size])
			element = element[size:]
		}
		if s.kind == views && !arrow.IsViewInline(int(endian.Native.Uint32(buf))) {
			slices.Reverse(element[4:8]) // buffer index, after the prefix
			slices.Reverse(element[8:])  // offset
		}
		buf = buf[s.width:]
	}
}
