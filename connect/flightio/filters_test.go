package flightio_test

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// A keyType writes a number as JSON, so that the types of one family agree on most of them.
type keyType struct {
	arrow.DataType
	text func(n int) string
}

func keyFamilies() [][]keyType {
	format := func(f string) func(int) string { return func(n int) string { return fmt.Sprintf(f, n) } }
	scaled := func(by int) func(int) string { return func(n int) string { return fmt.Sprint(n * by) } }
	odd := func(usual func(int) string, values ...string) func(int) string {
		return func(n int) string { return append(slices.Clone(values), usual(n))[min(n, len(values))] }
	}
	p, whole, text := arrow.PrimitiveTypes, format("%d"), format("'key %d'")
	return [][]keyType{{
		{p.Int16, odd(whole, "-1")}, {p.Int32, odd(whole, "-1")}, {p.Int64, odd(whole, "-1")}, {p.Uint16, whole}, {p.Uint64, odd(whole, "18446744073709551615")},
		{tt.Decimal(20, 0), odd(format("'%d'"), "'18446744073709551615'")}, {tt.Decimal(38, 25), format("'%d'")}, {&arrow.Decimal32Type{Precision: 8, Scale: 2}, format("'%d'")},
		{p.Float32, odd(whole, "'NaN'", "-0.0")}, {p.Float64, odd(whole, "'NaN'", "0.0")},
	}, {
		{p.Int64, scaled(1_000_003)}, {p.Uint32, scaled(1_000_003)}, {tt.Decimal(18, 1), func(n int) string { return fmt.Sprintf("'%d'", n*1_000_003) }},
	}, {
		{tt.String, text}, {arrow.BinaryTypes.LargeString, text}, {arrow.BinaryTypes.StringView, text}, {&arrow.DictionaryType{IndexType: p.Int16, ValueType: tt.String}, text},
	}, {
		{p.Date32, whole}, {p.Date64, scaled(86_400_000)}, {&arrow.TimestampType{Unit: arrow.Second}, scaled(86_400)}, {&arrow.TimestampType{Unit: arrow.Microsecond}, scaled(86_400_000_000)},
	}, {
		{tt.Bool, func(n int) string { return fmt.Sprint(n%100 == 0) }},
	}}
}

func (k keyType) column(name string, values []int) tt.Column {
	texts := make([]string, len(values))
	for i, n := range values {
		if texts[i] = "null"; n >= 0 {
			texts[i] = k.text(n)
		}
	}
	return tt.JSON(name, k.DataType, strings.Join(texts, ","))
}

// The join of a table at hand, without runtime filters, is the reference.
func TestFiltersLoseNoMatch(t *testing.T) {
	const remoteRows = 1500
	seen, seeds := map[string]int{}, 250
	if testing.Short() {
		seeds = 120
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, families := rand.New(rand.NewPCG(7, uint64(seed))), keyFamilies()
			var picked []int
			for range 1 + random.IntN(150) {
				picked = append(picked, random.IntN(remoteRows)>>(8*random.IntN(2)))
			}
			remote, local := []tt.Column{tt.Ints("row", remoteRows, func(row int) int { return row })}, []tt.Column(nil)
			opts := []volley.JoinOption{volley.BuildRight(), volley.NullsEqual()}[:1+random.IntN(2)]
			for key := range 1 + random.IntN(5)/2 {
				values, wanted := make([]int, remoteRows), []int(nil)
				for row := range values {
					values[row] = (row+1)*(2*key+1)%1400 - 2
				}
				for _, row := range picked {
					wanted = append(wanted, values[row])
				}
				family, name := families[max(random.IntN(7)-2, 0)], fmt.Sprint("k", key)
				remote = append(remote, family[random.IntN(len(family))].column(name, values))
				local = append(local, family[random.IntN(len(family))].column("my "+name, wanted))
				probe := expr.Col(name)
				if key == 2 && random.IntN(2) == 0 {
					probe = expr.Coalesce(probe, probe) // which cannot travel
				}
				opts = append(opts, volley.On(probe, "my "+name))
			}
			table := from(tt.Batch(remote...))
			served := []volley.Plan{table, table.Sort(expr.Desc("row")).Limit(1400), table.Distinct(), volley.Union(table, table)}[max(random.IntN(7)-3, 0)]
			kind := []volley.JoinKind{volley.Inner, volley.Semi, volley.Right}[random.IntN(3)]
			join := func(p volley.Plan) volley.Plan { return p.Join(from(tt.Batch(local...)), kind, opts...) }

			var atServer, atReader volley.Profile
			server, schema := servePlan(t, served, volley.ProfileTo(&atServer))
			source := flightio.Source(server.Client, ticket, schema, flightio.SendFilters([]int{0, 0, 600, 300}[random.IntN(4)]))
			got := must(read(t, join(volley.From(source)), volley.ProfileTo(&atReader), volley.SpillAfter([]int64{0, 0, 1}[random.IntN(3)])))
			want := must(read(t, join(served), volley.Without(volley.RuntimeFilters)))
			server.Kill()
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("got %d rows, want %d\n%v\n%v", len(got), len(want), atReader, atServer)
			}
			if atServer.Root.Rows < remoteRows/2 {
				seen["narrowed"]++
				for _, sign := range []string{"bloom", "bitmap", "range", "spilled", "not distinct", "k0, k1"} {
					seen[sign] += min(strings.Count(atServer.String(), sign)+strings.Count(atReader.Root.Inputs[0].Detail+fmt.Sprint(atReader.Root.Inputs[0].Notes), sign), 1)
				}
			}
		})
	}
	t.Log(seen)
	if slices.Contains([]int{seen["bloom"], seen["bitmap"], seen["spilled"], seen["not distinct"], seen["k0, k1"]}, 0) || seen["narrowed"] < seeds*2/3 {
		t.Errorf("too few filters took effect: %v", seen)
	}
}

