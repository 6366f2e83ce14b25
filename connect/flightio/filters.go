package flightio

import (
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/scan"
)

// filtersField is a field of the Ticket message that Flight does not define, and so every other server skips.
// The ticket's own bytes stay as they are. A header would not do: many servers refuse one over 8 KiB.
const filtersField = 0x564a46 // "VJF"

// defaultFilterBytes leaves room for the ticket in gRPC's default limit of 4 MiB.
const defaultFilterBytes = 3 << 20

// SendFilters has a source put the keys of the joins that it feeds into its requests, so that a server
// which calls [Narrowed] can leave out rows that have no match. That tells the server about the join's
// other side. A request grows by at most so many bytes; 0 is 3 MiB, which suits gRPC's default limit.
func SendFilters(maxBytes int) scan.Option {
	if maxBytes == 0 {
		maxBytes = defaultFilterBytes
	}
	return func(info *scan.Info) { info.FilterBytes = maxBytes }
}

func ticketWith(ticket, filters []byte) *flight.Ticket {
	t := &flight.Ticket{Ticket: ticket}
	if filters != nil {
		t.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, filtersField, protowire.BytesType), filters))
	}
	return t
}

// Narrowed returns the statement to [Send] for a request: stmt, with the join filters that the ticket
// carries, if any. Filters that are damaged, or are for other columns, give the status InvalidArgument.
// Those of a later version are ignored.
func Narrowed(stmt *volley.Stmt, ticket *flight.Ticket) (*volley.Stmt, error) {
	for fields := []byte(ticket.ProtoReflect().GetUnknown()); len(fields) > 0; {
		number, kind, n := protowire.ConsumeField(fields)
		if n < 0 {
			return nil, withStatus(protowire.ParseError(n))
		}
		if number == filtersField && kind == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(fields)
			filters, _ := protowire.ConsumeBytes(fields[tag:])
			narrowed, err := stmt.Narrowed(filters)
			return narrowed, withStatus(err)
		}
		fields = fields[n:]
	}
	return stmt, nil
}
