package expr_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

type reading struct {
	City    string  `arrow:"city"`
	Celsius float64 `arrow:"celsius"`
}

var readings = volley.From(scan.Structs([]reading{{"Oslo", -5}, {"Lima", 20}, {"Oslo", 10}, {"Lima", 25}}))

func show(p volley.Plan) {
	eng := volley.New(volley.Config{})
	defer func() { _ = eng.Close() }()
	if err := volley.Print(os.Stdout, eng.Run(context.Background(), p)); err != nil {
		log.Print(err)
	}
}

func Example() {
	celsius := expr.Col("celsius")
	show(readings.
		GroupBy(expr.When(celsius.Ge(15), "warm").Else("cold").As("weather")).
		Agg(expr.Avg(celsius).As("mean"), expr.CountAll().Where(celsius.Lt(0)).As("frosts")).
		Sort(expr.Desc("mean")))
	// Output:
	// weather  mean  frosts
	// -------  ----  ------
	// warm     22.5       0
	// cold      2.5       1
}

func ExampleFunc1() {
	bar := expr.Func1("bar", func(celsius float64) string { return strings.Repeat("#", int(celsius+10)/5) })
	show(readings.Select("city", bar(expr.Col("celsius"))))
	// Output:
	// city  bar(celsius)
	// ----  ------------
	// Oslo  #
	// Lima  ######
	// Oslo  ####
	// Lima  #######
}

func ExampleAgg1() {
	squares := expr.Agg1("squares",
		func(sum *float64, v float64) { *sum += v * v },
		func(sum *float64, other float64) { *sum += other },
		func(sum float64) (float64, error) { return sum, nil })
	show(readings.GroupBy("city").Agg(squares("celsius")).Sort(expr.Asc("city")))
	// Output:
	// city  squares(celsius)
	// ----  ----------------
	// Lima              1025
	// Oslo               125
}