func joinWith(remote volley.Plan, keys arrow.RecordBatch) volley.Plan {
	return remote.Join(from(keys), volley.Semi, volley.Using("n")).Agg(expr.CountAll())
}

func TestAFilterIsFoldedToItsLimit(t *testing.T) {
	const rows, keys = 400_000, 20_000
	for _, step := range []int{1, 1_000_003} { // a bitmap, and a Bloom filter
		server, _ := servePlan(t, from(numbers(rows, 0, step)))
		previous := int64(0)
		for _, limit := range []int{0, 20_000, 5_000, 10} {
			var profile volley.Profile
			got := must(read(t, joinWith(fromNumbers(server, flightio.SendFilters(limit)), numbers(keys, 0, 10*step)), volley.ProfileTo(&profile)))
			if got[0] != fmt.Sprint(keys) || profile.RowsScanned <= previous {
				t.Errorf("step %d, limit %d: got %s\n%v", step, limit, got, profile)
			}
			previous = profile.RowsScanned
		}
	}
}

func TestAFilterIsPassedOn(t *testing.T) {
	var first volley.Profile
	origin, _ := servePlan(t, from(numbers(100_000, 0, 1)), volley.ProfileTo(&first))
	relay, _ := servePlan(t, fromNumbers(origin, flightio.SendFilters(0)))
	got := must(read(t, joinWith(fromNumbers(relay, flightio.SendFilters(0)), numbers(10, 0, 100))))
	if origin.Kill(); got[0] != "10" || first.Root.Rows != 10 {
		t.Errorf("got %s\n%v", got, first)
	}
}

// requestOf returns the ticket that a join sends to a server which knows nothing of filters.
func requestOf(t *testing.T, keys arrow.RecordBatch) *flight.Ticket {
	requests := make(chan *flight.Ticket, 1)
	server := serve(t, func(got *flight.Ticket, s stream) error {
		requests <- got
		return write(s, []arrow.RecordBatch{numbers(1000, 0, 1)})
	})
	got := must(read(t, joinWith(fromNumbers(server, flightio.SendFilters(0)), keys)))
	request := <-requests
	if got[0] != "2" || string(request.Ticket) != string(ticket.Ticket) {
		t.Errorf("got %s, for the ticket %q", got, request.Ticket)
	}
	return request
}

func TestNoFilterIsSentUnasked(t *testing.T) {
	server := serve(t, func(got *flight.Ticket, s stream) error {
		if extra := got.ProtoReflect().GetUnknown(); len(extra) > 0 {
			t.Errorf("the request has %q", extra)
		}
		return write(s, []arrow.RecordBatch{numbers(10, 0, 1)})
	})
	must(read(t, joinWith(fromNumbers(server), numbers(2, 0, 1))))
}

// edited returns a request whose filters have been changed, and perhaps given a checksum to match.
func edited(request *flight.Ticket, reseal bool, edit func([]byte) []byte) *flight.Ticket {
	fields := request.ProtoReflect().GetUnknown()
	_, _, n := protowire.ConsumeTag(fields)
	filters, _ := protowire.ConsumeBytes(fields[n:])
	if filters = edit(slices.Clone(filters)); reseal && len(filters) >= 4 {
		filters = filters[:len(filters)-4]
		filters = binary.LittleEndian.AppendUint32(filters, crc32.Checksum(filters, crc32.MakeTable(crc32.Castagnoli)))
	}
	changed := &flight.Ticket{Ticket: request.Ticket}
	changed.ProtoReflect().SetUnknown(protowire.AppendBytes(slices.Clone(fields[:n]), filters))
	return changed
}

func TestDamagedFiltersAreRefused(t *testing.T) {
	server, _ := servePlan(t, from(numbers(1000, 0, 1)))
	for _, keys := range []arrow.RecordBatch{numbers(2, 5, 3), tt.Batch(tt.JSON("n", tt.Decimal(20, 9), "'5', '8'"))} {
		request := requestOf(t, keys)
		if got := must(fetch(t.Context(), server.Client, request)); !slices.Equal(got, []string{"5", "8"}) {
			t.Errorf("got %q", got)
		}
		for at := range len(request.ProtoReflect().GetUnknown()) - 6 {
			for _, edit := range []func([]byte) []byte{
				func(data []byte) []byte { return data[:at] },
				func(data []byte) []byte { data[at] ^= 0x81; return data },
			} {
				if _, err := fetch(t.Context(), server.Client, edited(request, false, edit)); status.Code(err) != codes.InvalidArgument {
					t.Fatalf("at byte %d: got %v", at, err)
				}
				// One that was made wrong on purpose may be another filter, but does no harm.
				if _, err := fetch(t.Context(), server.Client, edited(request, true, edit)); err != nil && status.Code(err) != codes.InvalidArgument {
					t.Fatalf("at byte %d, resealed: got %v", at, err)
				}
			}
		}
		later := edited(request, true, func(data []byte) []byte { data[4]++; return data })
		if got := must(fetch(t.Context(), server.Client, later)); len(got) != 1000 {
			t.Errorf("a later version leaves %d rows", len(got))
		}
		for _, column := range []tt.Column{tt.JSON("n", tt.Int32, "1"), tt.JSON("m", tt.Int64, "1")} {
			other, _ := servePlan(t, from(tt.Batch(column)))
			if _, err := fetch(t.Context(), other.Client, request); status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), `column "n"`) {
				t.Errorf("for another column: got %v", err)
			}
		}
	}
}
