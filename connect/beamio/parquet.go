package beamio

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
	"github.com/volley-arrow/volley/scan"
)

// defaultSplitBytes is the stored size of the row groups that one task reads.
const defaultSplitBytes = 64 << 20

// Parquet says which files a table is in.
type Parquet struct {
	// Path is a file, a folder or a glob, as for [parquetio.Open]. Every worker must find the files
	// under the same path. In scheme://name, the name is in a file system of [RegisterFS].
	Path string
	// SplitBytes is the most stored bytes in a split, unless one row group has more. 0 is 64 MiB.
	SplitBytes int64
	// PartitionTypes are as for [scan.PartitionType].
	PartitionTypes map[string]arrow.DataType
}

var fileSystems registry[fs.FS]

// RegisterFS has paths that start with scheme:// refer to a file system, whose files have ReadAt or Seek.
// Call it from an init function. It panics if the scheme is taken.
func RegisterFS(scheme string, fsys fs.FS) { fileSystems.add("file system", scheme, fsys) }

// A split is an element of a table of files.
type split struct {
	Scheme string
	Parts  parquetio.Split
}

// ReadParquet returns a table of Parquet files. It lists them and reads their footers now. A stage reads
// just the columns and row groups that it needs, and fails if a file has changed since.
func ReadParquet(ctx context.Context, s beam.Scope, files Parquet) (Table, error) {
	if files.SplitBytes < 0 {
		return Table{}, fmt.Errorf("%w: ReadParquet: SplitBytes is %d", volley.ErrInvalidPlan, files.SplitBytes)
	}
	scheme, path, remote := strings.Cut(files.Path, "://")
	if !remote {
		scheme, path = "", files.Path
	}
	fsys, err := fileSystem(scheme)
	if err != nil {
		return Table{}, err
	}
	var opts []scan.Option
	for key, t := range files.PartitionTypes {
		opts = append(opts, scan.PartitionType(key, t))
	}
	schema, splits, err := parquetio.Splits(ctx, fsys, path, cmp.Or(files.SplitBytes, defaultSplitBytes), opts...)
	if err != nil {
		return Table{}, err
	}
	if len(splits) == 0 {
		splits = []parquetio.Split{nil} // so that the stages run
	}
	elements := make([][]byte, len(splits))
	for i, parts := range splits {
		for j := 0; j < len(parts) && fsys == nil; j++ { // a worker has another working directory
			if parts[j].Path, err = filepath.Abs(parts[j].Path); err != nil {
				return Table{}, err
			}
		}
		if elements[i], err = toGob(split{scheme, parts}); err != nil {
			return Table{}, err
		}
	}
	scope := s.Scope("beamio.ReadParquet")
	rows := beam.CreateList(scope, elements)
	if len(elements) > 1 {
		rows = beam.Reshuffle(scope, rows)
	}
	t, err := newTable(s, schema, rows)
	t.splits = err == nil
	return t, err
}

func fileSystem(scheme string) (fs.FS, error) {
	fsys, ok := fileSystems.find(scheme)
	if !ok && scheme != "" {
		return nil, fmt.Errorf("no file system has the scheme %q; call beamio.RegisterFS from an init function", scheme)
	}
	return fsys, nil
}

func openSplit(ctx context.Context, element []byte, schema *arrow.Schema) (scan.Source, error) {
	s, err := fromGob[split](element)
	if err != nil {
		return nil, err
	}
	fsys, err := fileSystem(s.Scheme)
	if err != nil {
		return nil, err
	}
	return s.Parts.Open(ctx, fsys, schema)
}
