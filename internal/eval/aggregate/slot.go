package aggregate

import "github.com/volley-arrow/volley/batch"

// A slot is one value or none: its word^flip, 1 if it is there, and perhaps the address of its whole.
type slot struct {
	domain
	flip int64
}

func (l slot) Empty() []uint64 { return []uint64{1 << 63, 0, 0}[:l.words()] }

func (l slot) words() int { return 2 + l.wholes() }

// get returns the zero value if there is none.
func (l slot) get(s Column, state []uint64) (v value) {
	if state[1] == 0 {
		return v
	}
	if v.word = int64(state[0]) ^ l.flip; l.continues(v.word) {
		v.whole = s.all.heap.text(state[2])
	}
	return v
}

func (l slot) put(s Column, state []uint64, v value) error {
	if state[0], state[1] = uint64(v.word^l.flip), 1; l.continues(v.word) {
		return s.all.setText(&state[2], v.whole)
	}
	return nil
}

func (l slot) write(w *writer, s Column, state []uint64) {
	if w.number(state[1]); state[1] != 0 {
		w.value(l.domain, l.get(s, state))
	}
}

func (l slot) finish(out *batch.Vector, s Column, from, n int) error {
	err := l.join(out, n, func(i int) value { return l.get(s, s.Of(int32(from+i))) })
	if err == nil {
		setValid(out, s, from, 1, 0)
	}
	return err
}

// putRows puts some rows of a vector, in their order, into their groups' slots.
func (l slot) putRows(s Column, ids []int32, v *batch.Vector, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	picked := vectors(s.all.arena, &s.all.work.chosen, 1)[0]
	picked.Take(v, batch.Selection{Rows: rows})
	all := l.split(picked, s.all.arena, &s.all.work.words)
	for i, row := range rows {
		if err := l.put(s, s.Of(ids[row]), all.at(i)); err != nil {
			return err
		}
	}
	return nil
}
