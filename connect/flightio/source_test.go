package flightio_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/examples/shard"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func mixed() []arrow.RecordBatch {
	part := func(entries string) arrow.RecordBatch {
		return tt.Batch(tt.JSON("n", tt.Int64, "1, null, 3"), tt.JSON("s", tt.String, "'a', 'bc', null"),
			tt.Dictionary(tt.JSON("d", tt.String, entries), "1, 0, null"), tt.JSON("l", arrow.ListOf(tt.Int32), "[1, 2], null, []"))
	}
	return []arrow.RecordBatch{part("'x', 'y'"), part("'x', 'y', 'z'").NewSlice(0, 0), part("'x', 'y', 'z', 'w'"), part("'p', 'q'")}
}

// plainCodec is a client that drops the options of a call.
type plainCodec struct{ flight.Client }

func (c plainCodec) DoGet(ctx context.Context, ticket *flight.Ticket, _ ...grpc.CallOption) (flight.FlightService_DoGetClient, error) {
	return c.Client.DoGet(ctx, ticket)
}

func TestSourceReadsEveryEncoding(t *testing.T) {
	records := mixed()
	for name, opts := range map[string][]ipc.Option{"plain": nil, "lz4": {ipc.WithLZ4()}, "zstd deltas": {ipc.WithZstd(), ipc.WithDictionaryDeltas(true)}} {
		sent := slices.Insert(messagesOf(records, opts...), 1, &flight.FlightData{AppMetadata: []byte("a note")})
		server := serve(t, sent.replay)
		for _, client := range []flight.Client{server.Client, plainCodec{server.Client}} {
			p := volley.From(flightio.Source(client, ticket, records[0].Schema()))
			for _, columns := range [][]string{{"n", "s", "d", "l"}, {"n"}, {"d"}} {
				if got, want := must(read(t, p.Select(columns))), must(read(t, from(records...).Select(columns))); !slices.Equal(got, want) {
					t.Errorf("%s: got %q, want %q", name, got, want)
				}
			}
			if got := must(read(t, p.Agg(expr.CountAll()))); got[0] != "9" {
				t.Errorf("%s: it counts %s rows", name, got)
			}
		}
	}
}

// Apache's streams go in as they are, and out through Send to Arrow's own reader.
func TestCorpus(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(os.Getenv("VOLLEY_CORPUS"), "ipc", "*", "*.stream"))
	if len(paths) == 0 {
		t.Skip("VOLLEY_CORPUS is not set")
	}
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			data := must(os.ReadFile(path))
			schema, records := tt.ReadIPC(t, data)
			if len(records) == 0 {
				return
			}
			source := volley.From(flightio.Source(serve(t, splitStream(data).replay).Client, ticket, schema))
			relay, _ := servePlan(t, source, volley.BatchRows(3))
			got, err := fetch(t.Context(), relay.Client, ticket)
			if want := must(read(t, from(records...), volley.Without(volley.ZeroCopy))); err != nil || !slices.Equal(got, want) {
				t.Errorf("got %q, %v\nwant %q", got, err, want)
			}
		})
	}
}

