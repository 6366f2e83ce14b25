package parquetio

import (
	"context"
	"fmt"
	"io/fs"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/internal/storage"
	"github.com/volley-arrow/volley/scan"
)

// A Split is a share of a table. It is plain data, to be sent to another process, as with gob or JSON, and opened there.
type Split []Part

// A Part is some row groups of one file.
type Part struct {
	Path       string
	Folders    string // those of the path that may be partitions
	First, End int    // the row groups from First up to End, of those that have rows
	Digest     uint64 // of the footer
}

// Splits cuts the table that [OpenFS] would read, or [Open] if fsys is nil, into splits of up to so
// many stored bytes, unless one row group has more. Each row is in one of them.
// It returns the table's schema too. Of the options, only [scan.PartitionType] has an effect.
func Splits(ctx context.Context, fsys fs.FS, path string, bytes int64, opts ...scan.Option) (*arrow.Schema, []Split, error) {
	entries, err := storage.List(ctx, fsys, path)
	if err != nil {
		return nil, nil, err
	}
	files, digests, sizes := make([]scan.File, len(entries)), make([]uint64, len(entries)), make([][]int64, len(entries))
	for i, entry := range entries {
		files[i] = scan.File{Name: entry.Path, Folders: entry.Folders, Open: func(ctx context.Context) (scan.Source, error) {
			file, err := File{Name: entry.Path}.readFooter(ctx, fsys)
			if err != nil {
				return nil, err
			}
			digests[i], sizes[i] = file.Digest, file.GroupSizes()
			return scan.Batches(file.Source(nil).Info().Schema, nil), nil // so that the footer is not kept
		}}
	}
	table, err := scan.Dataset(ctx, path, files, opts...)
	if err != nil {
		return nil, nil, err
	}

	var splits []Split
	var room int64
	for i, entry := range entries {
		for group, size := range sizes[i] {
			if len(splits) == 0 || size > room {
				splits, room = append(splits, nil), bytes
			}
			last := &splits[len(splits)-1]
			if len(*last) == 0 || group == 0 {
				*last = append(*last, Part{Path: entry.Path, Folders: entry.Folders, First: group, Digest: digests[i]})
			}
			(*last)[len(*last)-1].End, room = group+1, room-size
		}
	}
	return table.Info().Schema, splits, nil
}

// Open returns a source of the split's rows, in the schema that [Splits] gave with it. It reads only
// the footers of its own files. One that is no longer the same is volley.ErrCorrupt.
func (s Split) Open(ctx context.Context, fsys fs.FS, schema *arrow.Schema) (scan.Source, error) {
	// A file without rows gives the others the columns and the types of the whole table.
	files := []scan.File{{Name: "the table", Open: func(context.Context) (scan.Source, error) { return scan.Batches(schema, nil), nil }}}
	for _, part := range s {
		files = append(files, scan.File{Name: part.Path, Folders: part.Folders, Open: func(ctx context.Context) (scan.Source, error) {
			file, err := File{Name: part.Path}.readFooter(ctx, fsys)
			if err != nil {
				return nil, err
			}
			if file.Digest != part.Digest {
				return nil, storage.ErrChanged
			}
			if groups := len(file.GroupSizes()); part.First < 0 || part.First > part.End || part.End > groups {
				return nil, fmt.Errorf("the split has row groups %d up to %d, and the file has %d", part.First, part.End, groups)
			}
			return file.Part(part.First, part.End).Source(nil), nil
		}})
	}
	return scan.Dataset(ctx, "split", files)
}
