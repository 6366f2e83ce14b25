package scan

import (
	"slices"

	"github.com/volley-arrow/volley/expr"
)

// An Option describes a source.
type Option func(*Info)

// Named gives a source the name by which plans, profiles and errors refer to it.
func Named(name string) Option { return func(info *Info) { info.Name = name } }

// SortedBy promises that a source's rows are in the order of some of its columns. A sort can then
// read it forwards or backwards instead. Rows are checked as they are read, wherever the keys are,
// and one out of place is [batch.ErrUnsorted].
func SortedBy(keys ...expr.SortKey) Option {
	keys = slices.Clone(keys)
	return func(info *Info) { info.SortedBy = keys }
}

// AboutRows guesses the length of a source that does not know it, such as a [Store] or a [Stream].
// That only decides which side of a join is built, and how many workers and how much memory a query asks for.
func AboutRows(rows int64) Option {
	return func(info *Info) {
		if info.Rows == UnknownRows && rows >= 0 {
			info.Rows, info.rowsGuessed = max(rows, 1), true // a dataset skips a file of none
		}
	}
}

// With returns the description with options applied.
func (info Info) With(opts ...Option) Info {
	for _, opt := range opts {
		if opt != nil {
			opt(&info)
		}
	}
	return info
}
