package batch

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/kernels"
)

func Example() {
	columns := Vectors{Of(Int64, []int64{5, 50, 7, 70}), OfStrings([]string{"a", "b", "c", "d"})}
	b := New(nil, len(columns))
	b.Reset(&columns, 4)

	numbers, _ := b.Column(0)
	large := make(kernels.Mask, 1)
	InRange(large, numbers, 10, 100)
	b.Keep(large)

	names, _ := b.Column(1)
	fmt.Printf("%d rows: %s %s\n", b.Len, names.At(0), names.At(1))
	// Output: 2 rows: b d
}

func load(t *testing.T, c tt.Column, from, n int, sel Selection) *Vector {
	t.Helper()
	importer, err := NewImporter(nil, c.DataType())
	v, arrays := NewVector(nil), []Array{{Data: c.Data(), Rows: c.Len()}}
	if Resolve(arrays); err == nil {
		err = importer.Load(v, &arrays[0], from, n, sel)
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func export(t *testing.T, v *Vector, typ arrow.DataType) arrow.Array {
	t.Helper()
	exporter, err := NewExporter(typ)
	if err != nil {
		t.Fatal(err)
	}
	data, err := exporter.Export(nil, v)
	if err != nil {
		t.Fatal(err)
	}
	return array.MakeFromData(data)
}

func TestImportCopiesNothing(t *testing.T) {
	numbers, words := tt.JSON("", tt.Int32, "1, 2, 3"), tt.JSON("", tt.String, "'a', 'bb', 'ccc'")
	if v := load(t, numbers, 1, 2, Selection{}); &v.Data[0] != &numbers.Data().Buffers()[1].Bytes()[4] {
		t.Error("numbers are copied")
	}
	for _, sel := range []Selection{{}, {Rows: []int32{0}}} {
		if v := load(t, words, 1, 2, sel); &v.At(0)[0] != &words.Data().Buffers()[2].Bytes()[1] {
			t.Error("text is copied")
		}
	}
}

func TestDictionaryKeepsItsCodesOnceItPays(t *testing.T) {
	c := tt.Dictionary(tt.JSON("", tt.String, "'a', 'b', 'c'"), "2, 0, 2, 1")
	if load(t, c, 0, 2, Selection{}).Dict != nil || load(t, c, 0, 4, Selection{}).Dict == nil {
		t.Error("three entries are not decoded for two rows and kept for four")
	}
}

func TestEveryFloat16SurvivesImportAndExport(t *testing.T) {
	halves := make([]uint16, 1<<16)
	for i := range halves {
		halves[i] = uint16(i)
	}
	data := array.NewData(arrow.FixedWidthTypes.Float16, len(halves), []*memory.Buffer{nil, memory.NewBufferBytes(View[byte](halves))}, nil, 0, 0)
	v := load(t, tt.Column{Array: array.MakeFromData(data)}, 0, len(halves), Selection{})
	if least := Values[float32](v)[1]; least != 0x1p-24 {
		t.Errorf("the least subnormal is %v", least)
	}
	for i, back := range View[uint16](export(t, v, data.DataType()).Data().Buffers()[1].Bytes()) {
		if isNaN := func(half uint16) bool { return half&0x7fff > 0x7c00 }; back != halves[i] && (!isNaN(back) || !isNaN(halves[i])) {
			t.Fatalf("%#x comes back as %#x", halves[i], back)
		}
	}
}

func TestTextTooFarApartIsCopied(t *testing.T) {
	defer func() { maxSpan = MaxBytes }()
	maxSpan = 8
	c := tt.JSON("", arrow.BinaryTypes.LargeString, "'one', 'two', null, 'three', 'four'")
	for want, rows := range map[string][]int32{`["four" (null) "one"]`: {4, 2, 0}, `["three" "two"]`: {3, 1}} {
		if got := export(t, load(t, c, 0, 5, Selection{Rows: rows}), c.DataType()).String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestViewsInManyBuffers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 300 {
		builder := array.NewStringViewBuilder(memory.DefaultAllocator)
		builder.SetBlockSize(uint(64 << random.IntN(10)))
		least, most, nulls := 13*random.IntN(2), 13+30*random.IntN(2), random.IntN(3)
		for range 1 + random.IntN(300) {
			if random.IntN(4) < nulls {
				builder.AppendNull()
			} else {
				builder.Append(strings.Repeat(string([]byte{byte(255 - random.IntN(3))}), least+random.IntN(most)))
			}
		}
		views := builder.NewStringViewArray()
		var sel Selection
		for row := 0; trial%2 == 1 && row < views.Len(); row += 1 + random.IntN(2) {
			sel.Rows = append(sel.Rows, int32(row))
		}
		v := load(t, tt.Column{Array: views}, 0, views.Len(), sel)
		for i := range sel.Count(views.Len()) {
			if row := sel.Row(i); v.IsNull(i) != views.IsNull(row) || !v.IsNull(i) && string(v.At(i)) != views.Value(row) {
				t.Fatalf("trial %d has %q in row %d, not %q", trial, v.At(i), row, views.Value(row))
			}
		}
	}
}

func TestSlicesOfOneArrayAreNotCopied(t *testing.T) {
	whole := tt.Ints("v", 100, func(row int) int { return row }).Data()
	arrays := []Array{{Data: array.NewSliceData(whole, 10, 20), Rows: 10}, {Data: array.NewSliceData(whole, 20, 30), Rows: 10}}
	Resolve(arrays)
	importer, _ := NewImporter(nil, tt.Int64)
	for skipped := range int32(2) {
		v := NewVector(nil)
		err := importer.LoadScattered(v, arrays, []Place{{0, 8, 2}, {1, skipped, 1}}, 3)
		isView := &v.Data[0] == &whole.Buffers()[1].Bytes()[8*18]
		if err != nil || !slices.Equal(Values[int64](v), []int64{18, 19, 20 + int64(skipped)}) || isView != (skipped == 0) {
			t.Error(err, Values[int64](v), isView)
		}
	}
}

func TestExportLeaksNothingUnderNulls(t *testing.T) {
	v := Of(Int64, []int64{1, 0x5ec2e7, 3})
	v.Valid = kernels.Mask{0b101}
	if got := export(t, v, tt.Int64).(*array.Int64).Int64Values(); !slices.Equal(got, []int64{1, 0, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestHashDependsOnlyOnValues(t *testing.T) {
	hash := func(v *Vector) []uint64 {
		hashes := make([]uint64, v.Len)
		Hash(hashes, []*Vector{v}, 99)
		return hashes
	}
	whole := func(c tt.Column) *Vector { return load(t, c, 0, c.Len(), Selection{}) }
	for _, pair := range [][2]*Vector{
		{Of(Int8, []int8{-3, 4}), Of(Int128, []kernels.Int128{kernels.Wide(int8(-3)), kernels.Wide(int8(4))})},
		{Of(Float32, []float32{0, float32(math.NaN())}), Of(Float64, []float64{math.Copysign(0, -1), -math.NaN()})},
		{whole(tt.JSON("", arrow.BinaryTypes.StringView, "'b', null, null, 'a'")), whole(tt.Dictionary(tt.JSON("", tt.String, "'a', 'b', null"), "1, 2, null, 0"))},
	} {
		if a, b := hash(pair[0]), hash(pair[1]); !slices.Equal(a, b) || a[0] == a[1] {
			t.Errorf("got %x and %x", a, b)
		}
	}
}

func TestStoreWidensDecimals(t *testing.T) {
	store, v := NewStore(nil, 1), NewVector(nil)
	huge := kernels.Int128{Hi: 5}
	for _, part := range []*Vector{Of(Int64, []int64{-1, 2}), Of(Int128, []kernels.Int128{huge}), Of(Int64, []int64{3})} {
		if err := store.Append([]*Vector{part}, part.Len, Selection{}); err != nil {
			t.Fatal(err)
		}
	}
	if err := store.Load(v, 0, 0, 4, Selection{}); err != nil || fmt.Sprint(v.Int128s()) != fmt.Sprint("[-1 2 ", huge, " 3]") {
		t.Errorf("got %v and the error %v", v.Int128s(), err)
	}
}

func TestSizeClasses(t *testing.T) {
	for size := 1; size < 1<<30; size += 1 + size/100 {
		if class := classOf(size); class.bytes() < size || class > 0 && (class-1).bytes() >= size || classOf(class.bytes()) != class {
			t.Fatalf("%d bytes get a block of %d", size, class.bytes())
		}
	}
}

func TestBudgetHoldsAmongGoroutines(t *testing.T) {
	engine := NewBudget(nil, 1<<20)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			arena := NewArena(NewBudget(engine, 600<<10), "grower")
			defer arena.Close()
			var buffer []int64
			var err error
			for err == nil {
				err = Resize(arena, &buffer, len(buffer)+1000)
			}
			if !errors.Is(err, ErrMemoryLimit) || arena.Budget().Peak() > 600<<10 {
				t.Errorf("got the error %v at a peak of %d", err, arena.Budget().Peak())
			}
			if Scratch(arena, &buffer, 1<<20); !errors.Is(arena.Budget().Err(), ErrMemoryLimit) {
				t.Error("scratch beyond the budget goes unreported")
			}
		})
	}
	if group.Wait(); engine.Used() != 0 || engine.Peak() > 1<<20 {
		t.Errorf("%d bytes are in use, after a peak of %d", engine.Used(), engine.Peak())
	}
}

func TestSameType(t *testing.T) {
	zoned := func() arrow.DataType {
		return &arrow.DictionaryType{IndexType: tt.Int32, ValueType: &arrow.TimestampType{Unit: arrow.Second, TimeZone: "UTC"}}
	}
	used := zoned()
	if _, err := used.(*arrow.DictionaryType).ValueType.(*arrow.TimestampType).GetZone(); err != nil {
		t.Fatal(err)
	}
	if !SameType(used, zoned()) || !SameType(arrow.ListOf(tt.Int32), arrow.ListOfField(arrow.Field{Name: "element", Type: tt.Int32})) ||
		SameType(arrow.ListOf(tt.Int32), arrow.ListOf(tt.Int64)) || SameType(arrow.FixedSizeListOf(2, tt.Int32), arrow.FixedSizeListOf(3, tt.Int32)) {
		t.Error("types are told apart by the wrong things")
	}
}
