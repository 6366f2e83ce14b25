package group

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval/aggregate"
	"github.com/volley-arrow/volley/kernels"
)

// An updater adds rows, or other groups, to groups. It holds one worker's scratch.
type updater struct {
	*Hash
	arena          *batch.Arena
	cursor         *hashtable.Cursor
	loaded, picked []*batch.Vector
	scratch        aggregate.Scratch

	ids, skipping, from, carriers []int32
	masks, valid, uncarried       []uint64
}

// find sets u.ids to the groups of n rows, adding those that are new.
func (u *updater) find(g *groups, keys []*batch.Vector, n int) error {
	known := len(u.ids)
	switch ids := batch.Scratch(u.arena, &u.ids, n); {
	case g.table != nil:
		if err := u.cursor.Insert(g.table, ids, keys); err != nil {
			return err
		}
	case len(keys) == 0:
		if n > known { // they are never anything else
			clear(ids)
		}
	default:
		for i, id := range keys[0].Codes()[:len(ids)] {
			ids[i] = id - int32(g.first)
		}
	}
	g.states.WorkIn(&u.scratch)
	if err := g.states.Grow(g.len()); err != nil {
		return err
	}
	if g.far() {
		g.states.Touch(u.ids)
	}
	return nil
}

// fewGroups returns up to how many groups a masked pass for each is quicker than one that scatters.
func fewGroups() int {
	if kernels.Current() == kernels.Portable {
		return 1
	}
	return 6
}

// add adds n rows, given as the spec's inputs.
func (u *updater) add(g *groups, inputs []*batch.Vector, n int) error {
	if err := u.find(g, inputs[:u.keys], n); err != nil {
		return err
	}
	return u.update(g, inputs, 0, g.len())
}

// update adds rows to the groups u.ids, which are all in [from, to).
func (u *updater) update(g *groups, inputs []*batch.Vector, from, to int) (err error) {
	g.states.WorkIn(&u.scratch)
	var rows kernels.Mask
	if u.carried > 0 {
		if rows, err = u.addCarried(g, inputs[u.carried]); err != nil {
			return err
		}
	}
	n, count := len(u.ids), to-from
	few := u.query.Uses(colops.MaskedGroups) && (count == 1 || count <= fewGroups() && n >= 256)
	words := kernels.MaskWords(n)
	if few {
		batch.Scratch(u.arena, &u.masks, (count+1)*words)
		for i := 0; i < count && count > 1; i++ {
			kernels.InRange(u.masks[i*words:], u.ids, int32(from+i), int32(from+i), nil)
		}
	}
	for state, accumulator := range u.layout.Accumulators {
		args, valid := u.argsOf(state, inputs, rows)
		column := g.states.Column(state)
		if few && u.fold(accumulator, column, from, count, args, valid) {
			continue
		}
		if g.far() {
			column.Touch(u.ids)
		}
		if err := accumulator.Add(column, u.without(valid), args); err != nil {
			return err
		}
	}
	return nil
}

// argsOf returns a state's arguments, and those of the valid rows in which none is NULL. A nil mask is all rows.
func (u *updater) argsOf(state int, inputs []*batch.Vector, valid kernels.Mask) ([]*batch.Vector, kernels.Mask) {
	u.picked = u.picked[:0]
	for _, place := range u.args[state] {
		arg := inputs[place]
		if u.picked = append(u.picked, arg); valid == nil {
			valid = arg.Valid
		} else if arg.Valid != nil {
			copy(batch.Scratch(u.arena, &u.valid, len(valid)), valid)
			valid = u.valid
			valid.And(arg.Valid)
		}
	}
	return u.picked, valid
}

// fold adds each group's rows by its mask, and reports false if the accumulator cannot.
func (u *updater) fold(a aggregate.Accumulator, column aggregate.Column, from, groups int, args []*batch.Vector, valid kernels.Mask) bool {
	n, words := len(u.ids), kernels.MaskWords(len(u.ids))
	if groups == 1 {
		return a.Fold(column.Of(int32(from)), args, valid, n)
	}
	for id := range groups {
		rows := kernels.Mask(u.masks[groups*words:])
		copy(rows, u.masks[id*words:])
		if rows.And(valid); !a.Fold(column.Of(int32(from+id)), args, rows, n) {
			return false // at the first group, since it depends only on the argument
		}
	}
	return true
}

// without returns the ids, with those of NULL rows replaced by Skip.
func (u *updater) without(valid kernels.Mask) []int32 {
	if valid == nil {
		return u.ids
	}
	ids := batch.Scratch(u.arena, &u.skipping, len(u.ids))
	copy(ids, u.ids)
	for row := range valid.Unmarked(len(ids)) {
		ids[row] = aggregate.Skip
	}
	return ids
}

// vectorsFor returns vectors to load so many columns into, which are valid until the next call.
func (u *updater) vectorsFor(columns int) []*batch.Vector {
	if u.loaded == nil {
		u.loaded = batch.NewVectors(u.arena, len(u.inputs))
	}
	return u.loaded[:columns]
}

// merge adds the listed groups of src to dst.
func (u *updater) merge(dst, src *groups, from []int32) error {
	keys := u.vectorsFor(u.keys)
	if err := src.loadKeys(keys, 0, src.len(), batch.Selection{Rows: from}); err != nil {
		return err
	}
	if err := u.find(dst, keys, len(from)); err != nil {
		return err
	}
	src.states.Touch(from)
	return u.mergeStates(dst, u.ids, src, from)
}

func (u *updater) mergeStates(dst *groups, ids []int32, src *groups, from []int32) error {
	dst.states.WorkIn(&u.scratch)
	for state, accumulator := range u.layout.Accumulators {
		dst.states.Column(state).Touch(ids)
		src.states.Column(state).Touch(from)
		if err := accumulator.Merge(dst.states.Column(state), ids, src.states.Column(state), from); err != nil {
			return err
		}
	}
	return u.query.Err()
}

// mergeAll adds every group of src to dst, and frees src.
func (u *updater) mergeAll(dst, src *groups) error {
	defer src.free()
	return u.inBatches(0, src.len(), func(from []int32) error { return u.merge(dst, src, from) })
}

// inBatches lists the numbers [first, end), a batch at a time.
func (u *updater) inBatches(first, end int, visit func(from []int32) error) error {
	for ; first < end; first += batch.DefaultRows {
		from := batch.Scratch(u.arena, &u.from, min(batch.DefaultRows, end-first))
		kernels.Count(from, first)
		if err := visit(from); err != nil {
			return err
		}
	}
	return nil
}
