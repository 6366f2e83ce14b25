package flightio

import (
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/ast"
)

// statusCodes gives the code of an error that is of one of these kinds, the first that applies.
var statusCodes = []struct {
	kind error
	code codes.Code
}{
	{context.Canceled, codes.Canceled},
	{context.DeadlineExceeded, codes.DeadlineExceeded},
	{volley.ErrInvalidPlan, codes.InvalidArgument},
	{volley.ErrDivideByZero, codes.InvalidArgument},
	{volley.ErrInvalidCast, codes.InvalidArgument},
	{volley.ErrOverflow, codes.OutOfRange},
	{volley.ErrUnsorted, codes.FailedPrecondition},
	{volley.ErrCorrupt, codes.DataLoss},
	{volley.ErrMemoryLimit, codes.ResourceExhausted},
	{volley.ErrSpillLimit, codes.ResourceExhausted},
	{volley.ErrQueueFull, codes.ResourceExhausted},
	{volley.ErrClosed, codes.Unavailable},
	{errors.ErrUnsupported, codes.Unimplemented},
}

// maxText is the most bytes of an error's text that cross the wire, in a header that clients limit.
const maxText = 2000

func shortened(text string) string {
	if len(text) <= maxText {
		return text
	}
	return strings.ToValidUTF8(text[:maxText], "") + "..."
}

// A statusError is an error of ours, which gRPC sends with its code.
type statusError struct{ error }

func withStatus(err error) error {
	if err == nil {
		return nil
	}
	return statusError{err}
}

func (e statusError) Unwrap() error { return e.error }

// GRPCStatus keeps back the stack of a panic.
func (e statusError) GRPCStatus() *status.Status {
	message, _, _ := strings.Cut(e.Error(), "\n")
	return status.New(e.code(), shortened(message))
}

func (e statusError) code() codes.Code {
	for _, c := range statusCodes {
		if errors.Is(e.error, c.kind) {
			return c.code
		}
	}
	// Of what another server told us, only these are as true for our client. Its credentials, say, were not at fault.
	switch code := status.Code(e.error); code {
	case codes.Unavailable, codes.ResourceExhausted, codes.Canceled, codes.DeadlineExceeded:
		return code
	}
	return codes.Internal
}

// A remoteError has text that a server may have chosen.
type remoteError struct{ error }

func (e remoteError) Unwrap() error { return e.error }

func (e remoteError) Error() string { return ast.Printable(shortened(e.error.Error())) }

// Is makes the deadline look the same whether the server or the query notices it first.
func (e remoteError) Is(target error) bool {
	return target == context.DeadlineExceeded && status.Code(e.error) == codes.DeadlineExceeded
}
