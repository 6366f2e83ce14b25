package flightio

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/volley-arrow/volley/scan"
)

// ownLocation stands for the server that gave the FlightInfo.
const ownLocation = "arrow-flight-reuse-connection:"

// An endpoint is a stream, and the places that have it.
type endpoint struct {
	name      string // starts its errors, if it is one of several
	ticket    []byte
	locations []string
	client    flight.Client
	connect   Connect
}

// read tries one location after another, until one can be reached. Once a server has answered, its failure is final.
func (e *endpoint) read(ctx context.Context, schema *arrow.Schema, r scan.Request, deliver func(scan.Delivery) error) error {
	var failures []error
	for _, location := range e.locations {
		c := &call{schema: schema, request: r, deliver: deliver}
		client, err := e.clientAt(ctx, location)
		if err == nil {
			if err = c.run(ctx, client, ticketWith(e.ticket, r.Filters)); err == nil {
				return nil
			}
		}
		failures = append(failures, fmt.Errorf("%s: %w", e.describe(location, c), remoteError{err}))
		if ctx.Err() != nil || client != nil && !c.unreachable(err) {
			break
		}
	}
	return errors.Join(failures...)
}

func (e *endpoint) clientAt(ctx context.Context, location string) (client flight.Client, err error) {
	if client = e.client; location != ownLocation {
		if client, err = e.connect(ctx, location); err != nil {
			return nil, err
		}
	}
	if client == nil {
		return nil, errors.New("the client is nil")
	}
	return client, nil
}

// describe shows only the start of a ticket, which may be long, or a secret.
func (e *endpoint) describe(location string, c *call) string {
	text := fmt.Sprintf("%sticket %.24q", e.name, e.ticket)
	switch {
	case location != ownLocation:
		return fmt.Sprintf("%s at %.200q", text, location)
	case c.server != nil:
		return fmt.Sprintf("%s at %s", text, c.server)
	}
	return text
}