func TestBrokenStreamsAreErrors(t *testing.T) {
	good := messagesOf([]arrow.RecordBatch{numbers(100, 0, 1)})
	for name, c := range map[string]struct {
		handler shard.Handler
		kind    error
		text    string
	}{
		"nothing":        {messages{}.replay, volley.ErrCorrupt, "without a schema"},
		"no schema":      {good[1:].replay, volley.ErrCorrupt, "does not start with a schema"},
		"two schemas":    {messages{good[0], good[1], good[0]}.replay, volley.ErrCorrupt, "message 2"},
		"other schema":   {messagesOf([]arrow.RecordBatch{tt.Batch(tt.JSON("n", tt.Int32, "1"))}).replay, volley.ErrCorrupt, `"n" of type int32`},
		"short body":     {messages{good[0], {DataHeader: good[1].DataHeader, DataBody: good[1].DataBody[:80]}}.replay, volley.ErrCorrupt, "has 80"},
		"only a body":    {messages{good[0], {DataBody: good[1].DataBody}}.replay, volley.ErrCorrupt, "message 1"},
		"over the limit": {messagesOf([]arrow.RecordBatch{numbers(1<<20, 0, 1)}).replay, nil, "larger than max"},
		"a bomb":         {messagesOf([]arrow.RecordBatch{numbers(1<<21, 0, 0)}, ipc.WithZstd()).replay, volley.ErrMemoryLimit, "message 1"},
		"a failure": {func(ticket *flight.Ticket, s stream) error {
			return errors.Join(good.replay(ticket, s), errors.New("the disk \x1b[2Jbroke"))
		}, nil, `the disk \x1b[2Jbroke`},
	} {
		server := serve(t, c.handler)
		_, err := read(t, fromNumbers(server), volley.MemoryLimit(8<<20))
		if err == nil || c.kind != nil && !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.text) || !strings.Contains(err.Error(), `"rows" at `+server.Address) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := read(t, volley.From(flightio.Source(nil, ticket, numbersSchema))); err == nil || !strings.Contains(err.Error(), "nil") {
		t.Errorf("without a client: got %v", err)
	}
}

func TestAMessageOverTheDefaultLimitIsRead(t *testing.T) {
	server := serve(t, messagesOf([]arrow.RecordBatch{numbers(1<<20, 0, 1)}).replay)
	if got := must(read(t, fromNumbers(server).Agg(expr.Max("n")))); got[0] != fmt.Sprint(1<<20-1) {
		t.Errorf("got %s", got)
	}
}

func TestDamagedBytesNeverPanic(t *testing.T) {
	records, random := mixed(), rand.New(rand.NewPCG(1, 2))
	var mu sync.Mutex
	var sent messages
	server := serve(t, func(ticket *flight.Ticket, s stream) error {
		mu.Lock()
		defer mu.Unlock()
		return sent.replay(ticket, s)
	})
	engine, refused := newEngine(t, volley.Config{MemoryLimit: 64 << 20}), 0
	for round := range 1500 {
		mu.Lock()
		sent = messagesOf(records, append([]ipc.Option{ipc.WithDictionaryDeltas(true)}, []ipc.Option{ipc.WithLZ4()}[:round%2]...)...)
		data := sent[random.IntN(len(sent))]
		if part := [][]byte{data.DataHeader, data.DataBody}[random.IntN(2)]; len(part) > 0 {
			part[random.IntN(len(part))] ^= 1 << random.IntN(8)
		}
		mu.Unlock()
		for _, err := range engine.Run(t.Context(), volley.From(flightio.Source(server.Client, ticket, records[0].Schema()))) {
			if err == nil {
				continue
			}
			if refused++; !errors.Is(err, volley.ErrCorrupt) {
				t.Fatalf("round %d: %v", round, err)
			}
		}
	}
	if refused < 300 {
		t.Errorf("only %d were refused", refused)
	}
}

// endless starts three servers of streams that never end. Their calls have all ended once the group has.
func endless(t *testing.T, calls *sync.WaitGroup) (servers []*shard.Server, merge volley.Plan) {
	var inputs []volley.Plan
	for i := range 3 {
		calls.Add(1)
		servers = append(servers, serve(t, func(_ *flight.Ticket, s stream) error {
			defer calls.Done()
			return ascending(s, math.MaxInt, i, 3)
		}))
		inputs = append(inputs, fromNumbers(servers[i]))
	}
	return servers, volley.Merge(inputs, expr.Asc("n"))
}

func TestStoppingEndsEveryCall(t *testing.T) {
	var calls sync.WaitGroup
	_, merge := endless(t, &calls)
	for _, err := range newEngine(t, volley.Config{}).Run(t.Context(), merge) {
		if err != nil {
			t.Error(err)
		}
		break
	}
	calls.Wait()
}

