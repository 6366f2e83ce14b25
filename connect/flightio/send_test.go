package flightio_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

var statusUnavailable = status.Error(codes.Unavailable, "going down")

// inStruct nests a column, so that it keeps its type on the way through a query.
func inStruct(c tt.Column) tt.Column {
	return tt.Column{Name: c.Name, Array: must(array.NewStructArray([]arrow.Array{c.Array}, []string{"inner"}))}
}

func TestLargeRowsReachADefaultClient(t *testing.T) {
	var texts, lists []string
	for i := range 12 {
		texts = append(texts, "'"+strings.Repeat(string(rune('a'+i)), 600_000)+"'")
		lists = append(lists, "["+texts[i]+"]")
	}
	values, skewed := strings.Join(texts, ","), strings.Repeat("'',", 2000)+strings.Join(texts, ",")
	for name, column := range map[string]tt.Column{
		"text": tt.JSON("v", tt.String, values), "skewed": tt.JSON("v", tt.String, skewed), "views": tt.JSON("v", arrow.BinaryTypes.StringView, values),
		"lists": tt.JSON("v", arrow.ListOf(tt.String), strings.Join(lists, ",")), "list views": tt.JSON("v", arrow.ListViewOf(tt.String), strings.Join(lists, ",")),
		"nested dictionary": inStruct(tt.Dictionary(tt.JSON("v", tt.String, values), "0,1,2,3,4,5,6,7,8,9,10,11")),
		"one row of 3 MB":   tt.Strings("v", 2, func(int) string { return strings.Repeat("x", 3_000_000) }),
	} {
		record := tt.Batch(column)
		server, _ := servePlan(t, from(record))
		if got, err := fetch(t.Context(), server.Client, ticket); err != nil || !slices.Equal(got, tt.Lines(record)) {
			t.Errorf("%s: got %d rows, %v", name, len(got), err)
		}
	}
}

// recorder is the server's side of a call that keeps what is sent.
type recorder struct {
	stream
	ctx  context.Context
	send func(*flight.FlightData) error
}

func (r recorder) Context() context.Context           { return r.ctx }
func (r recorder) Send(data *flight.FlightData) error { return r.send(data) }

func TestRowsOutsideTheResultAreNotSent(t *testing.T) {
	const values = "'the first, which is public', 'the second, which is secret'"
	record := tt.Batch(tt.JSON("v", arrow.BinaryTypes.StringView, values), inStruct(tt.Dictionary(tt.JSON("d", tt.String, values), "0, 1")))
	var sent messages
	stmt := must(newEngine(t, volley.Config{}).Prepare(from(record.NewSlice(0, 1))))
	if err := flightio.Send(recorder{ctx: t.Context(), send: sent.Send}, stmt); err != nil || len(sent) != 3 {
		t.Fatal(len(sent), err)
	}
	for _, data := range sent {
		if bytes.Contains(data.DataBody, []byte("secret")) {
			t.Errorf("it sent %q", data.DataBody)
		}
	}
}

func TestDictionariesThatAreNearlyEqualAreBothSent(t *testing.T) {
	part := func(value string) arrow.RecordBatch {
		return tt.Batch(inStruct(tt.Dictionary(tt.JSON("v", tt.Float64, value), "0")))
	}
	server, _ := servePlan(t, from(part("1"), part("1.000001")), volley.BatchRows(1))
	if got := must(fetch(t.Context(), server.Client, ticket)); len(got) != 2 || got[0] == got[1] {
		t.Errorf("got %q", got)
	}
}

func TestATypeThatArrowCannotWriteIsRefused(t *testing.T) {
	extended := extensions.NewOpaqueType(&arrow.DictionaryType{IndexType: tt.Int32, ValueType: tt.String}, "type", "vendor")
	for _, typ := range []arrow.DataType{extended, arrow.ListOf(extended)} {
		server, schema := servePlan(t, volley.From(scan.Batches(arrow.NewSchema([]arrow.Field{{Name: "odd", Type: typ}}, nil), nil)))
		if _, err := read(t, volley.From(flightio.Source(server.Client, ticket, schema))); status.Code(err) != codes.Unimplemented || !strings.Contains(err.Error(), "odd") {
			t.Errorf("%s: %v", typ, err)
		}
	}
}

func TestAnEmptyResultHasItsSchema(t *testing.T) {
	server, _ := servePlan(t, from(numbers(5, 0, 1)).Filter(expr.Col("n").Lt(0)))
	if got, err := read(t, fromNumbers(server)); err != nil || len(got) > 0 {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsHaveCodes(t *testing.T) {
	failing := func(fail func() error) volley.Plan {
		return volley.From(scan.Stream(numbersSchema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) { yield(nil, fail()) }
		}))
	}
	with := func(err error) volley.Plan { return failing(func() error { return fmt.Errorf("a cause: %w", err) }) }
	rows, n := from(numbers(5, 4, -1)), expr.Col("n")
	for _, c := range []struct {
		plan volley.Plan
		code codes.Code
	}{
		{rows.Filter(n.Eq(expr.Param("p", tt.Int64))), codes.InvalidArgument},
		{rows.Select(n.IntDiv(n)), codes.InvalidArgument},
		{rows.Select(n.Mul(1 << 62)), codes.OutOfRange},
		{volley.Merge([]volley.Plan{rows, rows}, expr.Asc("n")), codes.FailedPrecondition},
		{with(volley.ErrCorrupt), codes.DataLoss},
		{with(volley.ErrMemoryLimit), codes.ResourceExhausted},
		{with(volley.ErrClosed), codes.Unavailable},
		{with(statusUnavailable), codes.Unavailable},
		{with(status.Error(codes.Unauthenticated, "the server's own token")), codes.Internal},
		{with(errors.New(strings.Repeat("é", 1<<20))), codes.Internal},
		{failing(func() error { panic("a bug") }), codes.Internal},
	} {
		server, _ := servePlan(t, c.plan)
		_, err := fetch(t.Context(), server.Client, ticket)
		if status.Code(err) != c.code || len(err.Error()) > 4000 || strings.Contains(err.Error(), "goroutine") {
			t.Errorf("got %.300v, want %v", err, c.code)
		}
	}
	stmt := must(newEngine(t, volley.Config{}).Prepare(rows.Select(n.IntDiv(n))))
	if err := flightio.Send(recorder{ctx: t.Context(), send: new(messages).Send}, stmt); !errors.Is(err, volley.ErrDivideByZero) {
		t.Errorf("the server gets %v", err)
	}
}

func TestASlowClientHoldsNoWorker(t *testing.T) {
	engine := newEngine(t, volley.Config{Workers: 1})
	stmt := must(engine.Prepare(from(numbers(1<<20, 0, 1)).Select(expr.Col("n").Add(1))))
	for _, workers := range []int{1, 3} {
		blocked, gone := make(chan struct{}), make(chan struct{})
		var sending sync.WaitGroup
		sending.Go(func() {
			err := flightio.Send(recorder{ctx: t.Context(), send: func(data *flight.FlightData) error {
				if len(data.DataBody) == 0 {
					return nil
				}
				close(blocked)
				<-gone
				return statusUnavailable
			}}, stmt, volley.Workers(workers))
			if !errors.Is(err, statusUnavailable) {
				t.Errorf("got %v", err)
			}
		})
		<-blocked
		if got, err := tt.Read(t, engine.Run(t.Context(), from(numbers(1<<20, 0, 1)).Agg(expr.Min("n")))); err != nil || got[0] != "0" {
			t.Errorf("got %s, %v", got, err)
		}
		close(gone)
		sending.Wait()
	}
}
