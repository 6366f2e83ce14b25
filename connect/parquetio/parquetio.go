// Package parquetio reads Parquet files as the sources of queries.
//
// [Open] takes a file, a folder or a glob on this machine, [OpenFS] the same in an [fs.FS], and [OpenFiles]
// a list of files, which may be objects in a store and may have deleted rows. Several files make one table,
// as [scan.Dataset] describes: columns are matched by name, and hive partitions become columns.
//
// Opening reads the footers. A run then reads as little as it can. Its filters, the keys of its joins
// and the cut-off of a TopN each rule out what they can, from the cheapest evidence to the dearest:
//
//	files        by partition values
//	row groups   by statistics, Bloom filters and dictionaries
//	pages        by the page index
//	rows         by decoding the tested columns first, and the others for the survivors only
//
// A source holds nothing open between runs. A file that is damaged, or has changed since it was
// opened, is volley.ErrCorrupt, and the error names it. Package parquetwrite writes Parquet.
package parquetio

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/volley-arrow/volley/connect/parquetio/internal/parquetfile"
	"github.com/volley-arrow/volley/internal/storage"
	"github.com/volley-arrow/volley/scan"
)

// Open returns a source of a file, of the files in the tree of a folder, or of those that match a
// glob, in which ** is any number of folders. A path that exists is never taken for a glob.
//
// Files may have any extension. Names that start with a dot or an underscore or end in .crc are left
// out. The others are read in natural order, part-2 before part-10, which [scan.SortedBy] refers to.
func Open(ctx context.Context, path string, opts ...scan.Option) (scan.Source, error) {
	return openListed(ctx, nil, path, opts)
}

// OpenFS is like [Open], in a file system whose files have ReadAt or Seek.
// It is read as a disk is, in many small parts; [OpenFiles] suits a store that is slow to answer.
func OpenFS(ctx context.Context, fsys fs.FS, path string, opts ...scan.Option) (scan.Source, error) {
	if fsys == nil {
		return nil, errors.New("the file system is nil")
	}
	return openListed(ctx, fsys, path, opts)
}

func openListed(ctx context.Context, fsys fs.FS, path string, opts []scan.Option) (scan.Source, error) {
	entries, err := storage.List(ctx, fsys, path)
	if err != nil {
		return nil, err
	}
	files := make([]scan.File, len(entries))
	for i, entry := range entries {
		files[i] = scan.File{Name: entry.Path, Folders: entry.Folders, Open: func(ctx context.Context) (scan.Source, error) {
			return File{Name: entry.Path}.open(ctx, fsys)
		}}
	}
	return scan.Dataset(ctx, path, files, opts...)
}

// A File is one of a list of Parquet files.
type File struct {
	// Name is the file's path on this machine or, if there is a Reader, what errors call it.
	// Each folder in it of the form key=value gives the file a column.
	Name string

	Reader RangeReader // of an object in a store
	Size   int64       // of the object, in bytes

	// Deleted, if not nil, is the positions of rows that are left out, counted from 0 in this file,
	// as in the deletion vectors of Iceberg and Delta. It must not change while the source is in use.
	Deleted *roaring64.Bitmap
}

// A RangeReader reads an object in a store. Nearby ranges are fetched together and ahead of their use,
// so it is called from several goroutines at once, and a worker that waits for it holds no CPU.
type RangeReader interface {
	// ReadRange fills all of dst with the bytes from an offset on, or fails. It should return once the
	// context ends. Retrying is its job, and so is failing if the object has changed, as with If-Match.
	ReadRange(ctx context.Context, dst []byte, offset int64) error
}

// OpenFiles returns a source of the listed files, whose rows come in that order.
func OpenFiles(ctx context.Context, files []File, opts ...scan.Option) (scan.Source, error) {
	name, listed := "parquet", make([]scan.File, len(files))
	for i, f := range files {
		listed[i] = scan.File{Name: f.Name, Folders: path.Dir(filepath.ToSlash(f.Name)), Remote: f.Reader != nil, Open: func(ctx context.Context) (scan.Source, error) {
			return f.open(ctx, nil)
		}}
	}
	if len(files) == 1 {
		name = files[0].Name
	} else if len(files) > 1 {
		name = fmt.Sprintf("%s and %d more", files[0].Name, len(files)-1)
	}
	return scan.Dataset(ctx, name, listed, opts...)
}

func (f File) open(ctx context.Context, fsys fs.FS) (scan.Source, error) {
	file, err := f.readFooter(ctx, fsys)
	if err != nil {
		return nil, err
	}
	return file.Source(f.Deleted), nil
}

// readFooter looks for a file that has no Reader in fsys or, if that is nil, on this machine.
func (f File) readFooter(ctx context.Context, fsys fs.FS) (*parquetfile.File, error) {
	if f.Reader != nil {
		if f.Size <= 0 {
			return nil, fmt.Errorf("its Size is %d, and must be the object's length", f.Size)
		}
		return parquetfile.Open(ctx, storage.Object(f.Name, f.Size, f.Reader.ReadRange))
	}
	stored, err := storage.Stat(fsys, f.Name)
	if err != nil {
		return nil, err
	}
	return parquetfile.Open(ctx, stored)
}
