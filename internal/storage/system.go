package storage

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

// A system is an [fs.FS] or this machine's files, whose paths an FS would not take.
type system struct {
	stat    func(string) (fs.FileInfo, error)
	open    func(string) (fs.File, error)
	readDir func(string) ([]fs.DirEntry, error)
	join    func(...string) string
	split   func(string) (folder, name string)
}

func systemOf(fsys fs.FS) system {
	if fsys == nil {
		return system{os.Stat, func(name string) (fs.File, error) { return os.Open(name) }, os.ReadDir, filepath.Join, filepath.Split}
	}
	return system{
		stat:    func(name string) (fs.FileInfo, error) { return fs.Stat(fsys, name) },
		open:    fsys.Open,
		readDir: func(name string) ([]fs.DirEntry, error) { return fs.ReadDir(fsys, name) },
		join:    path.Join,
		split:   path.Split,
	}
}
