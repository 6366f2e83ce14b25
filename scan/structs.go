package scan

import (
	"context"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/structs"
)

// structsAtOnce is the rows of a segment, which should stay in the cache from one column to the next.
const structsAtOnce = batch.DefaultRows

// Structs is a source of a slice of structs, or of pointers to them. Each run converts only the fields and
// rows that it needs, in parallel, so the caller keeps the slice unchanged while a query runs.
//
// Each exported field is a column, under the name in its `arrow:"name"` tag or else its own. The tag "-"
// leaves a field out. A nil pointer, slice or map is NULL, and so is a [database/sql.Null] that is not valid.
//
//	Field                                  Column
//	bool, integers, floats, string         the same
//	[]byte, [N]byte                        binary, fixed-size binary
//	time.Duration                          duration in nanoseconds
//	time.Time                              timestamp in nanoseconds, which reaches from 1678 to 2261;
//	                                       or by a tag such as "day,date32" or "at,timestamp(us)"
//	decimal128.Num and its like            decimal: its unscaled digits, by a tag such as "price,decimal(12,2)"
//	string, float, encoding.TextMarshaler  decimal, with such a tag: its text
//	slice, array, map, struct              list, fixed-size list, map, struct
//
// Preparing a plan reports a field of another type. A value that its column cannot hold is [batch.ErrOverflow].
func Structs[T any](rows []T, opts ...Option) Source {
	opts = append([]Option{Named("structs"), AboutRows(int64(len(rows))), func(info *Info) { info.Resident = true }}, opts...)
	encoder, err := structs.NewEncoder(reflect.TypeFor[T]())
	if err != nil {
		return Store(nil, nil, append(opts, func(info *Info) { info.Err = err })...)
	}
	read := func(c Chunk, sel batch.Selection) (arrow.Array, error) {
		segment := rows[c.Segment*structsAtOnce:][c.From:c.To]
		return encoder.Column(c.Allocator, c.Field, reflect.ValueOf(segment), sel)
	}
	snapshot := Snapshot{
		Read: func(_ context.Context, c Chunk) (arrow.Array, error) { return read(c, batch.Selection{}) },
		Pick: func(_ context.Context, c Chunk, picks []int) (arrow.Array, error) {
			sel := batch.Selection{Rows: make([]int32, len(picks))}
			for i, row := range picks {
				sel.Rows[i] = int32(row - c.From)
			}
			return read(c, sel)
		},
	}
	for left := len(rows); left > 0; left -= structsAtOnce {
		snapshot.Segments = append(snapshot.Segments, min(left, structsAtOnce))
	}
	return Store(encoder.Schema, func(context.Context) (Snapshot, error) { return snapshot, nil }, opts...)
}
