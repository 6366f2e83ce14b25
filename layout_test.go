package volley_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// overGarbage makes the listed rows of a column NULL, and leaves their values in place.
func overGarbage(c tt.Column, valid byte) tt.Column {
	buffers := append([]*memory.Buffer{memory.NewBufferBytes([]byte{valid})}, c.Data().Buffers()[1:]...)
	return tt.Column{Name: c.Name, Array: array.MakeFromData(array.NewData(c.DataType(), c.Len(), buffers, nil, array.UnknownNullCount, 0))}
}

func TestSlicedDictionaryBesideBooleans(t *testing.T) {
	whole := tt.Batch(
		tt.Dictionary(tt.JSON("color", tt.String, "'rust', 'teal'"), "null, 0, 0, null, 1, 0"),
		tt.JSON("flag", tt.Bool, "true, false, true, false, true, false"))
	wantInOrder(t, fromBatches(whole.NewSlice(3, 5)), "NULL false; teal true")
}

func TestDictionaryThatChanges(t *testing.T) {
	p := fromBatches(
		tt.Batch(tt.Dictionary(tt.JSON("tree", tt.String, "'oak', 'elm'"), "0, 1")),
		tt.Batch(tt.Dictionary(tt.JSON("tree", tt.String, "'fir', 'oak'"), "0, 1")))
	want(t, p.GroupBy("tree").Agg(expr.CountAll()), "elm 1; fir 1; oak 2")
	wantInOrder(t, p.Filter(col("tree").Eq("oak")), "oak; oak")
}

func TestDictionaryWithNullAndRepeatedEntries(t *testing.T) {
	p := from(tt.Dictionary(tt.JSON("metal", tt.String, "'tin', null, 'zinc', 'tin'"), "0, 1, 2, 3, null"))
	want(t, p.Agg(expr.Count("metal"), expr.CountAll()), "3 5")
	want(t, p.GroupBy("metal").Agg(expr.CountAll()), "tin 2; zinc 1; NULL 2")
}

func TestUnusedDictionaryEntryCannotFail(t *testing.T) {
	p := from(tt.Dictionary(tt.JSON("d", tt.Int64, "0, 4"), "1, 1, 1, 1, null"))
	wantInOrder(t, p.Select(expr.Lit(8).IntDiv(col("d"))), "2; 2; 2; 2; NULL")
}

func TestDictionaryIndexOutOfRange(t *testing.T) {
	p := from(tt.Dictionary(tt.JSON("tree", tt.String, "'oak'"), "0, 7"))
	wantError(t, p, volley.ErrCorrupt, "scan batches", `"tree"`)
}

func TestStringViewsThatShareAPrefix(t *testing.T) {
	p := from(tt.JSON("s", arrow.BinaryTypes.StringView, "'rack-b-a', 'rack-a-z', 'rack-b-a-0123', 'rack-b-a-012'"))
	want(t, p.Agg(expr.Min("s"), expr.Max("s")), "rack-a-z rack-b-a-0123")
	wantInOrder(t, p.Filter(col("s").Gt("rack-b-a")), "rack-b-a-0123; rack-b-a-012")
}

func TestGarbageUnderNullCannotFail(t *testing.T) {
	p := from(overGarbage(tt.JSON("v", tt.Int64, "25, 1125899906842624, 0, -9"), 0b1001))
	wantInOrder(t, p.Select(col("v").Mul(col("v")), expr.Lit(225).IntDiv(col("v"))), "625 9; NULL NULL; NULL NULL; 81 -25")
}

func TestSlicedListAsPayload(t *testing.T) {
	lists := tt.Batch(tt.JSON("k", tt.Int64, "1, 2, 3"), tt.JSON("list", arrow.ListOf(tt.Int32), "[10], [20, 21], [30, 31, 32]"))
	for _, side := range []volley.JoinOption{volley.BuildLeft(), volley.BuildRight()} {
		p := fromBatches(lists.NewSlice(2, 3)).Join(from(tt.JSON("k", tt.Int64, "3, 2")), volley.Inner, volley.Using("k"), side)
		want(t, p, "3 [30,31,32]")
	}
}

func TestExtensionAsKey(t *testing.T) {
	const a, b = "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b"
	p := from(tt.JSON("id", extensions.NewUUIDType(), "'"+a+"', '"+b+"', null, '"+a+"'"))
	want(t, p.GroupBy("id").Agg(expr.CountAll()), a+" 2; "+b+" 1; NULL 1")
}

func TestRepeatedFieldNames(t *testing.T) {
	one := func(name, value string) tt.Column { return tt.JSON(name, tt.Int64, value) }
	p := from(one("a", "1"), one("a", "2"), one("a_1", "3"), one("a", "4"))
	wantInOrder(t, p.Select("a", "a_1", "a_2", "a_3"), "1 3 2 4")
}

func TestLargeStringFansOutInBatchesCutByBytes(t *testing.T) {
	const rows, size, limit = 1500, 300 << 10, 32 << 20
	text := strings.Repeat("x", size)
	p := from(tt.Ints("k", rows, func(int) int { return 1 })).
		Join(from(tt.JSON("k", tt.Int64, "1"), tt.Strings("text", 1, func(int) string { return text })), volley.Inner, volley.Using("k"))
	seen := 0
	for record, err := range newEngine(t, volley.Config{MemoryLimit: limit}).Run(t.Context(), p) {
		if err != nil {
			t.Fatal(err)
		}
		if record.NumRows()*size > limit/8 {
			t.Fatalf("a batch has %d rows", record.NumRows())
		}
		for row := range int(record.NumRows()) {
			if seen++; record.Column(1).(*array.String).Value(row) != text {
				t.Fatalf("row %d is altered", seen)
			}
		}
	}
	if seen != rows {
		t.Errorf("got %d rows", seen)
	}
}

func TestOneHugeBatch(t *testing.T) {
	const rows = 10_000_000
	values := make([]byte, rows)
	for i := range values {
		values[i] = byte(i % 5)
	}
	column := array.NewUint8Data(array.NewData(arrow.PrimitiveTypes.Uint8, rows, []*memory.Buffer{nil, memory.NewBufferBytes(values)}, nil, 0, 0))
	lines, profile := profiled(t, from(tt.Column{Name: "v", Array: column}).Filter(col("v").Gt(2)).Agg(expr.Sum("v")), volley.MemoryLimit(1<<20))
	if lines[0] != "14000000" || profile.RowsScanned != rows {
		t.Errorf("got %v from %d rows", lines, profile.RowsScanned)
	}
}
