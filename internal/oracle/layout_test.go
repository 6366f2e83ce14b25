package oracle

import (
	"context"
	"iter"
	"math/big"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/x448/float16"

	"github.com/volley-arrow/volley/scan"
)

// A layout puts tables into Arrow form, in one of the many ways that mean the same.
type layout struct {
	generator
	mem   memory.Allocator
	held  []interface{ Release() }
	zoned bool // every further source has statistics
}

func hold[T interface{ Release() }](l *layout, object T) T {
	l.held = append(l.held, object)
	return object
}

func (l *layout) release() {
	for _, object := range l.held {
		object.Release()
	}
}

func (l *layout) source(t *table) scan.Source {
	if !l.zoned && l.oneIn(6) {
		if fields := t.structFields(); fields != nil {
			return l.inStructs(t, fields)
		}
	}
	cuts := []int{0, len(t.rows)}
	for range pick(l.Rand, 0, 1, 5, min(len(t.rows)/3, 150)) {
		cuts = append(cuts, l.IntN(len(t.rows)+1))
	}
	zoned := l.zoned || l.oneIn(8) && len(t.rows) <= 700
	for i := 0; zoned && i < min(len(t.rows)/4, 20); i++ {
		cuts = append(cuts, l.IntN(len(t.rows)+1))
	}
	slices.Sort(cuts)

	var encoders []func([]value) arrow.Array
	fields, chunks := make([]arrow.Field, len(t.columns)), make([][]arrow.Array, len(t.columns))
	for i, c := range t.columns {
		values := make([]value, len(t.rows))
		for r := range values {
			values[r] = t.rows[r][i]
		}
		encode := l.encoding(c.typ, len(values))
		whole := encode(values)
		encoders = append(encoders, encode)
		shared := l.oneIn(2) || len(cuts) > 20 && !l.oneIn(8)
		for j := range len(cuts) - 1 {
			if shared {
				chunks[i] = append(chunks[i], hold(l, array.NewSlice(whole, int64(cuts[j]), int64(cuts[j+1]))))
			} else {
				chunks[i] = append(chunks[i], encode(values[cuts[j]:cuts[j+1]]))
			}
		}
		if fields[i] = (arrow.Field{Name: c.name, Type: whole.DataType(), Nullable: true}); l.oneIn(3) {
			chunks[i] = append(chunks[i], whole) // for a table, whose columns are cut apart
		}
	}
	schema := arrow.NewSchema(fields, nil)

	var batches []arrow.RecordBatch
	for j := range len(cuts) - 1 {
		var columns []arrow.Array
		for i := range chunks {
			columns = append(columns, chunks[i][j])
		}
		batches = append(batches, hold(l, array.NewRecordBatch(schema, columns, int64(cuts[j+1]-cuts[j]))))
	}
	sorted := scan.SortedBy(t.sortedBy...)
	if zoned && l.oneIn(3) && t.survivesParquet() {
		return l.inParquet(schema, batches, sorted)
	} else if zoned && l.oneIn(2) {
		return l.inStore(t, schema, batches, cuts, encoders)
	} else if zoned {
		return l.withZones(t, scan.Batches(schema, batches, sorted), batches, cuts)
	}
	switch l.IntN(6) {
	case 0:
		for i := range chunks {
			if len(chunks[i]) == len(cuts) {
				chunks[i] = chunks[i][len(cuts)-1:]
			}
		}
		return scan.Table(hold(l, array.NewTableFromSlice(schema, chunks)), sorted)
	case 1:
		return scan.Stream(schema, func(context.Context) iter.Seq2[arrow.RecordBatch, error] {
			return func(yield func(arrow.RecordBatch, error) bool) {
				for i := 0; i < len(batches) && yield(batches[i], nil); i++ {
				}
			}
		}, sorted)
	}
	return scan.Batches(schema, batches, sorted)
}

