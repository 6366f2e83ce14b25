package volley_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestReader(t *testing.T) {
	var running atomic.Int64
	engine := newEngine(t, volley.Config{})
	whole, rows := reader(t, engine, facts.Select(col("rising").Add(1))), int64(0)
	for whole.Next() {
		rows += whole.RecordBatch().NumRows()
	}
	if whole.Release(); rows != factRows || whole.Err() != nil {
		t.Errorf("got %d rows and the error %v", rows, whole.Err())
	}

	failing := reader(t, engine, fromBatches(thousand).Select(col("v").IntDiv(0)))
	for range 2 {
		if failing.Next() {
			t.Error("a failed query has a batch")
		}
	}
	checkError(t, failing.Err(), volley.ErrDivideByZero)
	failing.Release()

	reader(t, engine, endless(&running)).Release()
	abandoned := reader(t, engine, endless(&running))
	if !abandoned.Next() {
		t.Fatal(abandoned.Err())
	}
	if abandoned.Release(); running.Load() != 0 || engine.Stats().QueriesRunning != 0 {
		t.Errorf("after Release, %d producers are running, and the engine has %+v", running.Load(), engine.Stats())
	}
}

func TestCancelledReaderGivesNoShortResult(t *testing.T) {
	engine := newEngine(t, volley.Config{})
	stmt, err := engine.Prepare(from(tt.Ints("v", 8, rowNumber)))
	if err != nil {
		t.Fatal(err)
	}
	for range 2000 {
		ctx, cancel := context.WithCancel(t.Context())
		r, rows := stmt.Reader(ctx, volley.BatchRows(1)), int64(0)
		for ; r.Next(); rows++ {
			if v := r.RecordBatch().Column(0).(*array.Int64).Value(0); v != rows {
				t.Fatalf("row %d is %d", rows, v)
			}
			if rows == 0 {
				go cancel()
			}
		}
		if rows < 8 {
			checkError(t, r.Err(), context.Canceled)
		}
		r.Release()
		cancel()
	}
}
