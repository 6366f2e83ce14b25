// Package bloom is a blocked Bloom filter that is filled and probed a batch at a time.
//
// A key's four bits lie in one 32-bit word, so a probe is one load, and sixteen of them are one
// gather. Keys are int64: integers as they are, and anything else as a hash, such as
// [github.com/volley-arrow/volley/batch.Fingerprints] gives with the filter's seed.
//
// # Serialized form
//
// All numbers are little-endian.
//
//	4 bytes   "VBLM"
//	uint32    version, 1
//	uint64    seed
//	uint64    n, the number of words, which is 2^b
//	n uint32  the words
//	uint32    CRC-32C of everything before it
//
// Let high and low be the halves of (key ^ seed) * 0x9e3779b97f4a7c15. The key's word is given by the
// top b of the 32 bits of (high ^ high>>16 ^ low) * 0x85ebca6b. Its bits there are 31 - high>>s&31,
// for s of 27, 22, 17 and 12.
package bloom

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/bits"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Filter is a set of keys that may give false positives but never a false negative.
// Any number of goroutines may probe it while none writes.
type Filter struct {
	seed  uint64
	words []uint32
}

const maxWords = 1 << 30

// New returns an empty filter for about so many keys, with memory from an arena, which may be nil.
//
// A large filter takes 16 to 32 bits for each key, and passes under 1.5% of other keys. A small
// one takes more, within 16 KiB, since that costs nothing in the first-level cache.
func New(arena *batch.Arena, keys int, seed uint64) (*Filter, error) {
	least := min(max(keys/2, 4*min(keys, 1024), 1), maxWords)
	words, err := batch.Alloc[uint32](arena, 1<<bits.Len(uint(least-1)))
	if err != nil {
		return nil, err
	}
	clear(words)
	return &Filter{seed, words}, nil
}

// Seed returns the seed of the filter's hash.
func (f *Filter) Seed() uint64 { return f.seed }

// Bytes returns the filter's size.
func (f *Filter) Bytes() int { return 4 * len(f.words) }

// Insert adds keys.
func (f *Filter) Insert(keys []int64) { kernels.InsertBloom(f.words, keys, f.seed) }

// Probe marks in dst the keys that may have been added. ahead may be nil.
func (f *Filter) Probe(dst kernels.Mask, keys []int64, ahead kernels.Ahead) {
	kernels.ProbeBloom(dst, f.words, keys, f.seed, ahead)
}

const (
	magic       = "VBLM"
	version     = 1
	headerBytes = 24
	crcBytes    = 4
)

var order = binary.LittleEndian

func checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// MarshalBinary returns the serialized form.
func (f *Filter) MarshalBinary() ([]byte, error) {
	data := append(make([]byte, 0, headerBytes+f.Bytes()+crcBytes), magic...)
	data = order.AppendUint32(data, version)
	data = order.AppendUint64(data, f.seed)
	data = order.AppendUint64(data, uint64(len(f.words)))
	data, err := binary.Append(data, order, f.words)
	return order.AppendUint32(data, checksum(data)), err
}

// UnmarshalBinary sets the filter from its serialized form. Damage is [batch.ErrCorrupt].
func (f *Filter) UnmarshalBinary(data []byte) error {
	if len(data) < headerBytes+crcBytes || string(data[:len(magic)]) != magic {
		return fmt.Errorf("%w: not a Bloom filter", batch.ErrCorrupt)
	}
	if v := order.Uint32(data[4:]); v != version {
		return fmt.Errorf("%w: a Bloom filter has version %d, and this program reads version %d", batch.ErrCorrupt, v, version)
	}
	end := len(data) - crcBytes
	body, n := data[headerBytes:end], order.Uint64(data[16:])
	if n == 0 || n > maxWords || n&(n-1) != 0 || 4*n != uint64(len(body)) || checksum(data[:end]) != order.Uint32(data[end:]) {
		return fmt.Errorf("%w: a Bloom filter is cut short or altered", batch.ErrCorrupt)
	}
	f.seed, f.words = order.Uint64(data[8:]), make([]uint32, n)
	_, err := binary.Decode(body, order, f.words)
	return err
}
