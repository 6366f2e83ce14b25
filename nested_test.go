package volley_test

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func field(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

// inEachForm gives a column as it is stored, as a slice, among rows that a filter drops, and in the row form of a sort.
func inEachForm(t arrow.DataType, first, values string, rows int, check func(volley.Plan)) {
	whole := tt.Batch(tt.JSON("v", t, first+", "+values), tt.Ints("i", rows+1, rowNumber))
	check(from(tt.JSON("v", t, values), tt.Ints("i", rows, func(row int) int { return row + 1 })))
	check(fromBatches(whole.NewSlice(1, whole.NumRows())))
	check(fromBatches(whole).Filter(col("i").Gt(0)))
	check(fromBatches(whole).Sort(expr.Asc(col("i").Mul(2))).Offset(1))
}

func TestFieldsOfStructs(t *testing.T) {
	inner := arrow.StructOf(field("x", tt.String), field("y", arrow.ListOf(tt.Bool)))
	v := col("v")
	inEachForm(arrow.StructOf(field("a", tt.Decimal(5, 1)), field("b", inner)), "{'a': '9'}",
		"{'a': '1.5', 'b': {'x': 'one', 'y': [false, true]}}, null, {'b': null}, {'b': {'y': []}}", 4, func(p volley.Plan) {
			b := v.Field("b")
			wantInOrder(t, p.Select(v.Field("a"), b.Field("x"), b.Field("y").Element(-1), b.Field("y").Length(), b.IsNull()),
				"1.5 one true 2 false; NULL NULL NULL NULL true; NULL NULL NULL NULL true; NULL NULL NULL 0 false")
			gives(t, p, expr.When(col("i").Lt(2), b.Field("x").Upper()).Else("-"), "ONE; -; -; -")
			refused(t, p, v.Field("c"), `"a", "b"`)
			refused(t, p, v.Element(1), "must be a list")
		})
}

func TestElementsOfLists(t *testing.T) {
	coded := &arrow.DictionaryType{IndexType: tt.Int16, ValueType: tt.String}
	v := col("v")
	for _, list := range []arrow.DataType{arrow.ListOf(tt.String), arrow.LargeListOf(coded), arrow.ListViewOf(tt.String), arrow.LargeListViewOf(tt.String)} {
		inEachForm(list, "['skipped']", "['a', 'b'], ['c', null], [], null", 4, func(p volley.Plan) {
			wantInOrder(t, p.Select(v.Element(col("i")), v.Element(-2), v.Element(0), v.Element(9), v.Element(nil), v.Length()),
				"a a NULL NULL NULL 2; NULL c NULL NULL NULL 2; NULL NULL NULL NULL NULL 0; NULL NULL NULL NULL NULL NULL")
		})
	}
	inEachForm(arrow.FixedSizeListOf(2, tt.Int16), "[8, 9]", "[1, 2], null, [3, 4]", 3, func(p volley.Plan) {
		wantInOrder(t, p.Select(v.Element(2), v.Length()), "2 2; NULL NULL; 4 2")
	})
}

func TestValuesOfMaps(t *testing.T) {
	v := col("v")
	inEachForm(arrow.MapOf(tt.Int16, tt.String), "[{'key': 1, 'value': 'skipped'}]",
		"[{'key': 2, 'value': 'b'}, {'key': 1, 'value': 'a'}, {'key': 1, 'value': 'again'}], [], null, [{'key': 1}, {'key': 4, 'value': 'd'}]", 4, func(p volley.Plan) {
			wantInOrder(t, p.Select(v.MapValue(col("i")), v.MapValue(1), v.MapValue(2), v.MapValue(65537), v.Length()),
				"a a b NULL 3; NULL NULL NULL NULL 0; NULL NULL NULL NULL NULL; d NULL NULL NULL 2")
			refused(t, p, v.MapValue("x"), "int16")
		})
	inEachForm(arrow.MapOf(tt.String, tt.Int16), "[]", "[{'key': 'host', 'value': 7}], [{'key': 'hose', 'value': 8}]", 2, func(p volley.Plan) {
		gives(t, p, v.MapValue("host"), "7; NULL")
	})
}

func TestPartsOfValuesThatNoOneArrayHolds(t *testing.T) {
	skipIfShort(t)
	small := arrow.ListOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: tt.String})
	var batches []arrow.RecordBatch
	for i := range 300 {
		batches = append(batches, tt.Batch(tt.JSON("v", small, fmt.Sprintf("['%d']", i)), tt.Ints("i", 1, func(int) int { return -i })))
	}
	want(t, fromBatches(batches...).Sort(expr.Asc("i")).Offset(1).Agg(expr.Sum(col("v").Element(1).Cast(tt.Int64))), fmt.Sprint(298*299/2))
}
