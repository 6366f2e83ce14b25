package eval

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/hashtable"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/kernels"
)

// Up to so many members are tried in turn, which is quicker than a hash table.
const fewWords, fewStrings = 8, 3

// bindIn gives the or of the equalities with each member. The constants are looked up as a set.
func bindIn(n *ast.Node, args []*Expr) (*Expr, error) {
	list, _ := n.Value.(ast.List)
	x := args[0]
	if x.Type.ID() == arrow.NULL && len(list)+len(args) > 1 {
		return nullOf(boolType, x), nil
	}
	var tests []*Expr
	if len(list) > 0 {
		var err error
		if tests, err = inConstants(x, n, list); err != nil {
			return nil, err
		}
	}
	for _, member := range args[1:] {
		test, err := bindComparison("=", []*Expr{x, member})
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	switch len(tests) {
	case 0:
		return literal(scalar{typ: boolType}, n), nil
	case 1:
		return tests[0], nil
	}
	return bindConnective("or", tests)
}

// inConstants returns tests whose or is x in the list.
func inConstants(x *Expr, form *ast.Node, list ast.List) ([]*Expr, error) {
	if batch.IsOpaque(x.Type) {
		return nil, fmt.Errorf("%s cannot be compared", x.Type)
	}
	same, anyNull := make([]scalar, 0, len(list)), false
	var floats []scalar // those that are compared in float64
	var tests []*Expr
	for i, member := range list {
		value, err := goScalar(member)
		if n, ok := member.(*ast.Node); ok {
			value, err = scalarOf(n)
		}
		if err != nil {
			return nil, err
		}
		if x.adapts() { // it takes each member's type in turn
			test, err := bindComparison("=", []*Expr{x, literal(value, list.At(i))})
			if err != nil {
				return nil, err
			}
			tests = append(tests, test)
			continue
		}
		converted, fits := value.as(x.Type)
		if !fits {
			value = value.beside(x.Type)
		}
		switch {
		case value.null:
			anyNull = true
		case fits:
			same = append(same, converted)
		case !related(x.Type, value.typ):
			return nil, fmt.Errorf("%s cannot be compared with %s", x.Type, list.At(i))
		case IsFloat(value.typ):
			floats = append(floats, value)
		case IsFloat(x.Type):
			floats = append(floats, scalar{float: Unscale(value.integer.Float64(), Scale(value.typ))})
		} // no value of x's type equals any other member
	}
	if tests != nil {
		return tests, nil
	}
	test, err := inSet(x, form, same, anyNull)
	if err != nil || floats == nil {
		return []*Expr{test}, err
	}
	asFloat, err := inSet(toFloat64(x), form, floats, false)
	return []*Expr{test, asFloat}, err
}

// inSet tests for values of x's type. With anyNull, what is not found is NULL.
func inSet(x *Expr, form *ast.Node, values []scalar, anyNull bool) (*Expr, error) {
	members, kind := batch.NewVector(nil), batch.KindOf(x.Type)
	storeAll(members, kind, values)
	hash := xxh3.New()
	_, _ = hash.Write(members.Data)
	_, _ = hash.Write(batch.View[byte](members.Ends))
	e := &Expr{Type: boolType, op: "in", form: form, args: []*Expr{x}, members: members, slow: kind == batch.Bytes}
	e.detail = fmt.Sprint(members.Len, members.Kind, anyNull, hash.Sum128())

	var table *hashtable.Table
	if members.Len > fewWords || kind == batch.Bytes && members.Len > fewStrings {
		table, e.slow = hashtable.New(hashtable.Config{Columns: 1}), true
		cursor, part, ids := hashtable.NewCursor(nil), batch.NewVector(nil), make([]int32, batch.DefaultRows)
		for from := 0; from < members.Len; from += len(ids) {
			part.Slice(members, from, min(len(ids), members.Len-from))
			if err := cursor.Insert(table, ids[:part.Len], []*batch.Vector{part}); err != nil {
				return nil, err
			}
		}
	}
	e.newKernel = func() kernel { return (&lookup{members: members, table: table, anyNull: anyNull}).run }
	return e.seal(), nil
}

// A lookup is one worker's search of a set.
type lookup struct {
	members *batch.Vector
	table   *hashtable.Table // nil if they are few
	anyNull bool

	cursor *hashtable.Cursor
	ids    []int32
}

func (l *lookup) run(c *call) error {
	out := c.out.MakeBits(c.n)
	if l.table == nil {
		l.tryEach(c, out)
	} else {
		if l.cursor == nil {
			l.cursor = hashtable.NewCursor(c.arena)
		}
		if err := l.cursor.Find(l.table, batch.Scratch(c.arena, &l.ids, c.n), c.inputs); err != nil {
			return err
		}
		kernels.InRange(out, l.ids, hashtable.Absent, hashtable.Absent, nil)
		out.Not(c.n)
	}
	if l.anyNull {
		c.out.Restrict(out)
	}
	return nil
}

func (l *lookup) tryEach(c *call, out kernels.Mask) {
	clear(out)
	member, marks := c.spare(), c.mask()
	for i := range l.members.Len {
		member.Slice(l.members, i, 1)
		member.Const = true
		comparison{equal: true}.mark(c, marks, c.inputs[0], member)
		out.Or(marks)
	}
}