// encoding returns a way to make arrays of one physical type, each a slice of a longer one.
func (l *layout) encoding(t arrow.DataType, rows int) func([]value) arrow.Array {
	encode := func(values []value) arrow.Array { return l.plain(t, values) }
	switch l.IntN(6) {
	case 0, 1:
		index := pick(l.Rand, primitive.Int16, primitive.Int32, primitive.Int32, primitive.Uint32, primitive.Int64, primitive.Uint64)
		if rows < 50 {
			index = pick(l.Rand, index, primitive.Int8, primitive.Uint8)
		}
		typ := &arrow.DictionaryType{IndexType: index, ValueType: t}
		encode = func(values []value) arrow.Array { return l.dictionary(typ, values) }
	case 2:
		ends := pick(l.Rand, primitive.Int16, primitive.Int32, primitive.Int64)
		encode = func(values []value) arrow.Array { return l.runs(ends, t, values) }
	}
	return func(values []value) arrow.Array {
		before, padding := pick(l.Rand, 0, 0, 3, 9), []value{nil, l.edge(t), l.edge(t)}
		long := encode(slices.Concat(slices.Repeat(padding, 3)[:before], values, padding[:l.IntN(3)]))
		return hold(l, array.NewSlice(long, int64(before), int64(before+len(values))))
	}
}

// dictionary has unused, repeated and NULL entries.
func (l *layout) dictionary(t *arrow.DictionaryType, values []value) arrow.Array {
	entries, known, codes := []value{l.edge(t.ValueType)}, map[string]int{}, make([]value, len(values))
	for i, v := range values {
		key := text(v, true)
		if v == nil && l.oneIn(2) {
			continue
		}
		if _, isFloat := v.(float64); known[key] == 0 || l.oneIn(30) || isFloat && key == "0" {
			known[key], entries = len(entries), append(entries, v)
		}
		codes[i] = big.NewRat(int64(known[key]), 1)
	}
	return hold(l, array.NewDictionaryArray(t, l.plain(t.IndexType, codes), l.plain(t.ValueType, entries)))
}

func (l *layout) runs(endType, t arrow.DataType, values []value) arrow.Array {
	var ends, runs []value
	for i, v := range values {
		if key := text(v, true); i == len(values)-1 || key != text(values[i+1], true) || key == "0" || l.oneIn(10) {
			ends, runs = append(ends, big.NewRat(int64(i+1), 1)), append(runs, v)
		}
	}
	return hold(l, array.NewRunEndEncodedArray(l.plain(endType, ends), l.plain(t, runs), len(values), 0))
}

// plain has garbage under its NULLs.
func (l *layout) plain(t arrow.DataType, values []value) arrow.Array {
	b := array.NewBuilder(l.mem, t)
	defer b.Release()
	var raw []byte
	valid, nulls, garbage := make([]byte, (len(values)+7)/8), 0, []value{l.edge(t), l.edge(t), l.edge(t)}
	for i, v := range values {
		if bitutil.SetBitTo(valid, i, v != nil); v == nil {
			v = garbage[i%3]
			nulls++
		}
		switch v := v.(type) {
		case bool:
			b.(*array.BooleanBuilder).Append(v)
		case nested:
			if err := b.AppendValueFromString(string(v)); err != nil {
				panic(err)
			}
		case string:
			if strings.Contains(t.Name(), "utf8") || t.ID() == arrow.STRING_VIEW {
				b.(interface{ Append(string) }).Append(v)
			} else {
				b.(interface{ Append([]byte) }).Append([]byte(v))
			}
		case float64:
			raw = append(raw, map[arrow.Type][]byte{
				arrow.FLOAT16: arrow.GetBytes([]uint16{float16.Fromfloat32(float32(v)).Bits()}),
				arrow.FLOAT32: arrow.GetBytes([]float32{float32(v)}),
				arrow.FLOAT64: arrow.GetBytes([]float64{v}),
			}[t.ID()]...)
		default:
			width := t.(arrow.FixedWidthDataType).Bytes()
			stored, _ := toStored(v, t)
			bytes := stored.Mod(stored, power(256, width)).FillBytes(make([]byte, width))
			slices.Reverse(bytes)
			raw = append(raw, bytes...)
		}
	}
	built := hold(l, b.NewArray()).Data()
	buffers := slices.Clone(built.Buffers())
	if buffers[0] = memory.NewBufferBytes(valid); raw != nil {
		buffers[1] = memory.NewBufferBytes(raw)
	}
	if nulls == 0 && l.oneIn(2) {
		buffers[0] = nil
	}
	return hold(l, array.MakeFromData(hold(l, array.NewData(t, len(values), buffers, built.Children(), nulls, 0))))
}
