package parquetfile

import (
	"errors"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/connect/parquetio/internal/page"
	"github.com/volley-arrow/volley/scan"
)

// A worker is what one cursor lends to the shared state, for the work that it does there.
type worker struct {
	wait    scan.Wait
	arena   *batch.Arena // for scratch, which is freed with the cursor
	decoder meta.Decoder
	loader  *page.Loader
	buffer  []byte
}

// fetch sets a buffer of an arena to a range of the file.
func (r *reading) fetch(w *worker, arena *batch.Arena, buffer *[]byte, at meta.Range) error {
	if at.Offset < 0 || at.Size <= 0 || at.Size > r.bytes.Size-at.Offset || at.Size != int64(int32(at.Size)) {
		return meta.Corrupt("%d bytes at offset %d are not in the file, which has %d", at.Size, at.Offset, r.bytes.Size)
	}
	*buffer = (*buffer)[:0]
	if err := batch.Resize(arena, buffer, int(at.Size)); err != nil {
		return err
	}
	return r.reader.ReadAt(*buffer, at.Offset, w.wait)
}

// fetchHeader decodes a header of unknown size, for which it reads more until that is enough.
// It must lie between two offsets.
func (r *reading) fetchHeader(w *worker, offset, end int64, decode func([]byte) error) error {
	left := min(end, r.bytes.Size) - offset
	if left <= 0 {
		return meta.Corrupt("it would lie past the end of its column chunk")
	}
	for size := int64(128); ; size *= 8 {
		err := r.fetch(w, w.arena, &w.buffer, meta.Range{Offset: offset, Size: min(size, left)})
		if err == nil {
			err = decode(w.buffer)
		}
		if !errors.Is(err, meta.ErrCut) || size >= min(left, maxMetadata) {
			return err
		}
	}
}

// A waitingReader is the file as an [io.ReaderAt], for one worker.
type waitingReader struct {
	*reading
	*worker
}

func (r waitingReader) ReadAt(dst []byte, offset int64) (int, error) {
	if err := r.reader.ReadAt(dst, offset, r.wait); err != nil {
		return 0, err
	}
	return len(dst), nil
}
