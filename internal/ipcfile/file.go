// Package ipcfile reads Arrow IPC data held in memory, and checks it well
// enough that its arrays can be handed to code that makes no bounds checks.
//
// It reads both formats, and tells them apart by content:
//
//	stream:        schema  dictionary  batch  dictionary  batch  end marker
//	file:  ARROW1  schema  dictionary  batch  batch  footer  footer size  ARROW1
//
// Each dictionary or batch is a message: FlatBuffers metadata, then a body of
// buffers, which may be compressed with LZ4 or Zstandard, or be big-endian.
// [Open] reads all the metadata, and [File.Read] only the buffers it needs.
//
// In every array that Read returns, at any depth:
//
//   - The offset is zero. Each buffer is 8-byte aligned and long enough for the
//     array's length, with no promise of padding after that.
//   - The null count is exact, and there is no validity bitmap when it is zero.
//   - Offsets, views, list views and union slots are in range, even under a
//     NULL. Dictionary codes are in range except under a NULL.
//   - Run ends increase and cover the array. Children are long enough.
//
// Values are not inspected: a string may be invalid UTF-8, a view's prefix may
// differ from its string, and a decimal may exceed its precision.
package ipcfile

import (
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// Owner keeps the bytes of a file alive while it has references.
type Owner interface {
	Retain()
	Release()
}

// File is an open Arrow IPC file or stream.
type File struct {
	schema       *arrow.Schema
	foreign      bool // the buffers are not in this machine's byte order
	layout       layout
	dictionaries map[int64]*dictionary
	batches      []*recordBatch
	mapping      mapping
}

// Open parses and checks the metadata in data, and touches no message body.
// The bytes must stay valid and unchanged until the last call of [File.Read]
// returns, and after that for as long as an [Owner] has references.
//
// Errors: all wrap [batch.ErrCorrupt]. A stream with no end marker is refused, as
// it cannot be told from one cut short, and so is one with bytes after the marker.
func Open(data []byte) (*File, error) { return OpenMapped(data, nil) }

// OpenMapped is like [Open], for a mapping of a whole file, which it reads instead where that is quicker.
// The file must stay open until the last call of [File.Read] returns, and its errors are passed on.
func OpenMapped(data []byte, file io.ReaderAt) (_ *File, err error) {
	defer catch(&err)
	f := &File{dictionaries: map[int64]*dictionary{}, mapping: mapping{data: data, file: file}}
	f.index(data)
	return f, nil
}

// Schema returns the schema, in native byte order. It does not alias the file.
func (f *File) Schema() *arrow.Schema { return f.schema }

// NumBatches returns the number of record batches.
func (f *File) NumBatches() int { return len(f.batches) }

// Rows returns the number of rows in a batch.
func (f *File) Rows(batch int) int64 { return f.batches[batch].rows }

// NoNulls reports, for each column, whether the metadata says that it has no NULL.
// It cannot for a type that has NULLs elsewhere than in its own bitmap.
func (f *File) NoNulls() []bool {
	free := make([]bool, len(f.layout.columns))
	for i, c := range f.layout.columns {
		id := c.storage.ID()
		free[i] = c.bitmap && id != arrow.DICTIONARY && !slices.ContainsFunc(f.batches, func(b *recordBatch) bool {
			_, nulls := b.node(c.at.nodes)
			return nulls != 0
		})
	}
	return free
}

// Read decodes and validates the given top-level columns of a batch, and
// touches no others. The caller releases the arrays. Read also returns how many
// bytes of the file they take; a dictionary counts in the call that decodes it.
// It is safe for concurrent use, in any order of batches.
//
// Memory: a buffer that is uncompressed, native-endian and aligned aliases the
// file, and holds a reference on owner until it is released. The others come
// from the pool if they can, as may short ones of a mapped file, or else from mem.
//
// Dictionaries: each is decoded once, with the owner and mem of the first call
// that needs it, and kept until [File.Close]. It comes with all its deltas, so
// batches share one [arrow.ArrayData] until the stream replaces the dictionary.
//
// Errors: [batch.ErrCorrupt], or the error with which mem panics to refuse memory.
func (f *File) Read(batch int, columns []int, owner Owner, mem memory.Allocator, pool Pool) (_ []arrow.ArrayData, _ int64, err error) {
	defer catch(&err)
	b := f.batches[batch]
	l := loader{owner: owner, mem: mem, pool: pool, mapping: &f.mapping, foreign: f.foreign, batch: b, since: b.epoch}
	defer l.release()

	arrays := l.loadColumns(&f.layout, columns)
	return arrays, l.stored, nil
}

// loadColumns returns arrays that outlive the loader.
func (l *loader) loadColumns(of *layout, columns []int) []arrow.ArrayData {
	arrays := make([]arrow.ArrayData, len(columns))
	l.held = slices.Grow(l.held, 3*len(columns))
	for i, c := range columns {
		arrays[i] = l.load(of.columns[c])
	}
	for _, a := range arrays {
		a.Retain()
	}
	return arrays
}

// Close releases the cached dictionaries. Arrays already read stay valid.
func (f *File) Close() {
	for _, d := range f.dictionaries {
		for _, e := range d.editions {
			e.release()
		}
	}
}