func TestAKilledServerIsAnError(t *testing.T) {
	var calls sync.WaitGroup
	servers, merge := endless(t, &calls)
	var last error
	for _, last = range newEngine(t, volley.Config{}).Run(t.Context(), merge) {
		servers[1].Kill()
	}
	if status.Code(last) != codes.Unavailable || !strings.Contains(last.Error(), servers[1].Address) {
		t.Errorf("got %v", last)
	}
	calls.Wait()
}

func TestAStalledServerMeetsTheDeadline(t *testing.T) {
	for _, batches := range []int{-1, 0, 3} {
		stalled := serve(t, func(_ *flight.Ticket, s stream) error {
			if batches >= 0 {
				_ = ascending(s, batches, 0, 1)
			}
			<-s.Context().Done()
			return s.Context().Err()
		})
		flowing := serve(t, func(_ *flight.Ticket, s stream) error { return ascending(s, math.MaxInt, 0, 1) })
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		merge := volley.Merge([]volley.Plan{fromNumbers(stalled), fromNumbers(flowing)}, expr.Asc("n"))
		if _, err := tt.Read(t, newEngine(t, volley.Config{MemoryLimit: 16 << 20}).Run(ctx, merge)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("after %d batches: got %v", batches, err)
		}
		cancel()
	}
}

func TestAMergeOfManyStreamsFitsAFewMegabytes(t *testing.T) {
	const streams, batches = 16, 50 // 25 MiB
	var inputs []volley.Plan
	for i := range streams {
		inputs = append(inputs, fromNumbers(serve(t, func(_ *flight.Ticket, s stream) error { return ascending(s, batches, i, streams) })))
	}
	next := int64(0)
	for record, err := range newEngine(t, volley.Config{MemoryLimit: 8 << 20}).Run(t.Context(), volley.Merge(inputs, expr.Asc("n"))) {
		for _, n := range arrow.GetValues[int64](must(record, err).Column(0).Data(), 1) {
			if n != next {
				t.Fatalf("row %d is %d", next, n)
			}
			next++
		}
	}
	if next != streams*batches*4096 {
		t.Errorf("got %d rows", next)
	}
}

func TestWideRowsAndOldDictionariesDoNotPileUp(t *testing.T) {
	var records []arrow.RecordBatch
	for i := range 200 { // 40 MB, in far less than a split of rows
		text := func(int) string { return strings.Repeat(fmt.Sprint(1000+i), 25_000) }
		records = append(records, tt.Batch(tt.Strings("s", 1, text), tt.Dictionary(tt.Strings("d", 1, text), "0")))
	}
	source := flightio.Source(serve(t, messagesOf(records).replay).Client, ticket, records[0].Schema())
	got, err := read(t, volley.From(source).Filter(expr.Col("s").Eq(expr.Col("d"))).Agg(expr.CountAll()), volley.MemoryLimit(4<<20))
	if err != nil || got[0] != "200" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAStringOutlivesItsBatch(t *testing.T) {
	record := tt.Batch(tt.Strings("s", 100_000, func(row int) string { return fmt.Sprint(row) }))
	source := flightio.Source(serve(t, messagesOf(tt.Cut(record, 1000)).replay).Client, ticket, record.Schema())
	var got []string
	for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), volley.From(source), volley.MemoryLimit(2<<20)) {
		for row := range int(must(record, err).NumRows()) {
			got = append(got, record.Column(0).(*array.String).Value(row))
		}
	}
	if !slices.Equal(got, tt.Lines(record)) {
		t.Error("the strings have changed")
	}
}

func TestRetainedOutputStaysAsItWas(t *testing.T) {
	server := serve(t, func(_ *flight.Ticket, s stream) error { return ascending(s, 100, 0, 1) })
	var kept []arrow.RecordBatch
	for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), fromNumbers(server), volley.MemoryLimit(2<<20)) {
		must(record, err).Retain()
		kept = append(kept, record)
	}
	var got []int64
	for _, record := range kept {
		got = append(got, arrow.GetValues[int64](record.Column(0).Data(), 1)...)
	}
	if !slices.Equal(got, arrow.GetValues[int64](numbers(100*4096, 0, 1).Column(0).Data(), 1)) {
		t.Error("the batches have changed")
	}
}
