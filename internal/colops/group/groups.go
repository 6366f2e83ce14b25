package group

import (
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// groups is keys and their states.
type groups struct {
	keys         *batch.Store     // nil for a range of ids, and for the one group of no keys
	table        *hashtable.Table // of those, unless they are runs
	first, count int              // without keys
	states       *aggregate.States
	cold         bool         // it leaves the cache between uses
	unread       atomic.Int64 // of the result's groups
}

func (h *Hash) newGroups(cold bool) *groups {
	g := h.newRange(0, 1, cold)
	if h.keys > 0 {
		config := h.query.TableConfig(h.meter, h.keys)
		config.Cold = cold
		g.table = hashtable.New(config)
		g.keys = g.table.Keys()
	}
	return g
}

func (h *Hash) newRange(first, count int, cold bool) *groups {
	return &groups{first: first, count: count, cold: cold, states: aggregate.NewStates(h.meter.Arena, &h.layout)}
}

func (g *groups) len() int {
	if g.keys == nil {
		return g.count
	}
	return g.keys.Len()
}

// bytes estimates the groups' memory, with the room that their buffers have to grow in.
func (g *groups) bytes() int {
	const perCell, perSlot = 8, 24
	size := g.states.Bytes()
	switch {
	case g.keys == nil:
		return size
	case g.table == nil:
	case g.table.IsArray():
		size += perCell * g.len()
	default:
		size += perSlot * g.len()
	}
	return (size + g.keys.Bytes()) * 3 / 2
}

// weight is the number of groups, and more for the parts of their states that grow.
func (g *groups) weight() int { return g.len() + g.states.GrowingBytes()/64 }

// far reports whether the states are probably not in the cache.
func (g *groups) far() bool { return g.cold || g.states.Bytes() > 2*kernels.CacheBytes }

// untouched reports whether the groups are a shared range that no row has reached.
func (g *groups) untouched() bool { return g.table == nil && g.cold && g.states.Bytes() == 0 }

// loadKeys sets vectors to the keys of the selected groups, among the n that start at from.
func (g *groups) loadKeys(keys []*batch.Vector, from, n int, sel batch.Selection) error {
	if g.keys != nil {
		return g.keys.LoadFirst(keys, from, n, sel)
	}
	for _, key := range keys {
		ids := batch.Make[int32](key, batch.Int32, sel.Count(n))
		for i := range ids {
			ids[i] = int32(g.first + from + sel.Row(i))
		}
	}
	return nil
}

func (g *groups) free() {
	if g.states.Free(); g.table != nil {
		g.table.Free()
	} else if g.keys != nil {
		g.keys.Free()
	}
}
