package ast

import (
	"fmt"
	"io"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/bits-and-blooms/bloom/v3"
	"github.com/zeebo/xxh3"
)

// A Bitmap is the Value of in_bitmap, and a Filter that of maybe_in. Each holds a copy that never changes.
type (
	Bitmap struct {
		Bitmap *roaring64.Bitmap
		Digest
	}
	// A Filter is a Bloom filter.
	Filter struct {
		Filter *bloom.BloomFilter
		Digest
	}
)

// A Digest stands for a set in an expression's identity and in its text.
type Digest struct {
	Hash xxh3.Uint128
	size string
}

func (d Digest) String() string { return fmt.Sprintf("%s #%08x", d.size, uint32(d.Hash.Lo)) }

func digestOf(set io.WriterTo, size string) Digest {
	hash := xxh3.New()
	_, _ = set.WriteTo(hash) // which takes everything
	return Digest{hash.Sum128(), size}
}

// NewBitmap copies a bitmap.
func NewBitmap(b *roaring64.Bitmap) Bitmap {
	return Bitmap{b.Clone(), digestOf(b, fmt.Sprint(b.GetCardinality(), " values"))}
}

// NewFilter copies a filter.
func NewFilter(f *bloom.BloomFilter) Filter {
	copied := bloom.FromWithM(f.BitSet().Clone().Words(), f.Cap(), f.K())
	return Filter{copied, digestOf(copied, fmt.Sprint(f.Cap(), " bits"))}
}
