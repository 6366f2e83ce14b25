package scan

import (
	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
)

// widens reports whether the values of two types mean the same in their common one.
func widens(a, b arrow.DataType) bool {
	if batch.SameType(a, b) || a.ID() == arrow.NULL || b.ID() == arrow.NULL {
		return true
	}
	if _, _, err := eval.Comparable(refTo(a), refTo(b)); err != nil {
		return false
	}
	fitsFloat := func(t arrow.DataType) bool {
		return eval.IsFloat(t) || arrow.IsInteger(t.ID()) && batch.KindOf(t).Width() < 8
	}
	if eval.IsFloat(a) || eval.IsFloat(b) {
		return fitsFloat(a) && fitsFloat(b)
	}
	x, aIs := a.(*arrow.TimestampType)
	y, bIs := b.(*arrow.TimestampType)
	return aIs == bIs && (!aIs || (x.TimeZone == "") == (y.TimeZone == ""))
}

func refTo(t arrow.DataType) *eval.Expr {
	return eval.Ref(eval.Column{Field: arrow.Field{Name: "widening", Type: t}})
}

// A widener turns one file's values of a column into the table's type. It belongs to one goroutine.
type widener struct {
	from, to arrow.DataType
	node     *eval.Node
	narrow   batch.Vectors
	batch    *batch.Batch
}

// needsWidening reports whether vectors of one type differ from those of a wider one.
func needsWidening(from, to arrow.DataType) bool {
	return batch.KindOf(batch.ValueType(to)) != batch.Bytes && !batch.SameType(batch.ValueType(from), batch.ValueType(to))
}

func newWidener(arena *batch.Arena, from, to arrow.DataType) *widener {
	compiler := eval.Compiler{Arena: arena}
	return &widener{from, to, compiler.Compile(eval.Widen(refTo(batch.ValueType(from)), to)), batch.NewVectors(arena, 1), batch.New(arena, 1)}
}

// widen converts a vector in place.
func (w *widener) widen(v *batch.Vector) error {
	w.narrow[0].Alias(v)
	w.batch.Reset(&w.narrow, v.Len)
	wide, err := w.node.Eval(w.batch)
	if err != nil {
		return err
	}
	wide = wide.Flat()
	valid := wide.Valid // it may be v's own, which Make leaves as it is
	copy(batch.Make[uint8](v, wide.Kind, wide.Len*wide.Kind.Width()), wide.Data)
	v.Len = w.batch.Len
	if valid != nil {
		copy(v.MakeValid(), valid)
	}
	return nil
}

// bound returns a widened copy of some bounds, or nil.
func (w *widener) bound(narrow *batch.Vector) *batch.Vector {
	if narrow == nil {
		return nil
	}
	wide := batch.NewVector(nil)
	wide.Alias(narrow)
	if w.widen(wide) != nil {
		return nil
	}
	return wide
}
