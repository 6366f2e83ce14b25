package parquetwrite

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
)

// File is like [To], for a file that appears under its name only when it is complete and on disk.
// Until then it has a hidden name in the same folder, and on failure it is removed.
// It replaces a file of that name, or the one that a link of that name leads to, and keeps its permissions.
func File(ctx context.Context, path string, schema *arrow.Schema, batches iter.Seq2[arrow.RecordBatch, error], props ...parquet.WriterProperty) error {
	err := replace(path, func(w *bufio.Writer) error { return To(ctx, w, schema, batches, props...) })
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}

func replace(path string, write func(*bufio.Writer) error) error {
	mode := fs.FileMode(0o666)
	old, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !old.Mode().IsRegular():
		return errors.New("it exists, and is not a regular file")
	default:
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
		mode = old.Mode().Perm()
	}
	hidden := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	file, err := os.OpenFile(hidden, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer func() { _, _ = file.Close(), os.Remove(hidden) }() // after a success, neither has anything to do
	if old != nil {
		_ = file.Chmod(mode) // undoes the umask, where the file system has permissions
	}
	w := bufio.NewWriterSize(file, 256<<10)
	if err := write(w); err != nil {
		return err
	}
	if err := errors.Join(w.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(hidden, path)
}
