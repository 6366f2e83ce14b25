package plan

import (
	"fmt"
	"slices"

	"github.com/volley-arrow/volley/internal/collate"
	"github.com/volley-arrow/volley/internal/eval"
)

// A wantedKey is one key of an order that a node is asked for.
type wantedKey struct {
	*eval.Expr
	collate.Direction
}

// An offer is a way to have a node's rows in the order of the first few keys, without sorting them.
type offer struct {
	keys   int
	accept func() node // changes the node to do so, and returns it or its replacement
}

// readInOrder returns a node without the sorts that the order of their sources makes needless.
// It relies only on order that is certain: what a source promises, or an operator makes.
// stopsEarly says that a limit is waiting for the first rows.
func readInOrder(n node, stopsEarly bool) node {
	switch n := n.(type) {
	case *limitNode:
		stopsEarly = n.count != unlimited
	case *projectNode, *filterNode, *sortNode:
	default:
		stopsEarly = false
	}
	s, isSort := n.(*sortNode)
	for i, input := range n.common().inputs {
		n.common().inputs[i] = readInOrder(input, stopsEarly && !isSort)
	}
	if !isSort || s.top != nil {
		return n
	}
	wanted := make([]wantedKey, len(s.keys))
	for i, key := range s.keys {
		wanted[i] = wantedKey{eval.Ref(key.Column), key.Direction}
	}
	switch o := offerOrder(s.inputs[0], wanted, stopsEarly); o.keys {
	case 0:
		s.notes = append(s.notes, "not read in order: no source is known to give it, in either direction")
	case len(wanted):
		return o.accept()
	default:
		s.inputs[0], s.sorted = o.accept(), o.keys
		s.notes = append(s.notes, fmt.Sprintf("sorts only within %v, the order of its input", s.keys[:o.keys]))
	}
	return n
}

func offerOrder(n node, wanted []wantedKey, stopsEarly bool) offer {
	through := func(input int, o offer) offer {
		return offer{o.keys, func() node {
			n.common().inputs[input] = o.accept()
			return n
		}}
	}
	switch n := n.(type) {
	case *scanNode:
		return offerOwn(n, n.order(), wanted, func() { n.relied = true })
	case *sortNode:
		return offerOwn(n, n.keys, wanted, func() {})
	case *mergeNode:
		o := offerOwn(n, n.keys, wanted, func() { n.notes = append(n.notes, "its order stands in for a sort") })
		if n.latest && o.keys == len(n.keys) {
			o.keys = len(wanted) // no two rows have one key
		}
		return o
	case *filterNode:
		return through(0, offerOrder(n.inputs[0], wanted, stopsEarly))
	case *projectNode:
		return through(0, offerOrder(n.inputs[0], n.keysBelow(wanted), stopsEarly))
	case *unionNode:
		return n.offerMerge(wanted, stopsEarly)
	case *joinNode:
		// A join keeps the order of the side that it probes. With a limit, that is worth building the other.
		build, probe := n.sides()
		for _, side := range []int{probe, build} {
			if len(n.residual) > 0 || len(n.keys[side]) == 0 || !n.filterable(side) || side == build && (!stopsEarly || n.asked[side]) {
				continue
			}
			keys := n.keysOn(side, wanted)
			if o := offerOrder(n.inputs[side], keys, stopsEarly); o.keys > 0 {
				return offer{o.keys, func() node {
					n.built, n.order, n.stopsEarly = 1-side, plainKeys(keys[:o.keys], n.inputs[side].common().columns), stopsEarly
					n.columns = distinct(slices.Concat(n.columns, n.order.columns()))
					n.notes = append(n.notes, "streams its probe side in order")
					return through(side, o).accept()
				}}
			}
		}
	}
	return offer{}
}

// offerOwn offers the order that a node has, or the opposite one if it can be reversed.
func offerOwn(n node, own sortKeys, wanted []wantedKey, rely func()) offer {
	count, opposite := matchOrder(n, own, wanted)
	if opposite && !reversible(n) {
		return offer{}
	}
	return offer{count, func() node {
		rely()
		if opposite {
			reverse(n)
		}
		return n
	}}
}

