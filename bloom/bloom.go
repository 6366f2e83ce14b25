// Package bloom is a blocked Bloom filter that is filled and probed a batch at a time.
//
// A key's four bits lie in one 64-bit word, so a probe is one load, and eight of them are one
// gather. The filter holds hashes, such as those of [github.com/volley-arrow/volley/batch.Hash]
// with the filter's seed.
//
// # Serialized form
//
// All numbers are little-endian.
//
//	4 bytes   "VBLM"
//	uint32    version, 1
//	uint64    seed
//	uint64    n, the number of words
//	n uint64  the words
//	uint32    CRC-32C of everything before it
//
// A hash h is in word (h>>32)*n>>32, at the bits 63-(h>>s&63) for s of 0, 6, 12 and 18.
package bloom

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Filter is a set of hashes that may give false positives but never a false negative.
// Any number of goroutines may probe it while none writes.
type Filter struct {
	seed  uint64
	words []uint64
}

const maxWords = 1<<31 - 1

// New returns an empty filter for about so many keys, with memory from an arena, which may be nil.
//
// A large filter takes 16 bits for each key, and passes about 0.5% of other keys. A small one
// takes up to 128, within 32 KiB, since that costs nothing in the first-level cache.
func New(arena *batch.Arena, keys int, seed uint64) (*Filter, error) {
	words, err := batch.Alloc[uint64](arena, min(max(keys/4, min(2*keys, 4096), 1), maxWords))
	if err != nil {
		return nil, err
	}
	clear(words)
	return &Filter{seed, words}, nil
}

// Seed returns the seed with which the filter's keys are to be hashed.
func (f *Filter) Seed() uint64 { return f.seed }

// Bytes returns the filter's size.
func (f *Filter) Bytes() int { return 8 * len(f.words) }

// Insert adds hashes.
func (f *Filter) Insert(hashes []uint64) { kernels.InsertBloom(f.words, hashes) }

// Probe marks in dst the hashes that may have been added.
func (f *Filter) Probe(dst kernels.Mask, hashes []uint64) { kernels.ProbeBloom(dst, f.words, hashes) }

// Merge adds the hashes of another filter, which must have the same size and seed.
func (f *Filter) Merge(other *Filter) error {
	if other.seed != f.seed || len(other.words) != len(f.words) {
		return errors.New("bloom: only filters of one size and seed can be merged")
	}
	kernels.Mask(f.words).Or(other.words)
	return nil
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
	if n == 0 || n > maxWords || 8*n != uint64(len(body)) || checksum(data[:end]) != order.Uint32(data[end:]) {
		return fmt.Errorf("%w: a Bloom filter is cut short or altered", batch.ErrCorrupt)
	}
	f.seed, f.words = order.Uint64(data[8:]), make([]uint64, n)
	_, err := binary.Decode(body, order, f.words)
	return err
}
