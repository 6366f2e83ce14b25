package main

import (
	"fmt"
	"runtime"
	"runtime/metrics"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/examples/shard"
)

// reportMemory merges 16 streams, and then 10 times the rows. The heap is the whole process's, with the
// servers and gRPC's buffers, and is sampled after a collection 20 times in each run.
func reportMemory() {
	fmt.Print("\n| gRPC window | Rows merged | Peak of the budget | Peak live heap | Spilled |\n|---|--:|--:|--:|--:|\n")
	for _, window := range []string{"default", "1 MiB"} {
		for _, total := range []int{*rows, 10 * *rows} {
			var opts []grpc.DialOption
			if window != "default" {
				opts = append(opts, grpc.WithStaticStreamWindowSize(1<<20), grpc.WithStaticConnWindowSize(16<<20))
			}
			for number := range streams {
				start(generating(number, total/streams), opts...)
			}
			var profile volley.Profile
			var merged, sampled int64
			heap, most := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
			runtime.GC() // with the next, it empties the pools
			for record, err := range engine.Run(ctx, mergeOf(running, events(0, 1, 1, false)[0].Schema()), volley.ProfileTo(&profile)) {
				if merged += must(record, err).NumRows(); merged > sampled+int64(total/20) {
					runtime.GC()
					metrics.Read(heap)
					most, sampled = max(most, heap[0].Value.Uint64()), merged
				}
			}
			fmt.Printf("| %s | %d | %v | %v | %v |\n", window, merged, batch.Size(profile.PeakMemory), batch.Size(most), batch.Size(profile.SpilledBytes))
			stopServers()
		}
	}
}

// generating is a server that holds one batch, and moves it on in time.
func generating(number, rows int) shard.Handler {
	const batchRows = 8192
	return func(_ *flight.Ticket, stream flight.FlightService_DoGetServer) error {
		record := events(number, batchRows, batchRows, false)[0]
		w := flight.NewRecordWriter(stream, ipc.WithSchema(record.Schema()))
		for range rows / batchRows {
			if err := w.Write(record); err != nil {
				return err
			}
			advance(record)
		}
		return w.Close()
	}
}

func advance(record arrow.RecordBatch) {
	times := record.Column(0).(*array.Int64).Int64Values()
	span := times[len(times)-1] - times[0] + 1
	for i := range times {
		times[i] += span
	}
}
