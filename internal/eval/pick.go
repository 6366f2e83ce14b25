package eval

import (
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A step goes from nested values to a part of each. key is the function's second argument.
//
// Steps work on Arrow arrays, so that a part of a column is read where it lies and the rest is never
// touched. Only values that have been through a join or a sort are first turned back into an array.
type step func(n *Node, s *slots, key *batch.Vector) error

// A picker is what one worker needs for a step.
type picker struct {
	slots      slots
	keys       slots
	owners     []int32
	key, entry *batch.Vector
	column     int
	member     []int // of that column, if the step's result is one

	// The slots hold for this batch, while it has this stamp.
	batch *batch.Batch
	stamp uint64
}

// pick is the steer of a function of a nested value.
func pick(n *Node, b *batch.Batch) error {
	switch _, err := n.locate(b); {
	case errors.Is(err, batch.ErrTooLarge):
		return n.pickApart(b)
	case err != nil:
		return err
	}
	return n.loadPicked(n.out)
}

func (n *Node) loadPicked(dst *batch.Vector) error {
	s := &n.picker.slots
	if n.expr.step != nil {
		return s.Load(dst)
	}
	_, lengths := s.Lists()
	dst.SetIntegers(batch.Int64, lengths)
	dst.Restrict(s.Valid())
	return nil
}

// locate returns the slots of the node's result, or for length those of its argument.
func (n *Node) locate(b *batch.Batch) (*slots, error) {
	if n.picker == nil {
		n.picker = &picker{slots: newSlots(n.arena), keys: newSlots(n.arena), key: batch.NewVector(n.arena), entry: batch.NewVector(n.arena)}
		n.picker.column, n.picker.member = n.member()
	}
	p := n.picker
	if p.batch == b && p.stamp == b.Stamp() {
		return &p.slots, nil
	}
	p.batch = nil
	if err := n.takeStep(b); err != nil {
		return nil, err
	}
	p.batch, p.stamp = b, b.Stamp()
	return &p.slots, nil
}

func (n *Node) takeStep(b *batch.Batch) error {
	p := n.picker
	if p.member != nil {
		if ok, err := p.slots.Assemble(b, p.column, p.member); ok || err != nil {
			return err
		}
	}
	if err := p.enter(n.args[0], b); err != nil || n.expr.step == nil {
		return err
	}
	key, err := n.args[1].Eval(b)
	if err != nil {
		return err
	}
	return n.expr.step(n, &p.slots, key)
}

// member returns the position of a column and the fields that lead from there to the node, if only fields do.
func (n *Node) member() (column int, path []int) {
	for ; n.expr.op == "field" && n.constant == nil; n = n.args[0] {
		fields := batch.StorageType(n.args[0].expr.Type).(*arrow.StructType).Fields()
		path = slices.Insert(path, 0, slices.IndexFunc(fields, func(f arrow.Field) bool { return f.Name == n.expr.args[1].value.text }))
	}
	if _, isColumn := n.expr.Column(); !isColumn {
		return 0, nil
	}
	return n.position, path
}

// enter puts the slots on the values of an argument.
func (p *picker) enter(arg *Node, b *batch.Batch) error {
	if _, isColumn := arg.expr.Column(); isColumn {
		if p.slots.InColumn(b, arg.position) {
			return nil
		}
		if ok, err := p.slots.Assemble(b, arg.position, nil); ok || err != nil {
			return err
		}
	}
	if arg.expr.step != nil && arg.constant == nil {
		if inner, err := arg.locate(b); err != nil || p.slots.Continue(inner) {
			return err
		}
	}
	v, err := arg.Eval(b)
	if err != nil {
		return err
	}
	return p.slots.Decode(v, arg.expr.Type)
}

// pickApart takes the rows one by one, when they do not fit one array together: a dictionary inside them may be too small.
func (n *Node) pickApart(b *batch.Batch) (err error) {
	for i, arg := range n.args {
		if n.inputs[i], err = arg.Eval(b); err != nil {
			return err
		}
	}
	one, only := n.spare(), kernels.Mask(batch.Scratch(n.arena, &n.joint, kernels.MaskWords(b.Len)))
	n.out.StartBlend(batch.KindOf(n.expr.Type), b.Len)
	for row := 0; row < b.Len && err == nil; row++ {
		one.Slice(n.inputs[0].Flat(), row, 1)
		if err = n.picker.slots.Decode(one, n.args[0].expr.Type); err == nil && n.expr.step != nil {
			one.Slice(n.inputs[1].Flat(), row, 1)
			err = n.expr.step(n, &n.picker.slots, one)
		}
		if err == nil {
			err = n.loadPicked(one)
		}
		if clear(only); err == nil {
			only.Set(row)
			err = n.out.Blend(one, only)
		}
	}
	return err
}
