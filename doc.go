// Package volley runs queries over Apache Arrow data, in pure Go.
//
// Build a [Plan] from a source of package scan and the expressions of package expr, and run it
// on an [Engine], which spreads the work over all cores and keeps it within a memory limit:
//
//	eng := volley.New(volley.Config{})
//	defer eng.Close()
//
//	q := volley.From(sales).
//		Join(volley.From(items).Filter(expr.Col("category").Eq(7)), volley.Inner, volley.Using("item_id")).
//		GroupBy("store_id").
//		Agg(expr.Sum(expr.Col("qty").Mul(expr.Col("price"))).As("revenue")).
//		Sort(expr.Desc("revenue")).Limit(10)
//
//	for batch, err := range eng.Run(ctx, q) { ... }
//
// A batch is valid until the next iteration; Retain keeps it for as long as you like. Inputs are
// never modified. Leaving the loop, an error or a cancelled context stops the work and frees
// everything before the loop ends. An error is yielded once, last.
package volley
