package beamio

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/scan"
)

// A graph is a plan in stages.
type graph struct {
	stages []*stage // each after those that it reads from
	result *exchange
	small  bool
}

// An exchangeKind says what one task is given of an exchange.
type exchangeKind uint8

const (
	splits   exchangeKind = iota // one split of some files
	elements                     // one element
	shuffled                     // all the elements of one shard
	side                         // everything
)

// An exchange is rows on their way to a stage, from a table or from other stages.
// As a source it stands for them in plans that are bound and not run.
type exchange struct {
	name   string
	number int // from 1, or 0 for a table
	kind   exchangeKind
	schema *arrow.Schema
	small  bool

	keys      []string // by which it is shuffled or indexed
	shards    int
	witnesses bool                      // see [route]
	addKeys   func(plan.Step) plan.Step // if not nil, computes the keys that are not in the schema

	fields []int // those that travel, ascending
}

func (x *exchange) Info() scan.Info {
	if x.kind == side {
		return scan.Info{Name: x.name, Schema: x.schema, Rows: smallRows}
	}
	return scan.Info{Name: x.name, Schema: x.schema, Rows: scan.UnknownRows}
}

func (x *exchange) Open(context.Context, scan.Request) (scan.Splits, error) {
	return nil, errors.New("a table of a pipeline can be read only by the plan that its query returns")
}

func (x *exchange) standIn() plan.Step { return plan.From{Source: x} }

// exchangeKey is that of the schema's metadata which says whose an element of a shuffle is.
const exchangeKey = "volley:exchange"

// carried returns the schema of the elements.
func (x *exchange) carried() *arrow.Schema {
	var fields []arrow.Field
	for _, field := range x.fields {
		fields = append(fields, x.schema.Field(field))
	}
	if x.kind != shuffled {
		return arrow.NewSchema(fields, nil)
	}
	return arrow.NewSchema(fields, new(arrow.NewMetadata([]string{exchangeKey}, []string{x.name})))
}

// A reader gives the steps that read exchanges.
type reader func(*exchange) plan.Step

// A branch is the work of a task so far.
type branch struct {
	main  []*exchange // one, or the two sides of a join that are shuffled alike
	sides []*exchange
	step  func(reader) plan.Step
}

// A stage is a branch that has ended in an exchange.
type stage struct {
	branch
	to *exchange

	columns []string // that it gives: those that travel, and then any other keys
	route   route
	bound   *plan.Plan
}

func (s *stage) plan(read reader) plan.Step {
	step := s.step(read)
	if s.to.addKeys != nil {
		step = s.to.addKeys(step)
	}
	return plan.Select{Input: step, Columns: columnsNamed(s.columns)}
}

func columnsNamed(names []string) (columns []ast.Expr) {
	for _, name := range names {
		columns = append(columns, ast.Expr(expr.Col(name)))
	}
	return columns
}

func namesOf(schema *arrow.Schema) (names []string) {
	for _, field := range schema.Fields() {
		names = append(names, field.Name)
	}
	return names
}

// bind goes from the last stage to the first, so that each gives only the columns that later ones read.
func (g *graph) bind() (err error) {
	for _, s := range slices.Backward(g.stages) {
		s.columns = namesOf(s.to.carried())
		if s.to.kind == shuffled && s.to.shards > 1 {
			s.route = route{shards: s.to.shards, witnesses: s.to.witnesses}
			for _, key := range s.to.keys {
				if !slices.Contains(s.columns, key) {
					s.columns = append(s.columns, key)
				}
				s.route.keys = append(s.route.keys, slices.Index(s.columns, key))
			}
		}
		if s.bound, err = plan.New(s.plan((*exchange).standIn), 0); err != nil {
			return err
		}
		for _, x := range s.main {
			x.fields = slices.Compact(slices.Sorted(slices.Values(append(x.fields, s.bound.Reads(x)...))))
		}
	}
	return nil
}

func (g *graph) explain() string {
	var text strings.Builder
	for i, s := range g.stages {
		each := [...]string{splits: "split", elements: "element", shuffled: "shard"}[s.main[0].kind]
		fmt.Fprintf(&text, "Stage %d, for each %s, to %s: %s (%s)\n", i+1, each, s.to.name, s.to.describe(), printable(namesOf(s.to.carried())))
		for line := range strings.Lines(s.bound.Explain()) {
			text.WriteString("  " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

func (x *exchange) describe() string {
	switch {
	case x.kind == elements:
		return "a collection"
	case x.kind == side && len(x.keys) == 0:
		return "a side input"
	case x.kind == side:
		return "a side input indexed by " + printable(x.keys)
	case x.shards == 1:
		return "one shard"
	}
	return fmt.Sprintf("%d shards by %s", x.shards, printable(x.keys))
}

func printable(names []string) string { return ast.Printable(strings.Join(names, ", ")) }

func (g *graph) digest() [32]byte { return sha256.Sum256([]byte(g.explain())) }
