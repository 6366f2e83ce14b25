package beamio

import (
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/scan"
)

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
