package batch

import "github.com/apache/arrow-go/v18/arrow"

// An Assembler is a [Loader] that would build Arrow arrays of nested values only to turn them into rows.
// Those who want an array, or one member of a struct, are better served by asking for that.
type Assembler interface {
	// Assemble returns the selected rows of a column, or of the member that a path of struct fields leads
	// to, which is NULL where a struct on the way is. The caller releases them. It may return nil.
	Assemble(column int, path []int, sel Selection) (arrow.ArrayData, error)
}

// Assemble implements [Assembler].
func (b *Batch) Assemble(column int, path []int, sel Selection) (arrow.ArrayData, error) {
	if from, ok := b.from.(Assembler); ok && b.columns[column].stamp != b.stamp {
		return from.Assemble(column, path, b.sel.Then(sel, b.arena, &b.composed))
	}
	return nil, nil
}
