package volley_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

var orders = from(
	tt.JSON("id", tt.Int64, "1, 2, 3"), tt.JSON("price", tt.Decimal(30, 20), "'1', '2', '3'"),
	tt.JSON("note", tt.String, "'a', 'b', 'c'"), tt.JSON("tags", arrow.ListOf(tt.String), "[], [], []"))

func TestInvalidPlans(t *testing.T) {
	deep, wide, long, bushy := col("id"), col("id"), orders, orders.Select("id")
	for range 3000 {
		deep, long = deep.Add(1), long.Filter().Filter()
	}
	for range 60 {
		wide, bushy = wide.Add(wide), bushy.Join(bushy, volley.Inner, volley.Using("id"))
	}
	for text, p := range map[string]volley.Plan{
		`Filter: no column "pryce"; did you mean "price"?`:  orders.Filter(col("pryce").Gt(1)),
		`Select: no column "NOTE"; did you mean "note"?`:    orders.Select("NOTE"),
		`GroupBy: no column "tag"; did you mean "tags"?`:    orders.GroupBy("tag").Agg(),
		`Agg: no column "ids"; did you mean "id"?`:          orders.Agg(expr.Sum("ids")),
		`Rename: no column "not"; did you mean "note"?`:     orders.Rename("not", "x"),
		`Drop: no column "i"; did you mean "id"?`:           orders.Drop("i"),
		`Join: right side: no column "id"`:                  orders.Join(orders.Select("note"), volley.Inner, volley.Using("id")),
		`Join: two columns are named "price"; rename one`:   orders.Join(orders, volley.Inner, volley.Using("id")),
		`Rename: two columns are named "id"`:                orders.Rename("note", "id"),
		`With: two columns are named "x"`:                   orders.With(col("id").As("x"), col("note").As("x")),
		"note > 1: utf8 cannot be compared with int64":      orders.Filter(col("note").Gt(1)),
		"keys id and x: int64 cannot be compared with utf8": orders.Join(orders.Select(col("note").As("x")), volley.Inner, volley.On("id", "x")),
		"id has the type int64, and a condition must be":    orders.Filter(col("id")),
		"note + 1: + needs numbers":                         orders.Select(col("note").Add(1)),
		"sum(note): sum needs numbers, not utf8":            orders.Agg(expr.Sum("note")),
		"max(tags): values of the type list":                orders.Agg(expr.Max("tags")),
		"which cannot be a key":                             orders.GroupBy("tags").Agg(),
		"the product would have 40 digits after the point":  orders.Select(col("price").Mul(col("price"))),
		`"2026-02-30" is not a date`:                        orders.Select(expr.Date("2026-02-30")),
		`"1e5" is not a decimal`:                            orders.Select(expr.Decimal("1e5")),
		"a struct {} cannot be a value":                     orders.Select(col("id").Eq(struct{}{})),
		`parameter "p" has two types`:                       orders.Select(expr.Param("p", tt.Int64).As("a"), expr.Param("p", tt.String).As("b")),
		"the zero Plan":                                     {},
		"the zero Expr":                                     orders.Filter(expr.Expr{}),
		"the zero Agg":                                      orders.Agg(expr.Agg{}),
		"the source is nil":                                 volley.From(nil),
		"From batches: the source has no schema":            volley.From(scan.Batches(nil, nil)),
		"both BuildLeft and BuildRight":                     orders.Join(orders, volley.Inner, volley.Using("id"), volley.BuildLeft(), volley.BuildRight()),
		"an expression is nested more than 2000 deep":       orders.Select(deep),
		"the expressions have more than 1048576 nodes":      orders.Select(wide),
		"the plan is more than 5000 steps deep":             long,
		"the plan has more than 100000 steps":               bushy,
	} {
		t.Run(text, func(t *testing.T) {
			engine := newEngine(t, volley.Config{})
			_, err := engine.Prepare(p)
			checkError(t, err, volley.ErrInvalidPlan, text)
			_, err = tt.Read(t, engine.Run(t.Context(), p))
			checkError(t, err, volley.ErrInvalidPlan, text)
		})
	}
}

