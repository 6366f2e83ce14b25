package scan

import "github.com/volley-arrow/volley/batch"

// Lend implements [batch.Lender] for deliveries that consist mostly of the columns that are asked for.
func (c *recordCursor) Lend(dst []batch.Array, columns []int) (bytes int) {
	d, ok := c.records.(*deliveries)
	if !ok {
		return 0
	}
	memory, used := d.slot(c.taken.record+c.record, 0).memory, 0
	if memory == nil {
		return 0
	}
	for i, column := range columns {
		a := &c.run.columns[column][c.record]
		dst[i] = batch.Array{Data: a.Data, From: a.From + c.from, Rows: c.rows}
		used += int(batch.ArrayBytes(a.Data))
	}
	if bytes = memory.Bytes(); bytes < used || bytes > 2*used {
		return 0
	}
	return bytes
}
