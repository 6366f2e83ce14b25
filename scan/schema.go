package scan

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
)

// A checker checks that batches match a schema.
type checker struct {
	schema  *arrow.Schema
	matched atomic.Pointer[arrow.Schema] // the last other schema that did
}

// columnsOf returns the columns of a batch that has rows.
func (c *checker) columnsOf(number int, record arrow.RecordBatch) ([]arrow.Array, error) {
	if record == nil {
		return nil, fmt.Errorf("%w: batch %d is nil", batch.ErrCorrupt, number)
	}
	if schema := record.Schema(); schema != c.schema && schema != c.matched.Load() {
		if err := MatchSchema(schema, c.schema); err != nil {
			return nil, fmt.Errorf("%w: batch %d does not match the schema: %w", batch.ErrCorrupt, number, err)
		}
		c.matched.Store(schema)
	}
	columns := record.Columns()
	if len(columns) != c.schema.NumFields() {
		return nil, fmt.Errorf("%w: batch %d has been released", batch.ErrCorrupt, number)
	}
	return columns, nil
}

// MatchSchema says how a schema differs, in names or types, from the one that is wanted.
func MatchSchema(got, want *arrow.Schema) error {
	if got == nil {
		return errors.New("it has none")
	}
	if got.NumFields() != want.NumFields() {
		return fmt.Errorf("it has %d columns, not %d", got.NumFields(), want.NumFields())
	}
	for i := range want.NumFields() {
		if got, want := got.Field(i), want.Field(i); got.Name != want.Name || !batch.SameType(got.Type, want.Type) {
			return fmt.Errorf("it has the column %q of type %s in place of %q of type %s", got.Name, got.Type, want.Name, want.Type)
		}
	}
	return nil
}
