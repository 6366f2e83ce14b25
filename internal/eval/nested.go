package eval

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

func picking(op string, t arrow.DataType, args []*Expr, s step) *Expr {
	return (&Expr{Type: batch.ValueType(t), op: op, args: args, step: s, steer: pick, slow: true}).seal()
}

func bindField(op string, args []*Expr) (*Expr, error) {
	t, ok := batch.StorageType(args[0].Type).(*arrow.StructType)
	if !ok {
		return nil, fmt.Errorf("%s has the type %s, and must be a struct", args[0], args[0].Type)
	}
	var names []string
	for i, field := range t.Fields() {
		if names = append(names, fmt.Sprintf("%q", field.Name)); field.Name == args[1].value.text {
			return picking(op, field.Type, args, func(_ *Node, s *slots, _ *batch.Vector) error {
				s.Field(i)
				return nil
			}), nil
		}
	}
	return nil, fmt.Errorf("the struct has no such field, only %s", strings.Join(names[:min(len(names), 20)], ", "))
}

func listLength(op string, args []*Expr) *Expr {
	return (&Expr{Type: int64Type, op: op, args: args, steer: pick, slow: true}).seal()
}

func bindElement(op string, args []*Expr) (*Expr, error) {
	t, ok := batch.StorageType(args[0].Type).(arrow.ListLikeType)
	if !ok {
		return nil, fmt.Errorf("%s has the type %s, and must be a list", args[0], args[0].Type)
	}
	if err := accept(args[1:], anInteger); err != nil {
		return nil, err
	}
	return picking(op, t.Elem(), args, func(_ *Node, s *slots, key *batch.Vector) error {
		starts, lengths := s.Lists()
		s.Restrict(key.Valid)
		for i, position := range key.Word(0) {
			// From the end if it is negative; what is outside the list becomes -1.
			position += -1 + (lengths[i]+1)&(position>>63)
			_, inside := bits.Sub64(uint64(position), uint64(lengths[i]), 0)
			starts[i] = (starts[i] + position) | (int64(inside) - 1)
		}
		return s.Elements(starts)
	}), nil
}

func bindMapValue(op string, args []*Expr) (e *Expr, err error) {
	t, ok := batch.StorageType(args[0].Type).(*arrow.MapType)
	if !ok {
		return nil, fmt.Errorf("%s has the type %s, and must be a map", args[0], args[0].Type)
	}
	keyType := batch.ValueType(t.KeyType())
	switch args[1] = adapt(args[1], keyType); {
	case arrow.IsInteger(keyType.ID()) && arrow.IsInteger(args[1].Type.ID()):
		args[1], err = convertTo("try_cast", args[1], keyType)
	case familyOf(keyType) == text && familyOf(args[1].Type) == text:
	case batch.IsOpaque(keyType) || !batch.SameType(keyType, args[1].Type):
		err = fmt.Errorf("the map's keys have the type %s, which %s cannot be looked up in", keyType, args[1].Type)
	}
	if err != nil {
		return nil, err
	}
	return picking(op, t.ItemType(), args, findKey), nil
}

// findKey compares the keys of all the maps at once, and steps to the value of each map's first that is equal.
func findKey(n *Node, s *slots, key *batch.Vector) error {
	p := n.picker
	s.Restrict(key.Valid)
	starts, lengths := s.Lists()
	if err := p.keys.Entries(s, starts, lengths); err != nil {
		return err
	}
	equal := kernels.Mask(batch.Scratch(n.arena, &n.masks, kernels.MaskWords(p.keys.Len())))
	if len(equal) > 0 {
		p.keys.Field(0)
		if err := p.keys.Load(p.entry); err != nil {
			return err
		}
		if key = key.Flat(); key.Const {
			p.key.Slice(key, 0, 1)
		} else {
			owners := batch.Scratch(n.arena, &p.owners, p.keys.Len())
			for row, length := range lengths {
				kernels.Fill(owners[:length], int32(row))
				owners = owners[length:]
			}
			p.key.Take(key, batch.Selection{Rows: p.owners})
		}
		comparison{equal: true}.mark(&n.call, equal, p.entry.Flat(), p.key)
	}
	row, first := 0, int64(0) // the first entry of that row
	for entry := range equal.Marked() {
		if int64(entry) < first {
			continue
		}
		for ; int64(entry) >= first+lengths[row]; row++ {
			first, starts[row] = first+lengths[row], -1
		}
		starts[row] += int64(entry) - first
		row, first = row+1, first+lengths[row]
	}
	kernels.Fill(starts[row:], -1)
	if err := s.Elements(starts); err != nil {
		return err
	}
	s.Field(1)
	return nil
}
