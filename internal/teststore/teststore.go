// Package teststore is a store for tests, with a segment for each of some batches and exact statistics.
package teststore

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/scan"
)

// New returns the source of some batches. Each snapshot is first shown to change, which may break it.
func New(batches []arrow.RecordBatch, change func(*scan.Snapshot), opts ...scan.Option) scan.Source {
	s := segments(batches)
	return scan.Store(batches[0].Schema(), func(context.Context) (scan.Snapshot, error) {
		snapshot := scan.Snapshot{Read: s.read, Pick: s.pick, Summarize: s.summarize}
		for _, record := range batches {
			snapshot.Segments = append(snapshot.Segments, int(record.NumRows()))
		}
		change(&snapshot)
		return snapshot, nil
	}, opts...)
}

type segments []arrow.RecordBatch

func (s segments) read(_ context.Context, c scan.Chunk) (arrow.Array, error) {
	return array.NewSlice(s[c.Segment].Column(c.Field), int64(c.From), int64(c.To)), nil
}

func (s segments) pick(_ context.Context, c scan.Chunk, rows []int) (arrow.Array, error) {
	column := s[c.Segment].Column(c.Field)
	if coded, ok := column.(*array.Dictionary); ok {
		codes, err := gather(coded.Indices(), rows, c.Allocator)
		if err != nil {
			return nil, err
		}
		defer codes.Release()
		return array.NewDictionaryArray(coded.DataType(), codes, coded.Dictionary()), nil
	}
	return gather(column, rows, c.Allocator)
}

func gather(a arrow.Array, rows []int, mem memory.Allocator) (arrow.Array, error) {
	parts := make([]arrow.Array, len(rows))
	for i, row := range rows {
		parts[i] = array.NewSlice(a, int64(row), int64(row+1))
		defer parts[i].Release()
	}
	return array.Concatenate(parts, mem)
}

// summarize knows the columns of int64, float64 and string.
func (s segments) summarize(_ context.Context, field int) (scan.Summary, error) {
	mem := memory.NewGoAllocator()
	switch s[0].Column(field).(type) {
	case *array.Int64:
		return summaryOf(s, field, array.NewInt64Builder(mem)), nil
	case *array.Float64:
		return summaryOf(s, field, array.NewFloat64Builder(mem)), nil
	case *array.String:
		return summaryOf(s, field, array.NewStringBuilder(mem)), nil
	}
	return scan.Summary{}, nil
}

type builder[T any] interface {
	array.Builder
	Append(T)
}

func summaryOf[T cmp.Ordered](s segments, field int, b builder[T]) scan.Summary {
	summary, values := scan.Summary{NoNaN: true}, make([][]T, len(s))
	for i := range s {
		column := s[i].Column(field)
		values[i], summary.Nulls = valuesOf[T](column), append(summary.Nulls, column.NullN())
		summary.NoNaN = summary.NoNaN && len(values[i])+column.NullN() == column.Len()
	}
	bounds := func(bound func([]T) T) arrow.Array {
		for _, some := range values {
			if len(some) == 0 {
				b.AppendNull()
			} else {
				b.Append(bound(some))
			}
		}
		return b.NewArray()
	}
	summary.Min, summary.Max = bounds(slices.Min), bounds(slices.Max)
	summary.MayHold = func(segment int, wanted arrow.Array) bool {
		return slices.ContainsFunc(valuesOf[T](wanted), func(v T) bool { return slices.Contains(values[segment], v) })
	}
	return summary
}

// valuesOf returns the values but NULL and NaN.
func valuesOf[T any](a arrow.Array) (values []T) {
	for row := range a.Len() {
		value := a.(interface{ Value(int) T }).Value(row)
		if f, _ := any(value).(float64); a.IsValid(row) && !math.IsNaN(f) {
			values = append(values, value)
		}
	}
	return values
}
