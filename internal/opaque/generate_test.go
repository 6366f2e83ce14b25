package opaque

import (
	"math/rand/v2"
	"reflect"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

var (
	int8Type  = arrow.PrimitiveTypes.Int8
	int16Type = arrow.PrimitiveTypes.Int16
	int32Type = arrow.PrimitiveTypes.Int32
	int64Type = arrow.PrimitiveTypes.Int64
	textType  = arrow.BinaryTypes.String
)

var leafTypes = []arrow.DataType{
	arrow.Null, arrow.FixedWidthTypes.Boolean,
	int8Type, int16Type, int32Type, int64Type,
	arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	arrow.FixedWidthTypes.Float16, arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64,
	&arrow.Decimal32Type{Precision: 9}, &arrow.Decimal64Type{Precision: 18},
	&arrow.Decimal128Type{Precision: 38}, &arrow.Decimal256Type{Precision: 76},
	arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Date64,
	arrow.FixedWidthTypes.Time32s, arrow.FixedWidthTypes.Time64ns,
	arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Duration_ms,
	arrow.FixedWidthTypes.MonthInterval, arrow.FixedWidthTypes.DayTimeInterval, arrow.FixedWidthTypes.MonthDayNanoInterval,
	&arrow.FixedSizeBinaryType{ByteWidth: 0}, &arrow.FixedSizeBinaryType{ByteWidth: 3},
	textType, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
	arrow.BinaryTypes.Binary, arrow.BinaryTypes.LargeBinary, arrow.BinaryTypes.BinaryView,
	arrow.StructOf(),
}

// nestings returns one type of every kind that can contain t.
func nestings(t arrow.DataType) []arrow.DataType {
	optional := arrow.Field{Name: "optional", Type: t, Nullable: true}
	required := arrow.Field{Name: "required", Type: t}
	other := arrow.Field{Name: "other", Type: textType, Nullable: true}
	return []arrow.DataType{
		arrow.ListOf(t), arrow.LargeListOf(t), arrow.ListViewOf(t), arrow.LargeListViewOf(t),
		arrow.FixedSizeListOf(0, t), arrow.FixedSizeListOf(2, t), arrow.FixedSizeListOfNonNullable(3, t),
		arrow.StructOf(optional, other, required), arrow.MapOf(textType, t),
		arrow.SparseUnionOf([]arrow.Field{optional, other, required}, []arrow.UnionTypeCode{5, 127, 0}),
		arrow.DenseUnionOf([]arrow.Field{optional, other, required}, []arrow.UnionTypeCode{9, 2, 4}),
		dictionaryOf(arrow.PrimitiveTypes.Uint8, t), dictionaryOf(int16Type, t),
		dictionaryOf(arrow.PrimitiveTypes.Uint32, t), dictionaryOf(int64Type, t),
		arrow.RunEndEncodedOf(int16Type, t), arrow.RunEndEncodedOf(int32Type, t), arrow.RunEndEncodedOf(int64Type, t),
		&labelType{arrow.ExtensionBase{Storage: t}},
	}
}

func dictionaryOf(index, values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: index, ValueType: values}
}

// labelType is an extension type over any storage.
type labelType struct{ arrow.ExtensionBase }

type labelArray struct{ array.ExtensionArrayBase }

func (*labelType) ArrayType() reflect.Type { return reflect.TypeFor[labelArray]() }
func (*labelType) ExtensionName() string   { return "label" }
func (*labelType) Serialize() string       { return "" }
func (t *labelType) String() string        { return "label<" + t.Storage.String() + ">" }

func (t *labelType) ExtensionEquals(other arrow.ExtensionType) bool {
	return arrow.TypeEqual(t.Storage, other.StorageType())
}

func (*labelType) Deserialize(storage arrow.DataType, _ string) (arrow.ExtensionType, error) {
	return &labelType{arrow.ExtensionBase{Storage: storage}}, nil
}

// A generator makes awkward arrays: every level has an offset, spare slots and
// garbage under its NULLs, and dictionaries and runs repeat their values.
type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

func (g generator) array(t arrow.DataType, n int) arrow.ArrayData {
	return g.field(arrow.Field{Type: t, Nullable: true}, n)
}

