package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// A File is one file of a table, in any format.
type File struct {
	Name    string // for errors
	Folders string // that it lies in, with slashes; each of the form key=value gives it a column
	Remote  bool   // its source is slow to start, and is best opened before it is needed
	// Open describes the file, as by reading its footer. The source's errors need not name it.
	Open func(context.Context) (Source, error)
}

// describers is how many files are described at once.
const describers = 32

// Dataset is a source of several files as one table, whose rows are in the order of the list.
// It is what [IPC] makes of a folder, for formats of your own.
//
// Columns are matched by name. One that a file lacks is NULL there, or has the value of the file's folder if that
// is a hive partition, as in year=2024. A narrower type is widened where that loses nothing, and any other
// difference is an error. A run skips the files whose partitions cannot match, and has few open at a time.
func Dataset(ctx context.Context, name string, files []File, opts ...Option) (Source, error) {
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: there are no files", name)
	}
	parts, err := describe(ctx, files)
	if err != nil {
		return nil, err
	}
	s := &fileSource{info: Info{Name: name}.With(opts...)}
	if s.info.Schema, err = s.unite(parts); err != nil {
		return nil, err
	}
	if only := parts[0]; len(parts) == 1 && only.Name == s.info.Name && len(s.folders) == 0 {
		only.info.Name = only.Name
		return described{only.source, only.info.With(opts...)}, nil
	}
	s.parts = slices.DeleteFunc(parts, func(p *part) bool { return p.info.Rows == 0 })
	s.info.Reversible, s.info.NoNulls, s.info.PageBytes = true, s.noNulls, s.pageBytes
	for _, p := range s.parts {
		s.info.Reversible = s.info.Reversible && p.info.Reversible
		s.info.rowsGuessed = s.info.rowsGuessed || p.info.rowsGuessed
		if p.info.Rows < 0 || s.info.Rows < 0 {
			s.info.Rows = UnknownRows
		} else if s.info.Rows += p.info.Rows; s.info.Rows < 0 {
			return nil, p.named(fmt.Errorf("%w: it claims %d rows", batch.ErrCorrupt, p.info.Rows))
		}
	}
	s.info = s.info.With(opts...)
	return s, nil
}

// described is a source under another description.
type described struct {
	Source
	info Info
}

func (d described) Info() Info { return d.info }

type fileSource struct {
	info    Info
	parts   []*part               // those that have rows
	folders map[int]*batch.Vector // for the fields that partitions give, the value for each file
}

// A part is a file that has been described.
type part struct {
	File
	number int // in the list
	source Source
	info   Info
	fields map[int]int // its own, for those of the table's that it has
}

const absent = -1

// field returns the file's own field for one of the table's, or absent.
func (p *part) field(ofTable int) int {
	if own, ok := p.fields[ofTable]; ok {
		return own
	}
	return absent
}

func (p *part) named(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", p.Name, err)
}

// describe opens files in parallel. Of several that fail, it names the first in the list.
func describe(ctx context.Context, files []File) ([]*part, error) {
	parts, errs := make([]*part, len(files)), make([]error, len(files))
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(describers)
	for i := 0; i < len(files) && !failed.Load() && ctx.Err() == nil; i++ {
		p := &part{File: files[i], number: i}
		parts[i] = p
		group.Go(func() error {
			defer func() {
				errs[i] = p.named(errs[i])
				failed.CompareAndSwap(false, errs[i] != nil)
			}()
			fault.Guard(&errs[i], nil, func() (err error) {
				if p.source, err = p.Open(ctx); err != nil {
					return err
				}
				if p.info = p.source.Info(); p.info.Err == nil && p.info.Schema == nil {
					return errors.New("it has no schema")
				}
				return p.info.Err
			})
			return nil
		})
	}
	return parts, cmp.Or(group.Wait(), ctx.Err(), cmp.Or(errs...))
}

func (s *fileSource) Info() Info { return s.info }

// pageBytes asks a few of the files.
func (s *fileSource) pageBytes(field int) (most int64) {
	for i := 0; i < len(s.parts); i += 1 + len(s.parts)/4 {
		if p := s.parts[i]; p.field(field) != absent && p.info.PageBytes != nil {
			most = max(most, p.info.PageBytes(p.field(field)))
		}
	}
	return most
}

func (s *fileSource) noNulls(field int, atEnds bool) bool {
	parts := s.parts
	if atEnds {
		parts = ends(parts)
	}
	return !slices.ContainsFunc(parts, func(p *part) bool {
		if own := p.field(field); own != absent {
			return p.info.NoNulls == nil || !p.info.NoNulls(own, atEnds)
		}
		return s.folders[field] == nil || s.folders[field].IsNull(p.number)
	})
}

// ends returns the parts in which the first or the last row may be. One whose length is not known may have none.
func ends(parts []*part) []*part {
	hasRows := func(p *part) bool { return p.info.Rows > 0 && !p.info.rowsGuessed }
	first := slices.IndexFunc(parts, hasRows)
	for last := len(parts) - 1; first >= 0 && last > first; last-- {
		if hasRows(parts[last]) {
			return slices.Concat(parts[:first+1], parts[last:])
		}
	}
	return parts
}
