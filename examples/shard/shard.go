// Package shard is what the Flight examples share: a server on loopback, and made-up rows for it to serve.
package shard

import (
	"net"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// A Handler answers a DoGet.
type Handler func(*flight.Ticket, flight.FlightService_DoGetServer) error

type service struct {
	flight.BaseFlightServer
	handler Handler
}

func (s *service) DoGet(ticket *flight.Ticket, stream flight.FlightService_DoGetServer) error {
	return s.handler(ticket, stream)
}

// A Server is a Flight server on loopback, and a client of it.
type Server struct {
	Address string
	Client  flight.Client
	server  *grpc.Server
}

// Start starts a server, without TLS. The options are for its client.
func Start(handler Handler, opts ...grpc.DialOption) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{Address: listener.Addr().String(), server: grpc.NewServer(grpc.WaitForHandlers(true))}
	flight.RegisterFlightServiceServer(s.server, &service{handler: handler})
	go func() { _ = s.server.Serve(listener) }() // its client would see a failure
	s.Client, err = flight.NewClientWithMiddleware(s.Address, nil, nil, append(opts, grpc.WithTransportCredentials(insecure.NewCredentials()))...)
	if err != nil {
		s.Kill()
		return nil, err
	}
	return s, nil
}

// Kill cuts the server's connections, and waits for its handlers.
func (s *Server) Kill() { s.server.Stop() }

// Close ends the server and the client.
func (s *Server) Close() {
	_ = s.Client.Close() // it fails only if it is closed already
	s.Kill()
}
