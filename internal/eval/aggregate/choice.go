package aggregate

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
)

// This file holds the aggregates that choose a row, and give a value of it, of any type.

func bindAnyValue(c *Call, _ string) error {
	state := anyValue{slot: slot{domain: domainOf(c.Args[0].Type)}}
	c.Type, c.State, c.Finish = c.Args[0].Type, state, state.finish
	return nil
}

func bindArgExtreme(c *Call, op string) error {
	key, err := newExtreme(c.Args[1].Type, op == "arg_min")
	state := argExtreme{key: key, chosen: slot{domain: domainOf(c.Args[0].Type)}}
	c.Type, c.State = c.Args[0].Type, state
	c.Finish = func(out *batch.Vector, s Column, from, n int) error {
		return state.chosen.finish(out, s.from(key.words()), from, n)
	}
	return err
}

// anyValue is a slot that keeps the first value that it meets.
type anyValue struct {
	slot
	scattered
	idempotent
}

func (a anyValue) Add(s Column, ids []int32, args []*batch.Vector) error {
	rows := batch.Scratch(s.all.arena, &s.all.work.rows, len(ids))[:0]
	for row, id := range ids {
		if state := s.Of(id); state[1] == 0 {
			if state[1] = 1; id != Skip {
				rows = append(rows, int32(row))
			}
		}
	}
	return a.putRows(s, ids, args[0], rows)
}

func (a anyValue) offer(s Column, id int32, v value) error {
	if state := s.Of(id); state[1] == 0 {
		return a.put(s, state, v)
	}
	return nil
}

func (a anyValue) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		if other := src.Of(from[i]); other[1] != 0 {
			if err := a.offer(dst, id, a.get(src, other)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a anyValue) read(s Column, r *reader) error {
	return r.each(func(id int32) error {
		if r.flag() {
			return a.offer(s, id, r.value(a.domain, 0))
		}
		return nil
	})
}

// argExtreme is the extreme of the second argument, and then a slot for the first, of the same row.
type argExtreme struct {
	key    extreme
	chosen slot
	scattered
	idempotent
}

func (a argExtreme) Empty() []uint64 { return slices.Concat(a.key.Empty(), a.chosen.Empty()) }

func (a argExtreme) Add(s Column, ids []int32, args []*batch.Vector) error {
	keys := a.key.split(args[1], s.all.arena, &s.all.work.words)
	rows, err := a.key.improve(s, ids, &keys)
	if err != nil {
		return err
	}
	n := 0
	for _, row := range rows { // most rows that were outdone need not be copied
		rows[n] = row
		n += oneIf(keys.words[row]^a.key.flip == int64(s.Of(ids[row])[0]))
	}
	return a.chosen.putRows(s.from(a.key.words()), ids, args[0], rows[:n])
}

func (a argExtreme) offer(s Column, id int32, key, v value) error {
	state := s.Of(id)
	if better, err := a.key.offer(s, state, key); err != nil || !better {
		return err
	}
	return a.chosen.put(s, state[a.key.words():], v)
}

func (a argExtreme) Merge(dst Column, ids []int32, src Column, from []int32) error {
	for i, id := range ids {
		if other := src.Of(from[i]); other[1] != 0 {
			if err := a.offer(dst, id, a.key.get(src, other), a.chosen.get(src, other[a.key.words():])); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a argExtreme) write(w *writer, s Column, state []uint64) {
	if a.key.write(w, s, state); state[1] != 0 {
		w.value(a.chosen.domain, a.chosen.get(s, state[a.key.words():]))
	}
}

func (a argExtreme) read(s Column, r *reader) error {
	return r.each(func(id int32) error {
		if r.flag() {
			return a.offer(s, id, r.value(a.key.domain, 1), r.value(a.chosen.domain, 0))
		}
		return nil
	})
}
