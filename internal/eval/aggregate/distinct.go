package aggregate

import (
	"errors"
	"fmt"
	"math"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func bindDistinct(c *Call) error {
	switch {
	case len(c.Args) == 0:
		return errors.New("distinct needs an argument")
	case ignoresRepeats(c.State):
		return nil
	}
	state := distinct{inner: c.State, last: len(c.State.Empty()), args: len(c.Args)}
	for i, arg := range c.Args {
		if state.domains[i] = domainOf(arg.Type); state.domains[i].nested {
			return fmt.Errorf("values of the type %s cannot be compared", arg.Type)
		}
	}
	c.State = state
	return nil
}

// IsDistinct reports whether the call keeps a set of its arguments' values.
func (c *Call) IsDistinct() bool {
	_, ok := c.State.(distinct)
	return ok
}

// OfDistinctRows returns a call that has c's result when each value of the arguments comes once in its group,
// and that keeps no set. It returns nil if there is none.
func (c *Call) OfDistinctRows() *Call {
	state, ok := c.State.(distinct)
	switch {
	case ok && !c.Stores:
		plain := *c
		plain.State = state.inner
		return &plain
	case !ok && ignoresRepeats(c.State):
		return c
	}
	return nil
}

// distinct is another state, which is given each value once, and then the group's last entry in a set.
type distinct struct {
	inner   Accumulator
	last    int // which word of the state has that entry
	args    int // how many
	domains [mostArgs]domain
	scattered
	idempotent
}

func (a distinct) Empty() []uint64 { return append(a.inner.Empty(), 0) }

func (a distinct) Add(s Column, ids []int32, args []*batch.Vector) error {
	arena, work := s.all.arena, s.all.work
	keys, counted := vectors(arena, &work.keys, 1+len(args)), batch.Selection{}
	if least, _ := kernels.MinMax(ids, nil); least == Skip {
		if counted = s.all.selectGroups(ids, 0, math.MaxInt32); len(counted.Rows) == 0 {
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

// insert adds keys, which are a group and a value, to the set, and the new ones to the inner state.
func (a distinct) insert(s Column, keys []*batch.Vector) error {
	arena, work, set := s.all.arena, s.all.work, s.makeSet(len(keys)-1)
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
	added := vectors(arena, &work.added, len(keys))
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

func (a distinct) Merge(dst Column, ids []int32, src Column, from []int32) error {
	return a.drain(src, from, dst.all, func(owners []int32, values []*batch.Vector) error {
		kernels.Gather(owners, ids, owners)
		return a.Add(dst, owners, values)
	})
}

func (a distinct) Drain(s Column, groups []int32, emit Emit) error {
	return a.drain(s, groups, s.all, emit)
}

// drain works in the scratch and the arena of some states, which may outlive those that it reads.
func (a distinct) drain(s Column, groups []int32, in *States, emit Emit) error {
	set, arena, work := s.set(), in.arena, in.work
	if set == nil {
		return nil
	}
	room, values := min(batch.DefaultRows, set.table.Len()), vectors(arena, &work.drained, a.args)
	rows, owners := batch.Scratch(arena, &work.chain, room)[:0], batch.Scratch(arena, &work.owners, room)[:0]
	flush := func() error {
		for i, v := range values {
			if err := set.table.Keys().Load(v, 1+i, 0, set.table.Len(), batch.Selection{Rows: rows}); err != nil {
				return err
			}
		}
		defer func() { rows, owners = rows[:0], owners[:0] }()
		return emit(owners, values)
	}
	for i, group := range groups {
		for entry := int32(s.Of(group)[a.last]); entry != 0; entry = set.before[entry-1] {
			if rows, owners = append(rows, entry-1), append(owners, int32(i)); len(rows) == room {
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

func (a distinct) Refill(s Column, ids []int32, values []*batch.Vector) error {
	return a.Add(s, ids, values)
}

func (a distinct) Inner() Accumulator { return a.inner }

// write writes the values in runs, which bounds the scratch.
func (a distinct) write(w *writer, s Column, state []uint64) {
	set, loaded := s.set(), vectors(w.arena, &w.work.keys, 1)[0]
	for entry := int32(state[a.last]); entry != 0 && w.err == nil; {
		rows := batch.Scratch(w.arena, &w.work.rows, min(distinctRun, set.table.Len()))[:0]
		for ; entry != 0 && len(rows) < distinctRun; entry = set.before[entry-1] {
			rows = append(rows, entry-1)
		}
		w.number(uint64(len(rows)))
		for i, d := range a.domains[:a.args] {
			if err := set.table.Keys().Load(loaded, 1+i, 0, set.table.Len(), batch.Selection{Rows: rows}); err != nil {
				w.err = err
				return
			}
			all := d.split(loaded, w.arena, &w.work.words)
			for row := range rows {
				w.value(d, all.at(row))
			}
		}
	}
}

// distinctRun is the most values in a stored run.
const distinctRun = 1024

func (a distinct) read(s Column, r *reader) error {
	var ids []int32 // of fewer than two runs
	var pending [mostArgs][]value
	flush := func() error {
		keys := vectors(s.all.arena, &s.all.work.keys, 1+a.args)
		copy(batch.Make[int32](keys[0], batch.Int32, len(ids)), ids)
		for i, d := range a.domains[:a.args] {
			if err := d.join(keys[1+i], len(ids), func(row int) value { return pending[i][row] }); err != nil {
				return err
			}
			pending[i] = pending[i][:0]
		}
		ids = ids[:0]
		return a.insert(s, keys)
	}
	err := r.each(func(id int32) error {
		for r.more() {
			n := r.number(1, distinctRun)
			for i, d := range a.domains[:a.args] {
				for range n {
					pending[i] = append(pending[i], r.value(d, i))
				}
			}
			for range n {
				ids = append(ids, id)
			}
			if len(ids) >= distinctRun {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	return flush()
}
