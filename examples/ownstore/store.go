package main

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/scan"
)

// schema is that of weather readings, which are stored in the order of their times.
var schema = arrow.NewSchema([]arrow.Field{
	{Name: "at", Type: arrow.FixedWidthTypes.Timestamp_s},
	{Name: "station", Type: arrow.PrimitiveTypes.Int64},
	{Name: "celsius", Type: arrow.PrimitiveTypes.Int64},
	{Name: "wind_kmh", Type: arrow.PrimitiveTypes.Int64},
	{Name: "wind_from", Type: arrow.PrimitiveTypes.Int64}, // in degrees
}, nil)

// A reading has a value for each field.
type reading [5]int64

// A store is a file of blocks, and an index of them. A block holds each column as the varints of its differences.
type store struct {
	path   string
	blocks []block
}

type block struct {
	rows    int
	columns [len(reading{})]column
}

type column struct{ offset, size, min, max int64 }

// create writes a store with a block for each list of readings.
func create(path string, blocks [][]reading) (*store, error) {
	s, data := &store{path: path}, []byte(nil)
	for _, readings := range blocks {
		b := block{rows: len(readings)}
		for field := range b.columns {
			values, offset, previous := valuesOf(readings, field), len(data), int64(0)
			for _, v := range values {
				data, previous = binary.AppendVarint(data, v-previous), v
			}
			b.columns[field] = column{int64(offset), int64(len(data) - offset), slices.Min(values), slices.Max(values)}
		}
		s.blocks = append(s.blocks, b)
	}
	return s, os.WriteFile(path, data, 0o600)
}

func valuesOf(readings []reading, field int) (values []int64) {
	for _, r := range readings {
		values = append(values, r[field])
	}
	return values
}

// source returns the store as a table.
func (s *store) source() scan.Source {
	return scan.Store(schema, s.open, scan.Named("readings"), scan.SortedBy(expr.Asc("at")))
}

func (s *store) open(context.Context) (scan.Snapshot, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return scan.Snapshot{}, err
	}
	snapshot := scan.Snapshot{
		Read:      func(_ context.Context, c scan.Chunk) (arrow.Array, error) { return s.read(file, c) },
		Summarize: s.summarize,
		Close:     func() { _ = file.Close() }, // it was only read
	}
	for _, b := range s.blocks {
		snapshot.Segments = append(snapshot.Segments, b.rows)
	}
	return snapshot, nil
}

func (s *store) read(file io.ReaderAt, c scan.Chunk) (arrow.Array, error) {
	stored := s.blocks[c.Segment].columns[c.Field]
	data := make([]byte, stored.size)
	if _, err := file.ReadAt(data, stored.offset); err != nil {
		return nil, err
	}
	values, previous := make([]int64, c.To), int64(0)
	for i := range values {
		difference, n := binary.Varint(data)
		if n <= 0 {
			return nil, fmt.Errorf("row %d is damaged", i)
		}
		previous += difference
		values[i], data = previous, data[n:]
	}
	return scan.Numbers(schema.Field(c.Field).Type, values[c.From:])
}

func (s *store) summarize(_ context.Context, field int) (scan.Summary, error) {
	var lo, hi []int64
	for _, b := range s.blocks {
		lo, hi = append(lo, b.columns[field].min), append(hi, b.columns[field].max)
	}
	least, errLeast := scan.Numbers(schema.Field(field).Type, lo)
	greatest, errGreatest := scan.Numbers(schema.Field(field).Type, hi)
	return scan.Summary{Min: least, Max: greatest}, errors.Join(errLeast, errGreatest)
}