// matchOrder returns how many of the wanted keys a node's order gives, and whether it must be reversed for that.
// Where NULLs go does not matter for a column that has none.
func matchOrder(n node, own sortKeys, wanted []wantedKey) (count int, opposite bool) {
	for ; count < min(len(own), len(wanted)); count++ {
		has, want := own[count], wanted[count]
		if count == 0 {
			opposite = has.Descending != want.Descending
		}
		if opposite {
			has.Direction = has.Reversed()
		}
		id, plain := want.Column()
		if !plain || id != has.ID || has.Descending != want.Descending || has.NullsFirst != want.NullsFirst && !noNulls(n, id) {
			break
		}
	}
	return count, opposite && count > 0
}

// keysBelow returns as many of the keys as can be put in terms of the input.
func (n *projectNode) keysBelow(keys []wantedKey) []wantedKey { return rewriteKeys(keys, n.below) }

func (n *joinNode) keysOn(side int, keys []wantedKey) []wantedKey {
	return rewriteKeys(keys, func(e *eval.Expr) *eval.Expr { return n.onSide(side, e) })
}

func rewriteKeys(keys []wantedKey, rewrite func(*eval.Expr) *eval.Expr) (rewritten []wantedKey) {
	for _, key := range keys {
		if key.Expr = rewrite(key.Expr); key.Expr == nil {
			break
		}
		rewritten = append(rewritten, key)
	}
	return rewritten
}

// plainKeys returns the first keys, for as long as each is another one of some columns.
func plainKeys(wanted []wantedKey, columns []eval.Column) (keys sortKeys) {
	for _, key := range wanted {
		id, plain := key.Column()
		if !plain || idsOf(keys.columns())[id] {
			break
		}
		keys = append(keys, sortKey{columnSet{id: true}.only(columns)[0], key.Direction})
	}
	return keys
}

// offerMerge offers to merge a union's inputs, if every one of them can be had in order.
func (n *unionNode) offerMerge(wanted []wantedKey, stopsEarly bool) offer {
	keys := plainKeys(wanted, n.columns)
	offers := make([]offer, len(n.inputs))
	for i := 0; i < len(offers) && len(keys) > 0; i++ {
		offers[i] = offerOrder(n.inputs[i], rewriteKeys(wanted[:len(keys)], func(e *eval.Expr) *eval.Expr { return n.below(i, e) }), stopsEarly)
		keys = keys[:offers[i].keys]
	}
	return offer{len(keys), func() node {
		merge := &mergeNode{fanIn: n.fanIn, notes: []string{"stands in for a sort of a union"}}
		for i, o := range offers {
			merge.inputs[i] = o.accept()
		}
		merge.setKeys(keys)
		return merge
	}}
}

// noNulls reports whether a column of a node is known to hold no NULL.
func noNulls(n node, id int) bool {
	switch n := n.(type) {
	case *scanNode:
		return n.info.NoNulls != nil && n.info.NoNulls(id-n.all[0].ID, len(n.sortedBy) > 0 && n.sortedBy[0].ID == id)
	case *filterNode, *limitNode:
		return noNulls(n.common().inputs[0], id)
	case *projectNode:
		below, plain := n.exprs[eval.PositionsOf(n.columns)[id]].Column()
		return plain && noNulls(n.inputs[0], below)
	case *mergeNode:
		for i, input := range n.inputs {
			if !noNulls(input, n.sources[i][id].ID) {
				return false
			}
		}
		return true
	}
	return false
}

// reversible reports whether a node can give exactly its rows from last to first.
func reversible(n node) bool {
	switch n := n.(type) {
	case *scanNode:
		return n.info.Reversible
	case *filterNode, *projectNode, *mergeNode:
		return !slices.ContainsFunc(n.common().inputs, func(input node) bool { return !reversible(input) })
	}
	return false
}

func reverse(root node) {
	walk(root, func(n node) {
		switch n := n.(type) {
		case *scanNode:
			n.reversed = !n.reversed
		case *mergeNode:
			n.reversed, n.keys = !n.reversed, n.keys.reversed()
		}
	})
}
