// Package flightio reads and serves Arrow Flight streams.
//
//	reader                                          server
//	Source, Endpoints, Inputs ── DoGet(ticket) ──▶  Narrowed    the ticket may carry the reader's join filters
//	        validate, count   ◀── batches ────────  Send        cut to fit gRPC's default limit
//
// The package dials nothing and closes no client. What arrives is not trusted: it is validated
// before use, and counted against the query's budget before it is allocated.
package flightio

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/scan"
)

// Source is a source of one stream, which must have the schema's names and types. Each run makes one
// DoGet, with the values and the deadline of the run's context, and cancels it when the query stops.
//
// Errors name the server's address and the ticket. One from gRPC keeps its status, and data that is not
// valid Arrow, or has another schema, is [volley.ErrCorrupt].
func Source(client flight.Client, ticket *flight.Ticket, schema *arrow.Schema, opts ...scan.Option) scan.Source {
	return newSource(schema, []endpoint{{ticket: ticket.GetTicket(), client: client, locations: []string{ownLocation}}}, true, opts)
}

type source struct {
	info      scan.Info
	endpoints []endpoint
	inOrder   bool
}

func newSource(schema *arrow.Schema, endpoints []endpoint, inOrder bool, opts []scan.Option) *source {
	info := scan.Info{Name: "flight", Schema: schema, Rows: scan.UnknownRows}.With(opts...)
	return &source{info, endpoints, inOrder || len(info.SortedBy) > 0}
}

func (s *source) Info() scan.Info { return s.info }

// Endpoints that may come in any order are read so many at a time, if so much may be read ahead for each.
const maxCalls, callBytes = 8, 256 << 10

func (s *source) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	calls := 1
	if !s.inOrder {
		calls = min(max(r.AheadBytes/callBytes, 1), maxCalls)
	}
	return scan.Deliveries(ctx, s.info.Schema, r, func(ctx context.Context, deliver func(scan.Delivery) error) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(calls)
		for i := 0; i < len(s.endpoints) && ctx.Err() == nil; i++ {
			group.Go(func() (err error) {
				batch.Guard(&err, nil, func() error { return s.endpoints[i].read(ctx, s.info.Schema, r, deliver) })
				return err
			})
		}
		return group.Wait()
	}), nil
}

// An endpoint is a stream, and the places that have it.
type endpoint struct {
	name      string // among others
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
