package flightio_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/scanner"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func label(n int) string { return fmt.Sprint("the row numbered ", n) }

func labelled(rows int, number func(row int) int) []arrow.RecordBatch {
	return tt.Cut(tt.Batch(tt.Ints("n", rows, number), tt.Strings("s", rows, func(row int) string { return label(number(row)) })), 500)
}

func TestAMessageIsLentIfMostOfItIsWanted(t *testing.T) {
	records := labelled(500, func(row int) int { return row })
	s := scanner.Scan{
		Source:  flightio.Source(serve(t, messagesOf(records).replay).Client, ticket, records[0].Schema()),
		Columns: []int{0, 1}, BatchRows: 2048, NewSieve: func() *scanner.Sieve { return &scanner.Sieve{} },
	}
	must(s.Open(t.Context(), 1))
	defer func() { _ = s.Close() }()
	worker := must(s.NewWorker(nil))
	defer worker.Close()
	must(worker.Claim(t.Context()))
	b, arrays := must(worker.Next()), make([]batch.Array, 2)
	if both, one := b.Lend(arrays, []int{0, 1}), b.Lend(arrays, []int{0}); both < 500*30 || one != 0 {
		t.Errorf("it lends %d bytes for both columns, and %d for the narrow one", both, one)
	}
}

// The second stream starts only when the first has ended, whose messages must then wait, if need be on disk. Its
// rows interleave with the first's, and then go on alone. Strings must outlive the recycled messages.
func TestAMergeOfLentMessagesKeepsItsStrings(t *testing.T) {
	const rows = 60_000
	evens, rest, sent := labelled(rows, func(row int) int { return 2 * row }), labelled(rows+5000, func(row int) int { return row + min(row+1, rows) }), make(chan struct{})
	first := serve(t, func(_ *flight.Ticket, s stream) error {
		defer close(sent)
		return write(s, evens)
	})
	second := serve(t, func(_ *flight.Ticket, s stream) error {
		<-sent
		return write(s, rest)
	})
	inputs := []volley.Plan{volley.From(flightio.Source(first.Client, ticket, evens[0].Schema())), volley.From(flightio.Source(second.Client, ticket, evens[0].Schema()))}
	var got, want []string
	for record, err := range newEngine(t, volley.Config{MemoryLimit: 3 << 20}).Run(t.Context(), volley.Merge(inputs, expr.Asc("n"))) {
		for row := range int(must(record, err).NumRows()) {
			got, want = append(got, record.Column(1).(*array.String).Value(row)), append(want, label(len(want)))
		}
	}
	if len(got) != 2*rows+5000 || !slices.Equal(got, want) {
		t.Errorf("got %d rows, or other strings", len(got))
	}
}
