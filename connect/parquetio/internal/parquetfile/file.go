// Package parquetfile reads one Parquet file as a [scan.Source].
//
//	file ─▶ row groups ─▶ splits ─▶ windows ─▶ pages of one column ─▶ selected values
//	        statistics    Bloom filters,       read and decompressed
//	                      dictionaries,        only if a selected
//	                      the page index       row is in them
//
// The workers that read a row group share its dictionaries and pages. Each is decoded once, by the
// first that needs it, and freed when no row that is still to be read is in it.
//
// Errors do not name the file. Damage is [batch.ErrCorrupt], and a sound file that cannot be read
// is [errors.ErrUnsupported].
package parquetfile

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/internal/storage"
)

const (
	magic, encryptedMagic = "PAR1", "PARE"
	trailerSize           = 8 // the footer's size, and the magic

	// maxMetadata limits a footer, an index or a page header.
	maxMetadata = 256 << 20
	// remoteTail is how much of the end of a remote file is read in the hope that it has the footer.
	remoteTail = 64 << 10
	// smallestPage is fewer bytes than any page takes, with its header.
	smallestPage = 12
)

var errEncrypted = fmt.Errorf("%w: the file is encrypted", errors.ErrUnsupported)

// A File is the footer of a file. It holds nothing open, and is safe for concurrent use.
type File struct {
	Digest uint64 // of the footer and the size; it is the same on every machine

	bytes  *storage.File
	footer *meta.Footer // without the row groups that have no rows
	schema *schema.Schema
	starts []int64 // the rows before each row group, and then all
	faults faults
}

// Open reads a file's footer.
func Open(ctx context.Context, file *storage.File) (*File, error) {
	r := file.NewReader(ctx, nil, nil)
	defer r.Close()
	data, err := readFooter(r, file)
	if err != nil {
		return nil, err
	}
	f := &File{Digest: xxh3.HashSeed(data, uint64(file.Size)), bytes: file, starts: []int64{0}}
	switch f.footer, err = new(meta.Decoder).Footer(data); {
	case f.footer.Encrypted:
		return nil, errEncrypted
	case err != nil:
		return nil, err
	}
	if f.schema, err = schema.New(f.footer); err != nil {
		return nil, err
	}
	f.faults = faultsOf(f.footer.CreatedBy)
	f.footer.Groups = slices.DeleteFunc(f.footer.Groups, func(g meta.Group) bool { return g.Rows == 0 })
	for _, g := range f.footer.Groups {
		if err := f.check(g, file.Size-trailerSize-int64(len(data))); err != nil {
			return nil, fmt.Errorf("row group %d: %w", g.Number, err)
		}
		f.starts = append(f.starts, f.rows()+g.Rows)
	}
	return f, nil
}

func readFooter(r *storage.Reader, file *storage.File) ([]byte, error) {
	if file.Size < int64(len(magic))+trailerSize {
		return nil, meta.Corrupt("not a Parquet file: it has only %d bytes", file.Size)
	}
	tail := make([]byte, trailerSize)
	if file.Remote {
		tail = make([]byte, min(remoteTail, file.Size))
	}
	if err := r.ReadAt(tail, file.Size-int64(len(tail)), nil); err != nil {
		return nil, err
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	size := int64(binary.LittleEndian.Uint32(trailer))
	switch {
	case string(trailer[4:]) == encryptedMagic:
		return nil, errEncrypted
	case string(trailer[4:]) != magic:
		return nil, withoutFooter(r)
	case size > file.Size-trailerSize-int64(len(magic)):
		return nil, meta.Corrupt("the footer claims %d bytes, in a file of %d", size, file.Size)
	case size > maxMetadata:
		return nil, fmt.Errorf("%w: the footer has %d bytes, and the limit is %d", errors.ErrUnsupported, size, maxMetadata)
	}
	footer := make([]byte, size)
	missing := max(len(footer)-len(tail), 0)
	copy(footer[missing:], tail[len(tail)-(len(footer)-missing):])
	return footer, r.ReadAt(footer[:missing], file.Size-trailerSize-size, nil)
}

// withoutFooter says what is wrong with a file that does not end as Parquet does.
func withoutFooter(r *storage.Reader) error {
	head := make([]byte, len(magic))
	if err := r.ReadAt(head, 0, nil); err != nil {
		return err
	}
	switch string(head) {
	case magic, encryptedMagic:
		return meta.Corrupt("the file has no footer: it is cut short, or still being written")
	case "ARRO", "\xff\xff\xff\xff":
		return meta.Corrupt("not a Parquet file: it looks like Arrow IPC, which scan.IPC reads")
	}
	return meta.Corrupt("not a Parquet file: it starts with %q", head)
}

// check compares a row group with the schema, and with the room that the file has for pages.
func (f *File) check(g meta.Group, end int64) error {
	if len(g.Chunks) != len(f.schema.Leaves) || len(g.Chunks) == 0 {
		return meta.Corrupt("it has %d column chunks, for %d columns", len(g.Chunks), len(f.schema.Leaves))
	}
	if g.Rows < 0 || g.Rows > math.MaxInt64/2-f.rows() {
		return meta.Corrupt("it has %d rows", g.Rows)
	}
	for i, leaf := range f.schema.Leaves {
		switch c := &g.Chunks[i]; {
		case c.External:
			return fmt.Errorf("%w: its pages are in another file", errors.ErrUnsupported)
		case c.Type != leaf.Type:
			return meta.Corrupt("column chunk %d has the type %v, and the schema has %v", i, c.Type, leaf.Type)
		case c.Pages.Offset < 0 || c.Pages.Size < 0 || c.Pages.Size > end-c.Pages.Offset:
			return meta.Corrupt("column chunk %d is outside the file", i)
		case c.Entries < g.Rows || c.Entries > g.Rows && leaf.MaxRepetition == 0 || c.Entries/page.MaxEntries > c.Pages.Size/smallestPage:
			return meta.Corrupt("column chunk %d has %d values in %d bytes, for %d rows", i, c.Entries, c.Pages.Size, g.Rows)
		}
	}
	return nil
}

func (f *File) rows() int64 { return f.starts[len(f.starts)-1] }
