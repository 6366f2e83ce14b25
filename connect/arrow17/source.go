package arrow17

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	v17array "github.com/apache/arrow/go/v17/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/scan"
)

// A source is a reader of v17, which it reads once.
type source struct {
	info   scan.Info
	reader v17array.RecordReader
	in     *importer
	used   atomic.Bool
}

func (s *source) Info() scan.Info { return s.info }

// Open wraps only the columns that the query reads.
func (s *source) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	if s.used.Swap(true) {
		return nil, errors.New("a reader can be read only once; use arrow17.Import and scan.Batches to run again")
	}
	return scan.Deliveries(ctx, s.info.Schema, r, func(_ context.Context, deliver func(scan.Delivery) error) error {
		defer s.in.close()
		for s.reader.Next() {
			arrays, rows, err := s.in.arrays(s.reader.Record(), r.Columns)
			if err != nil {
				return err
			}
			for _, data := range arrays {
				r.BytesRead.Add(batch.ArrayBytes(data))
			}
			if err := deliver(scan.Delivery{Rows: int(rows), Arrays: arrays}); err != nil {
				return err
			}
		}
		if err := s.reader.Err(); err != io.EOF { //nolint:errorlint // v17's Parquet reader ends well with just this
			return err
		}
		return nil
	}), nil
}
