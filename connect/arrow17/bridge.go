package arrow17

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A bridge leads from one version of Arrow to the other. Its letters are the types of schema, record
// and array data; those of the version that it leads from start with F.
type bridge[FS comparable, FR, FD, S any, R, D counted] struct {
	writeSchema func(*bytes.Buffer, FS) error
	readSchema  func(*bytes.Buffer) (S, error)
	columnsFor  func(S) []converter[FD, D]
	unpack      func(record FR, into []FD) (schema FS, columns []FD, rows int64)
	pack        func(schema S, columns []D, rows int64) R
	sameSchema  func(a, b FS) bool
}

// A crossing takes records of one schema over a bridge.
type crossing[FS comparable, FR, FD, S any, R, D counted] struct {
	*bridge[FS, FR, FD, S, R, D]
	from     FS
	schema   S
	columns  []converter[FD, D]
	every    []int // the numbers of all the columns
	unpacked []FD
	count    int // of the records so far
}

// open passes the schema as an IPC message, which keeps its metadata and its extension types.
func (b *bridge[FS, FR, FD, S, R, D]) open(schema FS) (_ *crossing[FS, FR, FD, S, R, D], err error) {
	if schema == *new(FS) {
		return nil, errors.New("arrow17: the schema is nil")
	}
	c := &crossing[FS, FR, FD, S, R, D]{bridge: b, from: schema}
	fault.Guard(&err, nil, func() (err error) {
		var message bytes.Buffer
		if err = b.writeSchema(&message, schema); err == nil {
			c.schema, err = b.readSchema(&message)
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("arrow17: %w", err)
	}
	c.columns = b.columnsFor(c.schema)
	for i := range c.columns {
		c.every = append(c.every, i)
	}
	return c, nil
}

// arrays returns some columns of a record, which the caller releases.
func (c *crossing[FS, FR, FD, S, R, D]) arrays(record FR, wanted []int) (converted []D, rows int64, err error) {
	refuse := func(fault string) ([]D, int64, error) {
		releaseAll(converted)
		return nil, 0, fmt.Errorf("%w: record %d %s", batch.ErrCorrupt, c.count, fault)
	}
	if any(record) == nil {
		return refuse("is nil")
	}
	schema, columns, rows := c.unpack(record, c.unpacked[:0])
	if c.unpacked = columns; schema != c.from && !c.sameSchema(schema, c.from) {
		return refuse("does not match the schema")
	}
	if len(columns) != len(c.columns) {
		return refuse("has been released")
	}
	converted = make([]D, 0, len(wanted))
	for _, i := range wanted {
		next, ok := c.columns[i].convert(columns[i])
		if !ok {
			return refuse("has an array that Arrow's format does not allow, such as a dictionary of a dictionary")
		}
		converted = append(converted, next)
	}
	c.count++
	return converted, rows, nil
}

// record returns a record that the caller releases.
func (c *crossing[FS, FR, FD, S, R, D]) record(record FR) (none R, _ error) {
	arrays, rows, err := c.arrays(record, c.every)
	if err != nil {
		return none, err
	}
	defer releaseAll(arrays)
	return c.pack(c.schema, arrays, rows), nil
}

func (c *crossing[FS, FR, FD, S, R, D]) close() {
	for _, column := range c.columns {
		column.close()
	}
}

// all returns a schema and its records, which the caller releases.
func (b *bridge[FS, FR, FD, S, R, D]) all(schema FS, records []FR) (none S, converted []R, _ error) {
	c, err := b.open(schema)
	if err != nil {
		return none, nil, err
	}
	defer c.close()
	for _, record := range records {
		next, err := c.record(record)
		if err != nil {
			releaseAll(converted)
			return none, nil, fmt.Errorf("arrow17: %w", err)
		}
		converted = append(converted, next)
	}
	return c.schema, converted, nil
}
