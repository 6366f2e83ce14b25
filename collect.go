package volley

import (
	"iter"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/structs"
)

// decodedAtOnce is how many structs are filled a column at a time, which should stay in the cache meanwhile.
const decodedAtOnce = 1024

// Collect copies a result into a slice, which is not counted against the memory limit. After an error it gives no rows.
//
// T is a struct or a pointer to one. Each exported field takes the column that its `arrow:"name"` tag
// names, or else the one of its own name, in which letter case and underscores need not match.
// The tag "-" leaves a field out, and columns without a field are ignored. T may also be
// map[string]any or, for a result of one column, the type of that column's values.
//
//	Column                  Field
//	boolean                 bool
//	integer                 any integer or float
//	float                   any float
//	decimal                 string, float64, big.Rat, decimal128.Num (unscaled); any integer if the scale is 0
//	string, binary          string, []byte, [N]byte
//	timestamp, date         time.Time, in the column's zone or else UTC
//	duration, time of day   time.Duration
//	list, struct, map       slice or array, struct, map
//	any                     any, or a [database/sql.Scanner]
//
// A pointer, a slice, a map or a [database/sql.Null] can hold NULL. Nothing is lost silently: a missing
// column or a wrong type is [ErrInvalidPlan], a NULL that the field cannot hold is [ErrInvalidCast],
// and a value that it cannot hold exactly is [ErrOverflow]. Columns are matched at the first batch.
func Collect[T any](result iter.Seq2[arrow.RecordBatch, error]) ([]T, error) {
	var parts [][]T
	for part, err := range decode(result, func(n int) []T { return make([]T, n) }) {
		if err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	switch len(parts) {
	case 0:
		return []T{}, nil
	case 1:
		return parts[0], nil
	}
	return slices.Concat(parts...), nil
}

// Rows yields the rows of a result one by one, as [Collect] would give them, in bounded memory.
// A row is a copy that may be kept. An error is yielded once, last. Leaving the loop stops the query.
func Rows[T any](result iter.Seq2[arrow.RecordBatch, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var kept []T
		reuse := func(n int) []T {
			kept = append(kept[:0], make([]T, n)...)
			return kept
		}
		for part, err := range decode(result, reuse) {
			for i := range part {
				if !yield(part[i], nil) {
					return
				}
			}
			if err != nil {
				var none T
				yield(none, err)
				return
			}
		}
	}
}

// decode yields a result in parts, each in a slice of zeros from room. An error comes after the query has ended.
func decode[T any](result iter.Seq2[arrow.RecordBatch, error], room func(n int) []T) iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		var decoder structs.Decoder[T]
		var failure error
		for record, err := range result {
			failure = err
			for from := 0; failure == nil && from < int(record.NumRows()); from += decodedAtOnce {
				part := room(min(int(record.NumRows())-from, decodedAtOnce))
				var n int
				if n, failure = decoder.Decode(part, record, from); n > 0 && !yield(part[:n], nil) {
					return
				}
			}
			if failure != nil {
				break
			}
		}
		if failure != nil {
			yield(nil, failure)
		}
	}
}