func (g generator) field(f arrow.Field, n int) *array.Data {
	if ext, ok := f.Type.(arrow.ExtensionType); ok {
		s := g.field(arrow.Field{Type: ext.StorageType(), Nullable: f.Nullable}, n)
		data := array.NewData(ext, n, s.Buffers(), s.Children(), s.NullN(), s.Offset())
		data.SetDictionary(s.Dictionary())
		return data
	}
	offset := g.IntN(10)
	slots := offset + n + g.IntN(2)
	buffers := []*memory.Buffer{nil}
	var children []arrow.ArrayData
	var values arrow.ArrayData
	hasBitmap := true
	// referent is the field for a child whose NULLs are also the parent's.
	referent := func(c arrow.Field) arrow.Field {
		return arrow.Field{Type: c.Type, Nullable: c.Nullable && f.Nullable}
	}

	switch t := f.Type.(type) {
	case *arrow.NullType:
		return array.NewData(t, n, buffers, nil, n, offset)
	case *arrow.BooleanType:
		buffers = append(buffers, g.noise((slots+7)/8))
	case *arrow.StringViewType, *arrow.BinaryViewType:
		buffers = append(buffers, g.views(slots)...)
	case arrow.BinaryDataType:
		offsets := g.ascending(slots+1, 0, 150)
		buffers = append(buffers, pack(t.Layout().Buffers[1].ByteWidth, offsets), memory.NewBufferBytes(g.text(offsets[slots])))
	case *arrow.FixedSizeListType:
		children = append(children, g.field(t.ElemField(), slots*int(t.Len())))
	case *arrow.ListViewType, *arrow.LargeListViewType:
		width := t.Layout().Buffers[1].ByteWidth
		buffers = append(buffers, pack(width, g.choose(slots, 20)), pack(width, g.choose(slots, 5)))
		children = append(children, g.field(t.(arrow.ListLikeType).ElemField(), 24))
	case arrow.ListLikeType:
		offsets := g.ascending(slots+1, 0, 12)
		buffers = append(buffers, pack(t.Layout().Buffers[1].ByteWidth, offsets))
		children = append(children, g.field(t.ElemField(), offsets[slots]))
	case *arrow.StructType:
		for _, child := range t.Fields() {
			children = append(children, g.field(child, slots))
		}
	case arrow.UnionType:
		hasBitmap = false
		codes, length := g.choose(slots, t.NumFields()), slots
		for i, child := range codes {
			codes[i] = int(t.TypeCodes()[child])
		}
		buffers = append(buffers, pack(1, codes))
		if t.Mode() == arrow.DenseMode {
			offsets := g.ascending(slots+1, 0, 2)
			buffers, length = append(buffers, pack(4, offsets)), offsets[slots]+1
		}
		for _, child := range t.Fields() {
			children = append(children, g.field(referent(child), length))
		}
	case *arrow.RunEndEncodedType:
		hasBitmap = false
		ends := g.ascending(slots+2, 1, 4)
		width := t.RunEnds().(arrow.FixedWidthDataType).Bytes()
		children = append(children,
			array.NewData(t.RunEnds(), slots+1, []*memory.Buffer{nil, pack(width, ends)}, nil, 0, 1),
			g.field(referent(t.Fields()[1]), slots+1))
	case *arrow.DictionaryType:
		buffers = append(buffers, pack(t.Bytes(), g.choose(slots, 8)))
		values = g.field(arrow.Field{Type: t.ValueType, Nullable: f.Nullable}, 8)
	case arrow.FixedWidthDataType:
		buffers = append(buffers, g.noise(slots*t.Bytes()))
	}

	nulls := 0
	if hasBitmap && f.Nullable && g.IntN(4) > 0 {
		bitmap, rate := make([]byte, (slots+7)/8), []float64{0.05, 0.3, 0.9}[g.IntN(3)]
		for i := range slots {
			bitutil.SetBitTo(bitmap, i, g.Float64() > rate)
		}
		buffers[0], nulls = memory.NewBufferBytes(bitmap), array.UnknownNullCount
	}
	data := array.NewData(f.Type, n, buffers, children, nulls, offset)
	data.SetDictionary(values)
	return data
}

// choose returns n numbers below limit.
func (g generator) choose(n, limit int) []int {
	out := make([]int, n)
	for i := range out {
		out[i] = g.IntN(limit)
	}
	return out
}

// ascending returns n numbers whose steps are mostly near the least.
func (g generator) ascending(n, least, most int) []int {
	out, sum := make([]int, n), 0
	for i := range out {
		if g.IntN(8) == 0 {
			sum += least + g.IntN(most-least+1)
		} else {
			sum += least + g.IntN(3)
		}
		out[i] = sum
	}
	return out
}

// noise favours the bytes that make NaNs, negative zeros and repeated values.
func (g generator) noise(size int) *memory.Buffer {
	b := make([]byte, size)
	for i := range b {
		b[i] = []byte{0, 0, 0x80, 0xff, byte(g.Uint32())}[g.IntN(5)]
	}
	return memory.NewBufferBytes(b)
}

func (g generator) text(size int) []byte {
	b := make([]byte, size)
	for i := range b {
		b[i] = "ab\x00"[g.IntN(3)]
	}
	return b
}

// views returns n views and the two data buffers that they share.
func (g generator) views(n int) []*memory.Buffer {
	data, views := [][]byte{g.text(64), g.text(64)}, make([]arrow.ViewHeader, n)
	for i := range views {
		index, offset := g.IntN(2), g.IntN(32)
		if views[i].SetBytes(data[index][offset:][:g.IntN(24)]); !views[i].IsInline() {
			views[i].SetIndexOffset(int32(index), int32(offset))
		}
	}
	return []*memory.Buffer{
		memory.NewBufferBytes(arrow.GetBytes(views)), memory.NewBufferBytes(data[0]), memory.NewBufferBytes(data[1]),
	}
}

// pack returns a buffer of integers of the given width in bytes.
func pack(width int, values []int) *memory.Buffer {
	switch width {
	case 1:
		return packAs[int8](values)
	case 2:
		return packAs[int16](values)
	case 4:
		return packAs[int32](values)
	}
	return packAs[int64](values)
}

func packAs[T arrow.IntType](values []int) *memory.Buffer {
	out := make([]T, len(values))
	for i, v := range values {
		out[i] = T(v)
	}
	return memory.NewBufferBytes(arrow.GetBytes(out))
}

// validatable reports whether arrow-go can validate arrays of type t: it
// refuses every non-empty fixed-size binary array of width zero.
func validatable(t arrow.DataType) bool {
	return !strings.Contains(t.String(), "fixed_size_binary[0]")
}
