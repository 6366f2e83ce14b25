package parquetio_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// orders has NULLs at every depth of a struct, and a required field under them.
func orders(t *testing.T) (stored, original volley.Plan) {
	const rows = 700
	inner := arrow.StructOf(arrow.Field{Name: "zip", Type: tt.Int64}, arrow.Field{Name: "tags", Type: arrow.ListOf(tt.String), Nullable: true})
	outer := arrow.StructOf(arrow.Field{Name: "id", Type: tt.Int64}, arrow.Field{Name: "note", Type: tt.String, Nullable: true}, arrow.Field{Name: "to", Type: inner, Nullable: true})
	values := make([]string, rows)
	for row := range values {
		unless := func(n int, value string) string { return map[bool]string{true: "null", false: value}[row%n == 0] }
		to := fmt.Sprintf("{'zip': %d, 'tags': %s}", row%90, unless(3, []string{"[]", "['a']", "['b', null, 'c']", "[null]"}[row%4]))
		values[row] = unless(7, fmt.Sprintf("{'id': %d, 'note': %s, 'to': %s}", row, unless(11, fmt.Sprintf("'%0200d'", row)), unless(5, to)))
	}
	sorted := scan.SortedBy(expr.Asc("n"))
	original = table(tt.Ints("n", rows, func(row int) int { return row }), tt.JSON("o", outer, strings.Join(values, ", ")))
	file := encode(t, original, parquet.WithDataPageSize(256), parquet.WithBatchSize(50), parquet.WithMaxRowGroupLength(300), parquet.WithDictionaryDefault(false))
	return open(t, filepath.Join(folderOf(t, map[string][]byte{"orders.parquet": file}), "orders.parquet"), sorted), original
}

func TestMembersOfStructs(t *testing.T) {
	stored, original := orders(t)
	o, to := col("o"), col("o").Field("to")
	for _, step := range []func(volley.Plan) volley.Plan{
		func(p volley.Plan) volley.Plan { return p },
		func(p volley.Plan) volley.Plan { return p.Filter(col("n").Mod(4).Ne(1)) },
		func(p volley.Plan) volley.Plan { return p.Filter(to.Field("zip").Gt(30), o.Field("id").Lt(600)) },
		func(p volley.Plan) volley.Plan { return p.Sort(expr.Desc("n")) },
	} {
		for _, columns := range [][]any{
			{"o"}, {"n", to}, {o.Field("id"), o.Field("note"), to.Field("zip")},
			{to.Field("tags"), to.Field("tags").Element(-1), expr.When(col("n").Gt(99), to.Field("tags").Length()).Else(to.Field("zip"))},
		} {
			rows, _ := run(t, step(original).Select(columns...))
			want(t, step(stored).Select(columns...), rows, volley.BatchRows(128))
		}
	}
}

func TestOneMemberIsReadAlone(t *testing.T) {
	stored, _ := orders(t)
	_, all := run(t, stored)
	if _, one := run(t, stored.Agg(expr.Sum(col("o").Field("id")))); one.BytesRead > all.BytesRead/5 {
		t.Errorf("one member takes %d bytes of %d", one.BytesRead, all.BytesRead)
	}
}

func TestARequiredFieldComesOutWithoutNulls(t *testing.T) {
	stored, _ := orders(t)
	for record, err := range newEngine(t, 2).Run(t.Context(), stored) {
		if o := must(record, err).Column(1).(*array.Struct); o.NullN() == 0 || o.Data().Children()[0].NullN() != 0 {
			t.Errorf("the struct has %d NULLs, and its required field %d", o.NullN(), o.Data().Children()[0].NullN())
		}
	}
}
