package batch

// A Lender is a [Loader] whose rows may lie in a record that the query has received into its own memory.
// They can then outlive their batch without a copy, but must be copied before users see them.
type Lender interface {
	// Lend sets dst to the arrays of some columns, and returns the bytes that retaining
	// those would keep in use. It returns 0 if it has no such record.
	Lend(dst []Array, columns []int) (bytes int)
}

// Lend implements [Lender], while every row is selected.
func (b *Batch) Lend(dst []Array, columns []int) (bytes int) {
	if from, ok := b.from.(Lender); ok && b.sel.All() {
		return from.Lend(dst, columns)
	}
	return 0
}