func TestNames(t *testing.T) {
	for names, p := range map[string]volley.Plan{
		"note, id":                 orders.Select([]string{"note", "id"}),
		"key, price, tags":         orders.Rename("id", "key").Drop("note"),
		"id, price, note, tags, n": orders.With(col("id").Add(1).As("n"), col("note").As("price")),
		"(id + 1) * 2, id - (id - 1), note = 'it''s'": orders.Select(col("id").Add(1).Mul(2), col("id").Sub(col("id").Sub(1)), col("note").Eq("it's")),
		"id % 2, sum(price), count(*), top":           orders.GroupBy(col("id").Mod(2)).Agg(expr.Sum("price"), expr.CountAll(), expr.Max("id").As("top")),
	} {
		stmt, err := newEngine(t, volley.Config{}).Prepare(p)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, field := range stmt.Schema().Fields() {
			got = append(got, field.Name)
		}
		if strings.Join(got, ", ") != names {
			t.Errorf("got %q, want %s", got, names)
		}
	}
}

func TestParameters(t *testing.T) {
	stmt, err := newEngine(t, volley.Config{}).Prepare(orders.Filter(col("id").Gt(expr.Param("least", tt.Int16))).Select("id"))
	if err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for least := range 32 {
		group.Go(func() {
			if got, err := tt.Read(t, stmt.Run(t.Context(), volley.Bind("least", least%4))); err != nil || !slices.Equal(got, []string{"1", "2", "3"}[least%4:]) {
				t.Errorf("above %d: got %v and the error %v", least%4, got, err)
			}
		})
	}
	group.Wait()
	if got, err := tt.Read(t, stmt.Run(t.Context(), volley.Bind("least", nil))); got != nil || err != nil {
		t.Errorf("above NULL: got %v and the error %v", got, err)
	}
	for text, opts := range map[string][]volley.Option{
		`parameter "least" has no value`:     nil,
		`no parameter "lest"`:                {volley.Bind("lest", 1)},
		"int16, which does not hold 70000":   {volley.Bind("least", 70000)},
		"int16, which does not hold 1.5":     {volley.Bind("least", 1.5)},
		"BatchRows(-1) is not from 0 to":     {volley.BatchRows(-1)},
		"Workers(1000000) is not from 0 to ": {volley.Workers(1_000_000)},
	} {
		_, err := tt.Read(t, stmt.Run(t.Context(), opts...))
		checkError(t, err, volley.ErrInvalidPlan, text)
	}
}

func TestExplain(t *testing.T) {
	named := func(name string, columns ...tt.Column) volley.Plan {
		record := tt.Batch(columns...)
		return volley.From(scan.Batches(record.Schema(), []arrow.RecordBatch{record}, scan.Named(name)))
	}
	sales := named("sales", tt.Ints("item", 100, rowNumber), tt.Ints("qty", 100, rowNumber), tt.Ints("unused", 100, rowNumber))
	items := named("items", tt.Ints("item", 10, rowNumber), tt.Ints("kind", 10, rowNumber), tt.Ints("size", 10, rowNumber))
	p := items.Join(sales, volley.Inner, volley.Using("item")).
		Filter(col("kind").Eq(7), col("qty").Between(1, 5), expr.Lit(10).IntDiv(col("qty")).Gt(1)).
		GroupBy("size").Agg(expr.Sum("qty").As("total")).
		Join(named("quotas", tt.Ints("quota", 1, rowNumber)), volley.Inner, volley.On("total", "quota"), volley.BuildRight())
	stmt, err := newEngine(t, volley.Config{}).Prepare(p)
	if err != nil {
		t.Fatal(err)
	}
	const outline = `Join inner on total = quota, building the right
│  no runtime filter on total: it is not a function of one scan's row
├─ Aggregate sum(qty) by size
│  └─ Filter
│     │  filter 10 // qty > 1
│     └─ Join inner on item = item, building the left
│        │  no group-join: the groups are not by all of its keys
│        ├─ Scan items (item, size)
│        │     filter kind = 7
│        └─ Scan sales (item, qty)
│              filter qty >= 1 and qty <= 5
│              runtime filter on item
└─ Scan quotas (quota)
`
	if got := stmt.Explain(); got != outline {
		t.Errorf("got\n%s", got)
	}
}

func TestZeroOptionsChangeNothing(t *testing.T) {
	p := volley.From(scan.Batches(thousand.Schema(), []arrow.RecordBatch{thousand}, nil))
	if lines, _ := profiled(t, p.Join(p, volley.Semi, volley.Using("v"), volley.JoinOption{}), nil); len(lines) != 1000 {
		t.Errorf("got %d rows", len(lines))
	}
}
