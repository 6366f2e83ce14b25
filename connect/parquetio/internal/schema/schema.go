// Package schema gives the fields of a Parquet file their Arrow types, and says how their leaves
// make up those types.
package schema

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
)

// maxDepth limits how deeply a schema's groups nest.
const maxDepth = 60

// A Node is an Arrow field: a leaf, a struct, or a list or map of its one child.
//
// Each leaf stores a sequence of entries, with two levels each. The entries of any leaf below a
// node tell the node's slots: an entry starts one if its repetition level is at most Repeats and
// its definition level at least Exists, and that slot is NULL if the latter is below Defined.
type Node struct {
	Field    arrow.Field
	Children []*Node
	Leaf     *Leaf // or the first one below

	Repeats, Exists, Defined uint8
}

// A Leaf is a column as it is stored.
type Leaf struct {
	Index   int // among the chunks of a row group
	Type    format.Type
	Width   int // of a value in bytes, or 0 for BOOLEAN and BYTE_ARRAY
	Logical meta.Logical

	MaxRepetition, MaxDefinition uint8
}

// A Schema is the fields of a file.
type Schema struct {
	Arrow  *arrow.Schema
	Fields []*Node
	Leaves []*Leaf
}

// New returns the schema of a footer.
func New(footer *meta.Footer) (*Schema, error) {
	rest := footer.Schema
	root, err := parse(&rest, 0)
	if err != nil {
		return nil, err
	}
	if len(rest) > 0 {
		return nil, meta.Corrupt("the schema has %d elements that belong to no group", len(rest))
	}
	s := &Schema{}
	for _, child := range root.children {
		node, err := s.field(child, levels{})
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", child.Name, err)
		}
		s.Fields = append(s.Fields, node)
	}
	if written := writtenSchema(footer.ArrowSchema); written != nil {
		restoreAll(s.Fields, written.Fields())
	}
	s.Arrow = arrow.NewSchema(fieldsOf(s.Fields), nil)
	return s, nil
}

func fieldsOf(nodes []*Node) []arrow.Field {
	fields := make([]arrow.Field, len(nodes))
	for i, node := range nodes {
		fields[i] = node.Field
	}
	return fields
}

type element struct {
	*meta.Element
	children []*element
}

func parse(rest *[]meta.Element, depth int) (*element, error) {
	switch {
	case len(*rest) == 0:
		return nil, meta.Corrupt("the schema ends inside a group")
	case depth > maxDepth:
		return nil, fmt.Errorf("%w: the schema nests more than %d levels deep", errors.ErrUnsupported, maxDepth)
	}
	e := &element{Element: &(*rest)[0]}
	*rest = (*rest)[1:]
	if depth > 0 && (e.Repetition < format.Required || e.Repetition > format.Repeated) {
		return nil, meta.Corrupt("the field %q is neither required, optional nor repeated", e.Name)
	}
	for range e.Children {
		child, err := parse(rest, depth+1)
		if err != nil {
			return nil, err
		}
		e.children = append(e.children, child)
	}
	return e, nil
}

// levels are those of a place in the schema, as a [Node] has them.
type levels struct{ repeats, exists, defined uint8 }

func (l levels) inList() levels { return levels{l.repeats + 1, l.defined + 1, l.defined + 1} }

func (l levels) node(e *element, t arrow.DataType, children ...*Node) *Node {
	n := &Node{Field: arrow.Field{Name: e.Name, Type: t}, Children: children, Repeats: l.repeats, Exists: l.exists, Defined: l.defined}
	if e.HasID {
		n.Field.Metadata = arrow.NewMetadata([]string{"PARQUET:field_id"}, []string{strconv.FormatInt(e.ID, 10)})
	}
	if len(children) > 0 {
		n.Leaf = children[0].Leaf
	}
	return n
}

// field returns the node of an element. One that is repeated is a list, which cannot be NULL.
func (s *Schema) field(e *element, at levels) (*Node, error) {
	switch e.Repetition {
	case format.Repeated:
		item, err := s.value(e, at.inList())
		if err != nil {
			return nil, err
		}
		return at.node(e, arrow.ListOfField(item.Field), item), nil
	case format.Optional:
		at.defined++
	}
	n, err := s.value(e, at)
	if err == nil {
		n.Field.Nullable = e.Repetition == format.Optional || n.Field.Type.ID() == arrow.NULL
	}
	return n, err
}

// value returns the node of an element whose repetition has been accounted for.
func (s *Schema) value(e *element, at levels) (*Node, error) {
	switch kind := e.Logical.Kind; {
	case len(e.children) == 0:
		return s.leaf(e, at)
	case kind != meta.List && kind != meta.Map:
		return s.group(e, at)
	case len(e.children) != 1 || e.children[0].Repetition != format.Repeated:
		return nil, meta.Corrupt("the list or map %q does not have just one field, which is repeated", e.Name)
	case kind == meta.Map && len(e.children[0].children) != 1: // one without values is a list of its keys
		return s.keyed(e, at)
	}
	return s.list(e, at)
}

func (s *Schema) group(e *element, at levels) (_ *Node, err error) {
	children := make([]*Node, len(e.children))
	for i, child := range e.children {
		if children[i], err = s.field(child, at); err != nil {
			return nil, err
		}
	}
	return at.node(e, arrow.StructOf(fieldsOf(children)...), children...), nil
}

// list follows the format's rules for older writers, whose repeated field is the item and not a wrapper of it.
func (s *Schema) list(e *element, at levels) (item *Node, err error) {
	repeated := e.children[0]
	if len(repeated.children) != 1 || repeated.children[0].Repetition == format.Repeated ||
		repeated.Name == "array" || repeated.Name == e.Name+"_tuple" {
		item, err = s.value(repeated, at.inList())
	} else {
		item, err = s.field(repeated.children[0], at.inList())
	}
	if err != nil {
		return nil, err
	}
	return at.node(e, arrow.ListOfField(item.Field), item), nil
}

func (s *Schema) keyed(e *element, at levels) (*Node, error) {
	pair := e.children[0]
	if len(pair.children) != 2 || pair.children[0].Repetition != format.Required || pair.children[0].Logical.Kind == meta.Null {
		return nil, meta.Corrupt("the map %q does not consist of a required key and a value", e.Name)
	}
	pairs, err := s.group(pair, at.inList())
	if err != nil {
		return nil, err
	}
	n := at.node(e, nil, pairs)
	n.setMap()
	return n, nil
}

// setMap gives a node, and the pairs below it, the types of a map.
func (n *Node) setMap() {
	pairs := n.Children[0]
	t := arrow.MapOf(pairs.Children[0].Field.Type, pairs.Children[1].Field.Type)
	n.Field.Type, pairs.Field = t, t.ElemField()
}

func (s *Schema) leaf(e *element, at levels) (*Node, error) {
	if !e.HasType {
		return nil, meta.Corrupt("the group %q has no fields", e.Name)
	}
	leaf := &Leaf{Index: len(s.Leaves), Type: e.Type, Logical: e.Logical, MaxRepetition: at.repeats, MaxDefinition: at.defined}
	t, err := leaf.arrowType(e.Length)
	if err != nil {
		return nil, err
	}
	n := at.node(e, t)
	n.Leaf, s.Leaves = leaf, append(s.Leaves, leaf)
	return n, nil
}

// Leaves yields the leaves at or below a node.
func (n *Node) Leaves() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if len(n.Children) == 0 {
		return yield(n)
	}
	return !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.walk(yield) })
}
