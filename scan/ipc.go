package scan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
	"github.com/volley-arrow/volley/internal/ipcfile"
	"github.com/volley-arrow/volley/internal/storage"
)

// IPC is a source of Arrow IPC files, in the file format (Feather v2) or the stream format, compressed
// or not. The path is a file, a folder or a glob, whose files make one table as in [Dataset].
// It lists them and reads their schemas now. Each run maps a file anew, and decompresses
// and validates only the columns that it uses. Damage is [batch.ErrCorrupt].
//
// Output batches may point into the mapping, which lives until the last of them is released.
// The file may be replaced or removed meanwhile, but not cut or written in place. A later run reads the new file,
// which must have the same schema, and no NULL in a column whose lack of them let a plan read in order.
func IPC(ctx context.Context, path string, opts ...Option) (Source, error) {
	entries, err := storage.List(ctx, nil, path)
	if err != nil {
		return nil, err
	}
	files := make([]File, len(entries))
	for i, entry := range entries {
		files[i] = File{Name: entry.Path, Folders: entry.Folders, Open: func(context.Context) (Source, error) { return describeIPC(entry.Path) }}
	}
	return Dataset(ctx, path, files, opts...)
}

func describeIPC(path string) (Source, error) {
	f, err := openIPC(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	noNulls := f.file.NoNulls()
	s := &ipcSource{path: path, promised: make([]atomic.Bool, len(noNulls))}
	s.info = Info{Schema: f.file.Schema(), Rows: f.start(len(f.ends)), Reversible: true, NoNulls: func(field int, _ bool) bool {
		s.promised[field].Store(noNulls[field])
		return noNulls[field]
	}}
	return s, nil
}

type ipcSource struct {
	info     Info
	path     string
	promised []atomic.Bool // a plan has been told that the field has no NULL
}

// stillSuits says how a file, which may have been replaced, differs from what plans were made for.
func (s *ipcSource) stillSuits(file *ipcfile.File) error {
	if err := MatchSchema(file.Schema(), s.info.Schema); err != nil {
		return err
	}
	noNulls := sync.OnceValue(file.NoNulls)
	for field := range s.promised {
		if s.promised[field].Load() && !noNulls()[field] {
			return fmt.Errorf("column %q had no NULL, which a plan relies on", s.info.Schema.Field(field).Name)
		}
	}
	return nil
}

func (s *ipcSource) Info() Info { return s.info }

func (s *ipcSource) Open(_ context.Context, r Request) (Splits, error) {
	f, err := openIPC(s.path)
	if err != nil {
		return nil, err
	}
	if err := s.stillSuits(f.file); err != nil {
		f.Close()
		return nil, fmt.Errorf("%w: the file has changed since it was opened: %w", batch.ErrCorrupt, err)
	}
	f.request, f.index = r, newIndex(f.ends, r, 1)
	return &recordSplits{f, s.info.Schema, r}, nil
}

// ipcRecords are those of one mapped file. The first worker that needs one decodes it for all.
type ipcRecords struct {
	index
	shelf
	file    *ipcfile.File
	numbers []int // of the records in the file, which may also have empty ones
	handle  *os.File
	mapping *mapping
	request Request
}

func openIPC(path string) (*ipcRecords, error) {
	handle, m, err := mapFile(path)
	if err != nil {
		return nil, err
	}
	f := &ipcRecords{handle: handle, mapping: m}
	if f.file, err = ipcfile.OpenMapped(m.data, handle); err != nil {
		f.Close()
		return nil, err
	}
	for i := range f.file.NumBatches() {
		if rows := f.file.Rows(i); rows > 0 {
			f.ends, f.numbers = append(f.ends, f.start(len(f.ends))+rows), append(f.numbers, i)
		}
	}
	return f, nil
}

func (f *ipcRecords) acquire(s span, into *run) error {
	record := s.record
	r := f.slot(record, f.length(record))
	r.once.Do(func() {
		r.memory, r.pool = &batch.Reservation{Arena: f.request.Arena}, &batch.Reservation{Arena: f.request.Arena, Recycles: true}
		fault.Guard(&r.err, nil, func() (err error) {
			var bytes int64
			r.arrays, bytes, err = f.file.Read(f.numbers[record], f.request.Columns, f.mapping, r.memory, ipcfile.Pool{Allocator: r.pool, Room: f.room()})
			f.request.BytesRead.Add(bytes)
			return err
		})
	})
	into.add(r.rows, r.arrays)
	return r.err
}

// room returns the bytes that may be copied of a record that could be read in place. A small budget has none to spare.
func (f *ipcRecords) room() int {
	const most = 256 << 10
	if f.request.Arena == nil {
		return most
	}
	budget := f.request.Arena.Budget()
	return int(min(budget.Limit()/8-budget.Used(), most))
}

func (f *ipcRecords) Close() {
	f.clear()
	if f.file != nil {
		f.file.Close()
	}
	_ = f.handle.Close() // it was only read
	f.mapping.Release()
}

// A mapping is a file in memory, for as long as it has references.
type mapping struct {
	data mmap.MMap
	refs atomic.Int64
}

func mapFile(path string) (*os.File, *mapping, error) {
	switch info, err := os.Stat(path); { // before opening, which would wait on a pipe
	case err != nil:
		return nil, nil, err
	case !info.Mode().IsRegular():
		return nil, nil, errors.New("not a regular file; scan.Reader takes an ipc.Reader over a pipe")
	case info.Size() == 0:
		return nil, nil, fmt.Errorf("%w: the file is empty", batch.ErrCorrupt)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	m := &mapping{}
	m.Retain()
	if m.data, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, nil, errors.Join(err, file.Close())
	}
	return file, m, nil
}

func (m *mapping) Retain() { m.refs.Add(1) }

func (m *mapping) Release() {
	if m.refs.Add(-1) == 0 {
		_ = m.data.Unmap() // it fails only for a range that was never mapped
	}
}
