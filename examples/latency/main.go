// Command latency is an HTTP service that answers the 99th percentile of latency for each service and
// minute, from a hive-partitioned Parquet folder. All requests share one prepared statement and one budget.
//
//	go run ./examples/latency
//	curl 'http://127.0.0.1:8080/p99?from=2026-03-01T12:00:00Z&to=2026-03-01T12:05:00Z&service=search'
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"time"

	"github.com/volley-arrow/volley"
)

func main() {
	data := flag.String("data", "", "a folder of day=…/service=…/*.parquet, with the columns at and ms; by default one is made up")
	address := flag.String("listen", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()
	if err := run(*data, *address); err != nil {
		log.Fatal(err)
	}
}

func run(data, address string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	eng := volley.New(volley.Config{MemoryLimit: 256 << 20, MaxQueued: 100})
	defer func() { _ = eng.Close() }()

	if data == "" {
		var err error
		if data, err = os.MkdirTemp("", "latency"); err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(data) }()
		if err := writeRequests(ctx, eng, data, 500_000); err != nil {
			return err
		}
	}
	service, err := newService(ctx, eng, data)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	log.Printf("try http://%s/p99?from=2026-03-01T12:00:00Z&to=2026-03-01T12:05:00Z", listener.Addr())

	server := &http.Server{Handler: service, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
