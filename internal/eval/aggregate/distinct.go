package aggregate

import (
	"errors"
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/kernels"
)

func bindDistinct(c *Call) error {
	if len(c.Args) == 0 {
		return errors.New("distinct needs an argument")
	}
	for _, arg := range c.Args {
		if batch.IsOpaque(arg.Type) {
			return fmt.Errorf("values of the type %s cannot be compared", arg.Type)
		}
	}
	c.State = distinct{c.State, len(c.State.Empty())}
	return nil
}

// distinct is another state, which is given each value once, and then the group's last entry in a set.
type distinct struct {
	inner Accumulator
	last  int // the word
}

// A set holds the values of all groups. Its entries count from 1, so that 0 is none.
type set struct {
	table  *hashtable.Table // of the group and the value
	before []int32          // for each key, the entry before it in its group
}

func (t *set) bytes() int {
	if t == nil {
		return 0
	}
	const perKey = 4 + 32 // before, and about what the index takes
	return t.table.Keys().Bytes() + perKey*len(t.before)
}

func (t *set) free(arena *batch.Arena) {
	if t != nil {
		t.table.Free()
		batch.Free(arena, &t.before)
	}
}

// set returns the column's set, which is nil until it has a value.
func (c Column) set() *set {
	if c.all.sets == nil {
		return nil
	}
	return c.all.sets[c.number]
}

func (c Column) makeSet(args int) *set {
	all := c.all
	if all.sets == nil {
		all.sets = make([]*set, len(all.layout.Accumulators))
	}
	if all.work.cursor == nil {
		all.work.cursor = hashtable.NewCursor(all.arena)
	}
	if all.sets[c.number] == nil {
		all.sets[c.number] = &set{table: hashtable.New(hashtable.Config{Columns: 1 + args, Arena: all.arena})}
	}
	return all.sets[c.number]
}

func (a distinct) Empty() []uint64 { return append(a.inner.Empty(), 0) }

func (a distinct) Add(s Column, ids []int32, args []*batch.Vector) error {
	arena, work := s.all.arena, &s.all.work
	keys, counted := vectors(arena, &work.keys, 1+len(args)), batch.Selection{}
	if least, _ := kernels.MinMax(ids, nil); least == Skip {
		if counted.Rows = unskipped(batch.Scratch(arena, &work.rows, len(ids)), ids); len(counted.Rows) == 0 {
			return nil
		}
	}
	groups := batch.Make[int32](keys[0], batch.Int32, counted.Count(len(ids)))
	if counted.All() {
		copy(groups, ids)
	} else {
		kernels.Gather(groups, ids, counted.Rows)
	}
	for i, arg := range args {
		keys[1+i].Take(arg, counted)
	}
	return a.insert(s, keys)
}

// unskipped returns, in dst, the rows whose id is not Skip.
func unskipped(dst, ids []int32) []int32 {
	n := 0
	for row, id := range ids {
		dst[n] = int32(row)
		n += int(uint32(^id) >> 31)
	}
	return dst[:n]
}

// insert adds keys, which are a group and a value, to the set, and the new ones to the inner state.
func (a distinct) insert(s Column, keys []*batch.Vector) error {
	arena, work, set := s.all.arena, &s.all.work, s.makeSet(len(keys)-1)
	old := set.table.Len()
	if err := work.cursor.Insert(set.table, batch.Scratch(arena, &work.entries, keys[0].Len), keys); err != nil {
		return err
	}
	n := set.table.Len() - old
	if n == 0 {
		return nil
	}
	if err := batch.Resize(arena, &set.before, old+n); err != nil {
		return err
	}
	added := vectors(arena, &work.picked, len(keys))
	if err := set.table.Keys().LoadFirst(added, old, n, batch.Selection{}); err != nil {
		return err
	}
	ids := batch.Values[int32](added[0])
	for i, id := range ids {
		last := &s.Of(id)[a.last]
		set.before[old+i], *last = int32(*last), uint64(old+i+1)
	}
	return a.inner.Add(s, ids, added[1:])
}

func (distinct) Fold([]uint64, []*batch.Vector, kernels.Mask, int) bool { return false }

func (a distinct) Merge(dst Column, ids []int32, src Column, from []int32) error {
	set, arena, work := src.set(), dst.all.arena, &dst.all.work
	if set == nil {
		return nil
	}
	room := min(batch.DefaultRows, set.table.Len())
	rows, targets := batch.Scratch(arena, &work.rows, room)[:0], batch.Scratch(arena, &work.targets, room)[:0]
	flush := func() error {
		keys := vectors(arena, &work.keys, set.table.Columns())
		copy(batch.Make[int32](keys[0], batch.Int32, len(targets)), targets)
		for column := 1; column < len(keys); column++ {
			if err := set.table.Keys().Load(keys[column], column, 0, set.table.Len(), batch.Selection{Rows: rows}); err != nil {
				return err
			}
		}
		rows, targets = rows[:0], targets[:0]
		return a.insert(dst, keys)
	}
	for i, id := range ids {
		for entry := int32(src.Of(from[i])[a.last]); entry != 0; entry = set.before[entry-1] {
			if rows, targets = append(rows, entry-1), append(targets, id); len(rows) == room {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if len(rows) == 0 {
		return nil
	}
	return flush()
}

func (distinct) Repeat(Column, int, []int64) error { return nil }
