// Command topproducts finds the three products with the most revenue in each region, and joins them to
// their names, in 64 MiB. There are millions of pairs of a region and a product, so the query spills.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/expr"
)

func main() {
	sales := flag.Int("sales", 10_000_000, "about how many sales to make up")
	mermaid := flag.Bool("mermaid", false, "print the profile as a Mermaid diagram")
	flag.Parse()
	folder, err := os.MkdirTemp("", "topproducts")
	if err == nil {
		err = run(context.Background(), os.Stdout, folder, *sales, *mermaid)
		_ = os.RemoveAll(folder)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer, folder string, sales int, mermaid bool) error {
	eng := volley.New(volley.Config{MemoryLimit: 64 << 20})
	defer func() { _ = eng.Close() }()

	if err := writeTables(ctx, eng, folder, sales); err != nil {
		return err
	}
	best, err := bestProducts(ctx, folder)
	if err != nil {
		return err
	}
	var profile volley.Profile
	if err := volley.Print(out, eng.Run(ctx, best, volley.ProfileTo(&profile), volley.ProgressBar(os.Stderr, "ranking"))); err != nil {
		return err
	}
	text := profile.String()
	if mermaid {
		text = profile.Mermaid()
	}
	_, err = fmt.Fprint(out, "\n", text)
	return err
}

// bestProducts joins the products last, when only the winners are left. The planner cannot know how few
// regions there are, so it is told to build the winners, whose ids then filter the scan of the products.
func bestProducts(ctx context.Context, folder string) (volley.Plan, error) {
	tables := map[string]volley.Plan{}
	for _, name := range []string{"sales", "stores", "products"} {
		source, err := parquetio.Open(ctx, filepath.Join(folder, name))
		if err != nil {
			return volley.Plan{}, err
		}
		tables[name] = volley.From(source)
	}
	return tables["sales"].
		Join(tables["stores"], volley.Inner, volley.Using("store_id")).
		GroupBy("region", "product_id").
		Agg(expr.Sum(expr.Col("qty").Mul(expr.Col("price"))).As("revenue")).
		TopN(volley.TopN{N: 3, Per: []string{"region"}, By: []expr.SortKey{expr.Desc("revenue"), expr.Asc("product_id")}, As: "place"}).
		Join(tables["products"], volley.Inner, volley.Using("product_id"), volley.BuildLeft()).
		Select("region", "place", "name", "revenue").
		Sort(expr.Asc("region"), expr.Asc("place")), nil
}
