package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
)

// An Entry is a file that a listing found.
type Entry struct {
	Path    string
	Folders string // those between the listed folder, or a pattern's first wildcard, and the file; with slashes
}

// The limits on a listing, which links can make endless.
const (
	maxDepth   = 128
	maxEntries = 1 << 22
)

// List returns, in natural order, the files that a name stands for: itself, those in the tree of a folder, or those
// in whatever matches it as a pattern of [path.Match], in which ** is any number of folders. A name, or a part of
// one, that exists is no pattern. Hidden names are left out unless they are asked for. Finding nothing is an error.
//
// A nil file system is this machine's.
func List(ctx context.Context, fsys fs.FS, name string) ([]Entry, error) {
	l := &lister{system: systemOf(fsys), ctx: ctx, found: map[string]string{}, seen: map[visit]bool{}}
	root, pattern := name, []string(nil)
	info, err := l.stat(root)
	// The pattern is the parts at the end of the name, as few as leave a root that exists.
	for err != nil && strings.ContainsAny(name, "*?[") && len(pattern) < maxDepth && (absent(err) || strings.ContainsAny(root, "*?[")) {
		parent, last := l.split(strings.TrimRight(root, "/"))
		if _, err := path.Match(last, ""); err != nil {
			return nil, fmt.Errorf("%s: %w, and as a pattern: %w", name, fs.ErrNotExist, err)
		}
		root, pattern = l.join(parent, "."), slices.Insert(pattern, 0, last)
		info, err = l.stat(root)
	}
	switch {
	case err != nil:
		return nil, err
	case !info.IsDir() && pattern == nil:
		return []Entry{{Path: name}}, nil
	case info.IsDir():
		if err := l.walk(root, "", pattern, []fs.FileInfo{info}); err != nil {
			return nil, err
		}
	}
	if len(l.found) == 0 {
		return nil, fmt.Errorf("%s: no files, hidden ones aside: %w", name, fs.ErrNotExist)
	}
	return l.inOrder(), nil
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

type lister struct {
	system
	ctx context.Context

	found   map[string]string // the folders of each path
	seen    map[visit]bool
	entries int
}

// A visit is a folder, and how many parts of the pattern were left there.
type visit struct {
	folder string
	left   int
}

// walk finds what matches a pattern in a folder, or all its files if the pattern is empty.
func (l *lister) walk(folder, below string, pattern []string, ancestors []fs.FileInfo) error {
	here := visit{folder, len(pattern)}
	if err := l.ctx.Err(); err != nil || l.seen[here] {
		return err
	}
	l.seen[here] = true
	first, rest := "*", pattern
	switch {
	case len(pattern) == 0:
	case pattern[0] == "**":
		if err := l.walk(folder, below, pattern[1:], ancestors); err != nil {
			return err
		}
	default:
		first, rest = pattern[0], pattern[1:]
	}
	entries, err := l.readDir(folder)
	if l.entries += len(entries); err == nil && (l.entries > maxEntries || len(ancestors) > maxDepth) {
		err = fmt.Errorf("%s: a listing may have %d names, in folders %d deep", folder, maxEntries, maxDepth)
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if entry := entries[i]; matches(first, entry.Name()) {
			err = l.take(folder, below, entry, rest, ancestors)
		}
	}
	return err
}

// take adds a file, or walks a folder that is not one of those that it lies in.
func (l *lister) take(folder, below string, entry fs.DirEntry, pattern []string, ancestors []fs.FileInfo) error {
	name := l.join(folder, entry.Name())
	if entry.Type()&(fs.ModeDir|fs.ModeSymlink) != 0 {
		switch info, err := l.stat(name); {
		case err != nil && len(pattern) > 0 && absent(err):
			return nil
		case err != nil:
			return err
		case slices.ContainsFunc(ancestors, func(above fs.FileInfo) bool { return os.SameFile(above, info) }):
			return nil
		case info.IsDir():
			return l.walk(name, path.Join(below, entry.Name()), pattern, append(ancestors, info))
		}
	}
	if len(pattern) == 0 {
		l.found[name] = below
	}
	return nil
}

func matches(pattern, name string) bool {
	matched, _ := path.Match(pattern, name) // List has checked its syntax
	return name == pattern || matched && (!hidden(name) || hidden(pattern))
}

// hidden reports whether a name is one that writers give to markers, checksums and unfinished work.
// The folder of a partition may begin with an underscore.
func hidden(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		strings.EqualFold(path.Ext(name), ".crc") || strings.HasSuffix(name, "_$folder$")
}

var digits = regexp.MustCompile(`[0-9]+`)

// inOrder sorts folder by folder, and takes digits as numbers, so that part-2 comes before part-10.
func (l *lister) inOrder() []Entry {
	keys := make(map[string]string, len(l.found))
	for name := range l.found {
		keys[name] = digits.ReplaceAllStringFunc(strings.ReplaceAll(filepath.ToSlash(name), "/", "\x00"), func(number string) string {
			number = strings.TrimLeft(number, "0")
			return fmt.Sprintf("0%04d%s", len(number), number)
		})
	}
	var entries []Entry
	for _, name := range slices.SortedFunc(maps.Keys(keys), func(a, b string) int { return cmp.Or(cmp.Compare(keys[a], keys[b]), cmp.Compare(a, b)) }) {
		entries = append(entries, Entry{name, l.found[name]})
	}
	return entries
}
