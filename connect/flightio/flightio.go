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

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/internal/fault"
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
				fault.Guard(&err, nil, func() error { return s.endpoints[i].read(ctx, s.info.Schema, r, deliver) })
				return err
			})
		}
		return group.Wait()
	}), nil
}
