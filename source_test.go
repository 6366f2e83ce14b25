package volley_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestBatchThatDoesNotMatchItsSchema(t *testing.T) {
	for text, bad := range map[string]arrow.RecordBatch{
		`"v" of type utf8 in place of "v" of type int64`: tt.Batch(tt.JSON("v", tt.String, "'a'")),
		`"w" of type int64 in place of "v"`:              tt.Batch(tt.JSON("w", tt.Int64, "1")),
		"it has 2 columns, not 1":                        tt.Batch(tt.JSON("v", tt.Int64, "1"), tt.JSON("w", tt.Int64, "1")),
		"is nil":                                         nil,
	} {
		batches := []arrow.RecordBatch{thousand, bad}
		wantError(t, volley.From(scan.Batches(thousand.Schema(), batches, scan.Named("feed"))), volley.ErrCorrupt, "scan feed", "batch 1", text)
		wantError(t, stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
			_ = yield(thousand, nil) && yield(bad, nil)
		}), volley.ErrCorrupt, "scan feed", "batch 1", text)
	}
}

func TestManyEmptyBatches(t *testing.T) {
	empty := slices.Repeat([]arrow.RecordBatch{thousand.NewSlice(0, 0)}, 200)
	p := fromBatches(slices.Concat(empty, []arrow.RecordBatch{thousand.NewSlice(1, 2)}, empty, []arrow.RecordBatch{thousand.NewSlice(5, 6)}, empty)...)
	wantInOrder(t, p, "1; 5")
	wantInOrder(t, fromBatches(empty...), "")
}

func TestStreamErrorIsNeverAShortResult(t *testing.T) {
	broken := errors.New("the wire broke")
	p := stream(thousand.Schema(), func(_ context.Context, yield func(arrow.RecordBatch, error) bool) {
		_ = yield(thousand, nil) && yield(nil, broken)
	})
	wantError(t, p, broken, "scan feed")
	wantError(t, p.Agg(expr.CountAll()), broken)
}

func TestStreamHandsOverRowsAsTheyCome(t *testing.T) {
	seen := make(chan bool)
	p := stream(thousand.Schema(), func(ctx context.Context, yield func(arrow.RecordBatch, error) bool) {
		for i := int64(0); i < 20 && yield(thousand.NewSlice(i, i+1), nil); i++ {
			select {
			case <-seen:
			case <-ctx.Done():
			}
		}
	})
	for _, err := range newEngine(t, volley.Config{}).Run(t.Context(), p.Filter(col("v").Ge(0))) {
		if err != nil {
			t.Fatal(err)
		}
		seen <- true
	}
}

func TestReaderSourceRunsOnce(t *testing.T) {
	reader, err := array.NewRecordReader(thousand.Schema(), tt.Cut(thousand, 7))
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Release()
	p := volley.From(scan.Reader(reader)).Agg(expr.Sum("v"))
	if lines, _ := profiled(t, p); lines[0] != "499500" {
		t.Errorf("got %v", lines)
	}
	wantError(t, p, nil, "scan reader", "only once")
}
