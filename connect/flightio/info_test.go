package flightio_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/flightio"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// infoOf returns a FlightInfo whose tickets are the numbers from 0 on.
func infoOf(endpoints int, locations ...string) *flight.FlightInfo {
	info := &flight.FlightInfo{Schema: flight.SerializeSchema(numbersSchema, memory.DefaultAllocator)}
	for i := range endpoints {
		e := &flight.FlightEndpoint{Ticket: &flight.Ticket{Ticket: fmt.Append(nil, i)}}
		for _, uri := range locations {
			e.Location = append(e.Location, &flight.Location{Uri: uri})
		}
		info.Endpoint = append(info.Endpoint, e)
	}
	return info
}

func numberOf(ticket *flight.Ticket) int { return must(strconv.Atoi(string(ticket.Ticket))) }

// hundreds sends the hundred numbers that its ticket stands for.
func hundreds(ticket *flight.Ticket, s stream) error {
	return write(s, tt.Cut(numbers(100, 100*numberOf(ticket), 1), 7))
}

func TestEndpointsAsSplits(t *testing.T) {
	server, want := serve(t, hundreds), tt.Lines(numbers(3000, 0, 1))
	ordered := infoOf(30, flight.LocationReuseConnection)
	ordered.Ordered = true
	for name, p := range map[string]volley.Plan{
		"in any order": volley.From(must(flightio.Endpoints(server.Client, infoOf(30), nil))).Sort(expr.Asc("n")),
		"ordered":      volley.From(must(flightio.Endpoints(server.Client, ordered, nil))),
		"sorted":       volley.From(must(flightio.Endpoints(server.Client, infoOf(30), nil, scan.SortedBy(expr.Asc("n"))))),
	} {
		if got, err := read(t, p); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %d rows, %v", name, len(got), err)
		}
	}
}

func TestEndpointsAreReadAtOnce(t *testing.T) {
	var waiting sync.WaitGroup
	waiting.Add(4)
	server := serve(t, func(ticket *flight.Ticket, s stream) error {
		waiting.Done()
		waiting.Wait()
		return hundreds(ticket, s)
	})
	if got := must(read(t, volley.From(must(flightio.Endpoints(server.Client, infoOf(4), nil))))); len(got) != 400 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestEndpointsAsInputs(t *testing.T) {
	server := serve(t, func(ticket *flight.Ticket, s stream) error {
		return write(s, []arrow.RecordBatch{numbers(100, numberOf(ticket), 20)})
	})
	for _, endpoints := range []int{0, 20} {
		got := must(read(t, volley.Merge(must(flightio.Inputs(server.Client, infoOf(endpoints), nil)), expr.Asc("n"))))
		if !slices.Equal(got, tt.Lines(numbers(100*endpoints, 0, 1))) {
			t.Errorf("%d endpoints give %d rows", endpoints, len(got))
		}
	}
}

func TestOneEndpointFailsTheSource(t *testing.T) {
	server := serve(t, func(ticket *flight.Ticket, s stream) error {
		if numberOf(ticket) == 17 {
			return errors.New("it is gone")
		}
		return hundreds(ticket, s)
	})
	_, err := read(t, volley.From(must(flightio.Endpoints(server.Client, infoOf(30), nil))))
	if err == nil || !strings.Contains(err.Error(), "endpoint 17,") || !strings.Contains(err.Error(), "it is gone") {
		t.Errorf("got %v", err)
	}
}

func TestLocations(t *testing.T) {
	good, dead := serve(t, hundreds), serve(t, hundreds)
	dead.Kill()
	halfway := serve(t, func(ticket *flight.Ticket, s stream) error {
		return errors.Join(hundreds(ticket, s), statusUnavailable)
	})
	connect := func(_ context.Context, location string) (flight.Client, error) {
		if client := map[string]flight.Client{"good": good.Client, "dead": dead.Client, "halfway": halfway.Client}[location]; client != nil {
			return client, nil
		}
		return nil, errors.New("not ours")
	}
	for locations, fault := range map[string]string{
		"good": "", "other dead good": "", "other dead": `at "dead": rpc error`, "other": `at "other": not ours`,
		"halfway good": `at "halfway"`, // to start again would repeat rows
	} {
		got, err := read(t, volley.From(must(flightio.Endpoints(nil, infoOf(1, strings.Fields(locations)...), connect))))
		if fault == "" && (err != nil || len(got) != 100) || fault != "" && !strings.Contains(fmt.Sprint(err), fault) {
			t.Errorf("%s: got %d rows, %v", locations, len(got), err)
		}
	}
}

func TestANamedLocationNeedsConnect(t *testing.T) {
	asked, named := serve(t, hundreds), serve(t, func(*flight.Ticket, stream) error {
		t.Error("it was dialled")
		return nil
	})
	uri := "grpc+tcp://" + named.Address
	if _, err := flightio.Endpoints(asked.Client, infoOf(1, uri), nil); err == nil || !strings.Contains(err.Error(), uri) {
		t.Errorf("got %v", err)
	}
	if got := must(read(t, volley.From(must(flightio.Endpoints(asked.Client, infoOf(1, uri, flight.LocationReuseConnection), nil))))); len(got) != 100 {
		t.Errorf("got %d rows", len(got))
	}
}

func TestAnInfoNeedsASoundSchema(t *testing.T) {
	info := infoOf(1)
	info.Schema = info.Schema[:20]
	if _, err := flightio.Inputs(nil, info, nil); !errors.Is(err, volley.ErrCorrupt) {
		t.Errorf("got %v", err)
	}
	if _, err := flightio.Endpoints(nil, nil, nil); err == nil {
		t.Error("a nil info was accepted")
	}
}
