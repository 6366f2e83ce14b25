package expr

import (
	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/bits-and-blooms/bloom/v3"

	"github.com/volley-arrow/volley/internal/ast"
)

// In is true where e equals a member, and else NULL if e or a member is. With no members it is false.
// A slice is spread, except a []byte. Any number of constants cost one lookup for a row.
func (e Expr) In(members ...any) Expr {
	node, members := call("in", e).node(), ast.Spread(members)
	constants := ast.List(members[:0]) // Spread has made a copy
	for _, member := range members {
		switch m, isExpr := member.(Expr); {
		case !isExpr:
			constants = append(constants, constant(member))
		case m.node().IsLiteral():
			constants = append(constants, m.node())
		default:
			node.Args = append(node.Args, m.node())
		}
	}
	node.Value = constants
	return newExpr(node)
}

// InBitmap is true where the integer e is in a bitmap, which a negative one never is. The bitmap is copied.
func (e Expr) InBitmap(members *roaring64.Bitmap) Expr {
	test := call("in_bitmap", e)
	if members != nil {
		test.node().Value = ast.NewBitmap(members)
	}
	return test
}

// MaybeIn is true where the bytes of the string or binary e pass a Bloom filter: for every key that
// was added to it, and for some others. The filter is copied.
func (e Expr) MaybeIn(filter *bloom.BloomFilter) Expr {
	test := call("maybe_in", e)
	if filter != nil && filter.Cap() > 0 {
		test.node().Value = ast.NewFilter(filter)
	}
	return test
}
