package parquetfile

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/scan"
)

// Source returns the file's rows, without those at the deleted positions, which count from 0.
// deleted may be nil, and must not change afterwards.
func (f *File) Source(deleted *roaring64.Bitmap) scan.Source { return &source{f, deleted} }

// A source is a file less its deleted rows.
type source struct {
	*File
	deleted *roaring64.Bitmap
}

func (s *source) Info() scan.Info {
	return scan.Info{Name: s.bytes.Name, Schema: s.schema.Arrow, Rows: s.live(span{0, s.rows()}), Reversible: true, NoNulls: s.noNulls, PageBytes: s.pageBytes}
}

// live returns how many of some rows of the file are not deleted.
func (s *source) live(rows span) int64 {
	before := func(row int64) int64 {
		if row == 0 || s.deleted == nil {
			return row
		}
		return row - int64(s.deleted.Rank(uint64(row-1)))
	}
	return before(rows.end) - before(rows.first)
}

// noNulls reports whether the schema or the statistics say that a field has no NULL.
func (f *File) noNulls(field int, _ bool) bool {
	node := f.schema.Fields[field]
	if !node.Field.Nullable || len(node.Children) > 0 || node.Leaf.Logical.Kind == meta.Null {
		return !node.Field.Nullable
	}
	return !slices.ContainsFunc(f.footer.Groups, func(g meta.Group) bool { return g.Chunks[node.Leaf.Index].Statistics.Nulls != 0 })
}

// pageRows is about the most rows that writers put in a page. Some make one of a whole row group.
const pageRows = 128 << 10

// pageBytes guesses the size of a field's page, as stored and decompressed, from a few row groups.
func (f *File) pageBytes(field int) (most int64) {
	leaf, groups := f.schema.Fields[field].Leaf, f.footer.Groups
	for i := 0; i < len(groups); i += 1 + len(groups)/4 {
		chunk := &groups[i].Chunks[leaf.Index]
		most = max(most, (chunk.PlainSize+chunk.Pages.Size)/((groups[i].Rows-1)/pageRows+1))
	}
	return most
}
