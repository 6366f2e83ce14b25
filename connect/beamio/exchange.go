package beamio

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/plan"
	"github.com/volley-arrow/volley/scan"
)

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

// holding returns a source of some elements of the exchange.
func (x *exchange) holding(batches ...Batch) (scan.Source, error) {
	var records []arrow.RecordBatch
	for _, b := range batches {
		if b.isEmpty() {
			continue
		}
		record, err := b.Record()
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if x.number == 0 { // all the columns of a table are there
		return scan.Batches(x.schema, records, scan.Named(x.name)), nil
	}
	return narrowed{scan.Batches(x.carried(), records, scan.Named(x.name)), x}, nil
}

// A narrowed source claims all the columns of an exchange, which a plan may name, and has those that it reads.
type narrowed struct {
	scan.Source
	x *exchange
}

func (n narrowed) Info() scan.Info {
	return scan.Info{Name: n.x.name, Schema: n.x.schema, Rows: n.Source.Info().Rows}
}

func (n narrowed) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	r.Columns = slices.Clone(r.Columns)
	for i, field := range r.Columns {
		if r.Columns[i] = slices.Index(n.x.fields, field); r.Columns[i] < 0 {
			return nil, fmt.Errorf("column %q was not sent to this stage", n.x.schema.Field(field).Name)
		}
	}
	return n.Source.Open(ctx, r)
}
