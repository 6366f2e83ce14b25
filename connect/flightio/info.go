package flightio

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/ipcfile"
	"github.com/volley-arrow/volley/scan"
)

// Connect returns the client for a location that a server has named, or an error to refuse it. The
// location is the server's word, so check it before you dial it or send it credentials. Connect is called
// in each run, perhaps concurrently, and the client remains yours to reuse and to close.
type Connect func(ctx context.Context, location string) (flight.Client, error)

// maxLocations is how many of an endpoint's locations are tried.
const maxLocations = 16

// Endpoints is one source of all the streams of a FlightInfo. Up to 8 are read at once, and their rows
// come as they arrive. If the info is ordered, or the source has [scan.SortedBy], they are read in turn.
//
// An endpoint without a location is read through client. Others need connect, which may be nil. An
// endpoint's next location is tried if connect refuses one, or its server cannot be reached.
func Endpoints(client flight.Client, info *flight.FlightInfo, connect Connect, opts ...scan.Option) (scan.Source, error) {
	schema, endpoints, err := endpointsOf(client, info, connect)
	if err != nil {
		return nil, err
	}
	return newSource(schema, endpoints, info.GetOrdered(), opts), nil
}

// Inputs is like [Endpoints], but gives a plan for each stream, to be the inputs of [volley.Merge]
// or [volley.Latest]. The options describe each. If there is no endpoint, it gives one plan without rows.
func Inputs(client flight.Client, info *flight.FlightInfo, connect Connect, opts ...scan.Option) ([]volley.Plan, error) {
	schema, endpoints, err := endpointsOf(client, info, connect)
	if err != nil {
		return nil, err
	}
	inputs := make([]volley.Plan, max(len(endpoints), 1))
	for i := range inputs {
		inputs[i] = volley.From(newSource(schema, endpoints[i:min(i+1, len(endpoints))], true, opts))
	}
	return inputs, nil
}

func endpointsOf(client flight.Client, info *flight.FlightInfo, connect Connect) (*arrow.Schema, []endpoint, error) {
	if len(info.GetSchema()) == 0 {
		return nil, nil, errors.New("the FlightInfo has no schema; set it, with flight.SerializeSchema")
	}
	schema, err := ipcfile.ReadSchema(info.GetSchema())
	if err != nil {
		return nil, nil, fmt.Errorf("the FlightInfo's schema: %w", remoteError{err})
	}
	endpoints := make([]endpoint, len(info.GetEndpoint()))
	for i, given := range info.GetEndpoint() {
		e := endpoint{name: fmt.Sprintf("endpoint %d, ", i), ticket: given.GetTicket().GetTicket(), client: client, connect: connect}
		if e.locations = locationsOf(given); connect == nil {
			if !slices.Contains(e.locations, ownLocation) {
				return nil, nil, fmt.Errorf("endpoint %d is at %.200q, and no Connect was given to reach it", i, e.locations[0])
			}
			e.locations = []string{ownLocation}
		}
		e.locations = e.locations[:min(len(e.locations), maxLocations)]
		endpoints[i] = e
	}
	return schema, endpoints, nil
}

func locationsOf(e *flight.FlightEndpoint) []string {
	locations := slices.Repeat([]string{ownLocation}, max(len(e.GetLocation()), 1))
	for i, location := range e.GetLocation() {
		if uri := location.GetUri(); uri != "" && !strings.HasPrefix(uri, ownLocation) {
			locations[i] = uri
		}
	}
	return locations
}
