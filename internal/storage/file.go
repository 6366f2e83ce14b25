// Package storage reads ranges of files: local ones, those of an [fs.FS], and objects in a store.
//
// A [File] is a name, a size and a way to open it, and holds nothing open. Each run reads it through
// a [Reader], which fetches the ranges that it is told of ahead of time if the file is remote.
package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"

	"github.com/volley-arrow/volley/batch"
)

// A File is one version of a file. It is safe for concurrent use.
type File struct {
	Name   string
	Size   int64
	Remote bool // a read may take long, so that few large ones are better than many small ones

	open func() (handle, error)
}

// A ReadFunc fills dst with the bytes of an object from an offset on, or fails.
type ReadFunc func(ctx context.Context, dst []byte, offset int64) error

type handle struct {
	read  ReadFunc
	close func() error
}

// ErrChanged is the error for a file that is not the one that was listed.
var ErrChanged = fmt.Errorf("%w: the file has changed since the source was opened; open it again", batch.ErrCorrupt)

// Object returns a remote file.
func Object(name string, size int64, read ReadFunc) *File {
	return &File{Name: name, Size: size, Remote: true, open: func() (handle, error) {
		return handle{read, func() error { return nil }}, nil
	}}
}

// Stat returns the present version of a file. A nil file system is this machine's.
func Stat(fsys fs.FS, name string) (*File, error) {
	files := systemOf(fsys)
	info, err := files.stat(name)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait
		return nil, fmt.Errorf("%s: not a regular file", name)
	}
	return &File{Name: name, Size: info.Size(), open: func() (handle, error) {
		file, err := files.open(name)
		if err != nil {
			return handle{}, err
		}
		read, err := readerOf(file, info)
		if err != nil {
			return handle{}, errors.Join(err, file.Close())
		}
		return handle{read, file.Close}, nil
	}}, nil
}

// readerOf returns the way to read an open file, which must still be the version that was listed.
func readerOf(file fs.File, listed fs.FileInfo) (ReadFunc, error) {
	switch now, err := file.Stat(); {
	case err != nil:
		return nil, err
	case !sameVersion(listed, now):
		return nil, ErrChanged
	}
	cutShort := func(err error) error {
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return ErrChanged
		}
		return err
	}
	switch file := file.(type) {
	case io.ReaderAt:
		return func(_ context.Context, dst []byte, offset int64) error {
			if n, err := file.ReadAt(dst, offset); n < len(dst) {
				return cutShort(err)
			}
			return nil
		}, nil
	case io.ReadSeeker:
		var mu sync.Mutex
		return func(_ context.Context, dst []byte, offset int64) error {
			mu.Lock()
			defer mu.Unlock()
			_, err := file.Seek(offset, io.SeekStart)
			if err == nil {
				_, err = io.ReadFull(file, dst)
			}
			return cutShort(err)
		}, nil
	}
	return nil, errors.New("the file system's files have neither ReadAt nor Seek")
}

func sameVersion(a, b fs.FileInfo) bool {
	identified := os.SameFile(a, a) // only the files of package os are
	return a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && (!identified || os.SameFile(a, b))
}
