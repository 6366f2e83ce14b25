package volley_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

// A faulty source has a cursor that adds to the length of its windows, or changes what it loads.
type faulty struct {
	scan.Source
	extra  int
	change func(*batch.Vector)
}

type faultySplits struct {
	scan.Splits
	faulty
}

type faultyCursor struct {
	scan.Cursor
	faulty
}

func (f faulty) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	splits, err := f.Source.Open(ctx, r)
	return faultySplits{splits, f}, err
}

func (s faultySplits) NewCursor(wait scan.Wait) (scan.Cursor, error) {
	cursor, err := s.Splits.NewCursor(wait)
	return faultyCursor{cursor, s.faulty}, err
}

func (c faultyCursor) Next(rows int) (int, error) {
	n, err := c.Cursor.Next(rows)
	return n + c.extra, err
}

func (c faultyCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	defer c.change(dst)
	return c.Cursor.Load(dst, column, sel)
}

func TestWhatACursorGivesIsChecked(t *testing.T) {
	source := scan.Batches(tenSegments()[0].Schema(), tenSegments())
	for text, f := range map[string]faulty{
		"a window of -":                              {source, -200, nil},
		"when asked for up to":                       {source, 5000, nil},
		`"id": corrupt data: its cursor gave 0 rows`: {source, 0, func(v *batch.Vector) { v.Len = 0 }},
		"of another kind":                            {source, 0, func(v *batch.Vector) { v.Kind = batch.Int32 }},
	} {
		wantError(t, volley.From(f).Agg(expr.Sum("id")), volley.ErrCorrupt, "scan batches: ", text)
	}
}

// A counting source counts the values that are loaded from each column of another.
type counting struct {
	scan.Source
	columns []int
	loaded  *[2]atomic.Int64
}

func (c counting) Open(ctx context.Context, r scan.Request) (scan.Splits, error) {
	c.columns = r.Columns
	splits, err := c.Source.Open(ctx, r)
	return countingSplits{splits, c}, err
}

type countingSplits struct {
	scan.Splits
	c counting
}

func (s countingSplits) NewCursor(wait scan.Wait) (scan.Cursor, error) {
	cursor, err := s.Splits.NewCursor(wait)
	return &countingCursor{Cursor: cursor, c: s.c}, err
}

type countingCursor struct {
	scan.Cursor
	c      counting
	window int
}

func (c *countingCursor) Next(rows int) (_ int, err error) {
	c.window, err = c.Cursor.Next(rows)
	return c.window, err
}

func (c *countingCursor) Load(dst *batch.Vector, column int, sel batch.Selection) error {
	c.c.loaded[c.c.columns[column]].Add(int64(sel.Count(c.window)))
	return c.Cursor.Load(dst, column, sel)
}

func TestPayloadIsLoadedOnlyForSurvivors(t *testing.T) {
	const rows = 100_000
	record := tt.Batch(tt.Ints("k", rows, func(row int) int { return row % 1000 }), tt.Ints("payload", rows, rowNumber))
	source := counting{Source: scan.Batches(record.Schema(), []arrow.RecordBatch{record}), loaded: new([2]atomic.Int64)}
	lines, _ := profiled(t, volley.From(source).Join(keys("k", 3, 7), volley.Inner, volley.Using("k")))
	if len(lines) != 300 || source.loaded[0].Load() < rows || source.loaded[1].Load() != 300 {
		t.Errorf("%d rows took %d keys and %d payloads", len(lines), source.loaded[0].Load(), source.loaded[1].Load())
	}
}
