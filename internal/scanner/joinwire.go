package scanner

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"math/rand/v2"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/bloom"
	"github.com/volley-arrow/volley/kernels"
)

// A serialized [JoinFilter] is a wireHeader, a wireRange for each key, and the set, all little-endian.
// Whatever carries it adds a version and a checksum, and says what the keys are.
type (
	wireHeader struct {
		Keys       int64 // about how many are in the set
		NullsEqual bool
		Set        uint8
	}
	wireRange struct {
		Known  bool
		Lo, Hi int64
	}
)

// The kinds of set.
const (
	noSet = iota
	bitmapSet
	bloomSet
)

// leastBits is how many bits a key must have in a Bloom filter, which then passes about a quarter of other keys.
const leastBits = 4

// Serialize returns the filter for another process. Its set takes at most so many bytes, and is made
// coarser to fit, or left out. The arena is for temporary memory.
func (f *JoinFilter) Serialize(arena *batch.Arena, setBytes int) ([]byte, error) {
	header, set := wireHeader{Keys: int64(f.keys.Rows), NullsEqual: f.nullsEqual}, []byte(nil)
	f.building.Lock()
	_ = f.buildLocked() // it can only lack memory
	f.building.Unlock()

	var err error
	switch s := f.set.Load(); {
	case s == nil:
	case s.bloom == nil && 8*len(s.bitmap) <= min(setBytes, 8*f.keys.Rows+4096):
		header.Set = bitmapSet
		set, err = binary.Append(nil, binary.LittleEndian, []uint64(s.bitmap))
	case 8*int64(floorPowerOfTwo(setBytes)) >= leastBits*header.Keys:
		header.Set = bloomSet
		set, err = f.serializeBloom(arena, s, setBytes)
	}
	data, _ := binary.Append(nil, binary.LittleEndian, header) // it has a fixed size
	for _, r := range f.ranges {
		data, _ = binary.Append(data, binary.LittleEndian, wireRange{r.known, r.lo, r.hi})
	}
	return append(data, set...), err
}

func floorPowerOfTwo(n int) int { return 1 << bits.Len(uint(max(n, 0))) >> 1 }

func (f *JoinFilter) serializeBloom(arena *batch.Arena, s *keySet, bytes int) (_ []byte, err error) {
	filter := s.bloom
	if filter == nil {
		if filter, err = f.bloomOf(arena, s.bitmap); err != nil {
			return nil, err
		}
	}
	if filter, err = filter.Folded(arena, bytes); err != nil {
		return nil, err
	}
	return filter.MarshalBinary()
}

// bloomOf returns a Bloom filter that passes the keys of a bitmap, and NULL, of which a bitmap says nothing.
func (f *JoinFilter) bloomOf(arena *batch.Arena, bitmap kernels.Mask) (*bloom.Filter, error) {
	filter, err := bloom.New(arena, bitmap.Count(), rand.Uint64())
	if err != nil {
		return nil, err
	}
	null := batch.NewVector(nil)
	null.MakeNulls(batch.Int64, 1)
	words := append(make([]int64, 0, batch.DefaultRows), batch.Fingerprints([]*batch.Vector{null}, filter.Seed(), nil, nil)...)
	for bit := range bitmap.Marked() {
		if words = append(words, f.ranges[0].lo+int64(bit)); len(words) == cap(words) {
			filter.Insert(words)
			words = words[:0]
		}
	}
	filter.Insert(words)
	return filter, nil
}

var errMalformed = errors.New("it is malformed")

// ParseJoinFilter is the inverse of [JoinFilter.Serialize], for keys of the given kinds. They must have been
// converted as the join's were, but may differ in width and layout.
func ParseJoinFilter(data []byte, kinds []batch.Kind) (*JoinFilter, error) {
	var header wireHeader
	ranges := make([]wireRange, len(kinds))
	for _, part := range []any{&header, ranges} {
		n, err := binary.Decode(data, binary.LittleEndian, part)
		if err != nil {
			return nil, errMalformed
		}
		data = data[n:]
	}
	if len(kinds) == 0 || header.Keys < 1 || header.Keys > 1<<48 {
		return nil, errMalformed
	}
	f := &JoinFilter{keys: BuildKeys{Rows: int(header.Keys)}, nullsEqual: header.NullsEqual, built: true}
	for i, r := range ranges {
		if r.Known && kinds[i] == batch.Bytes {
			return nil, errMalformed
		}
		f.ranges = append(f.ranges, keyRange{r.Lo, r.Hi, r.Known, widest(kinds[i])})
	}
	switch words := len(data) / 8; {
	case header.Set == noSet && len(data) == 0:
		return f, nil
	case header.Set == bitmapSet && len(kinds) == 1 && ranges[0].Known && len(data) == 8*max(floorPowerOfTwo(words), 1):
		bitmap := make([]uint64, words)
		f.set.Store(&keySet{bitmap: bitmap})
		_, err := binary.Decode(data, binary.LittleEndian, bitmap)
		return f, err
	case header.Set == bloomSet:
		filter := &bloom.Filter{}
		f.set.Store(&keySet{bloom: filter})
		return f, filter.UnmarshalBinary(data)
	}
	return nil, errMalformed
}

// widest returns the kind that holds every word of a key, whatever the width on the join's other side.
func widest(kind batch.Kind) batch.Kind {
	switch {
	case kind.IsFloat():
		return batch.Float64
	case kind == batch.Bool || kind == batch.Uint64:
		return kind
	}
	return batch.Int64
}

// Only returns a filter on some of the keys, which has just their ranges unless they are all, in order.
func (f *JoinFilter) Only(columns []int) *JoinFilter {
	part, all := &JoinFilter{keys: BuildKeys{Rows: f.keys.Rows}, nullsEqual: f.nullsEqual, built: true}, len(columns) == len(f.ranges)
	for i, column := range columns {
		part.ranges, all = append(part.ranges, f.ranges[column]), all && column == i
	}
	if all {
		return f
	}
	return part
}
