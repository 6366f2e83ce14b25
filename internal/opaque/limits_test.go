package opaque

import (
	"errors"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// oneList returns an array of one list, which holds all of elements.
func oneList(typ arrow.DataType, elements arrow.ArrayData) arrow.ArrayData {
	buffers := []*memory.Buffer{nil, pack(4, []int{0, elements.Len()})}
	if typ.ID() == arrow.LIST_VIEW {
		buffers = append(buffers, pack(4, []int{elements.Len()}))
	}
	return array.NewData(typ, 1, buffers, []arrow.ArrayData{elements}, 0, 0)
}

func TestTooLarge(t *testing.T) {
	// check wants all the rows of e but the last to fit.
	check := func(t *testing.T, c *Codec, e *encoded) {
		n := len(e.starts)
		if _, err := e.decode(t, c, n); !errors.Is(err, ErrTooLarge) {
			t.Fatalf("%d rows: got %v, want ErrTooLarge", n, err)
		}
		got, err := e.decode(t, c, n-1)
		if err != nil || got.Len() != n-1 {
			t.Fatalf("%d rows: %v", n-1, err)
		}
		if err := array.ValidateFull(got); err != nil {
			t.Fatal(err)
		}
	}
	repeated := func(data arrow.ArrayData, n int) (*Codec, *encoded) {
		c, e := mustNew(t, data.DataType()), new(encoded)
		e.add(c, data, make([]int, n))
		return c, e
	}

	nulls := array.NewNull(1 << 30).Data()
	for _, typ := range []arrow.DataType{arrow.ListOf(arrow.Null), arrow.ListViewOf(arrow.Null)} {
		t.Run(typ.Name(), func(t *testing.T) {
			c, e := repeated(oneList(typ, nulls), 2)
			check(t, c, e)
		})
	}
	t.Run("string", func(t *testing.T) {
		c, e := repeated(fromJSON(t, textType, `["abcde"]`), 3)
		c.root.layout.(*varBinary).offsets.limit = 10 // in place of 2 GiB
		check(t, c, e)
	})
	t.Run("run ends", func(t *testing.T) {
		c, e := repeated(fromJSON(t, arrow.RunEndEncodedOf(int16Type, textType), `["a"]`), 1<<15)
		check(t, c, e)
	})
	for index, capacity := range map[arrow.DataType]int{int8Type: 128, arrow.PrimitiveTypes.Uint8: 256} {
		t.Run(index.Name()+" indices", func(t *testing.T) {
			typ := arrow.ListOf(dictionaryOf(index, int32Type))
			c, e := mustNew(t, typ), new(encoded)
			for _, numbers := range [][]int{sequence(capacity), {0, 1}, {capacity}} {
				values := array.NewData(int32Type, len(numbers), []*memory.Buffer{nil, pack(4, numbers)}, nil, 0, 0)
				e.add(c, oneList(typ, dictionaryOver(index, values)), []int{0})
			}
			check(t, c, e)
		})
	}
}

func TestEmptyUnion(t *testing.T) {
	typ := arrow.SparseUnionOf(nil, nil)
	lists := arrow.ListOf(typ)
	empty := array.NewData(typ, 0, []*memory.Buffer{nil, nil}, nil, 0, 0)
	roundTrip(t, mustNew(t, lists), sequence, oneList(lists, empty))
	var e encoded
	e.addNull()
	if _, err := e.decode(t, mustNew(t, typ), 1); !errors.Is(err, errEmptyUnion) {
		t.Errorf("got %v, want %v", err, errEmptyUnion)
	}
}

type unknownType struct{ arrow.DataType }

func (unknownType) ID() arrow.Type { return 999 }

func TestNewRefuses(t *testing.T) {
	deep := int32Type
	for range maxDepth {
		deep = arrow.ListOf(deep)
	}
	mustNew(t, deep)
	for name, typ := range map[string]arrow.DataType{
		"too deep":      arrow.ListOf(deep),
		"unknown":       arrow.ListOf(unknownType{int32Type}),
		"text indices":  dictionaryOf(textType, textType),
		"text run ends": arrow.RunEndEncodedOf(textType, textType),
	} {
		if _, err := New(typ); err == nil {
			t.Errorf("%s: got no error", name)
		}
	}
}
