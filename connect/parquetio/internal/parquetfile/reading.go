package parquetfile

import (
	"context"
	"slices"

	"github.com/volley-arrow/volley/connect/parquetio/internal/schema"
	"github.com/volley-arrow/volley/internal/storage"
	"github.com/volley-arrow/volley/scan"
)

const (
	// Writers make pages of up to about so many rows. Workers that shared a row group of this size
	// would only wait for each other to decompress them.
	wholeGroupRows = 128 << 10
	// groupsAhead is how many row groups are announced to the storage before a worker claims them.
	groupsAhead = 2
)

// A reading is one run over a file. It implements [scan.Splits].
type reading struct {
	*source
	scan.Request
	reader    *storage.Reader
	fields    []*schema.Node // for each requested column
	splitRows int64

	// Only one cursor at a time touches these.
	left  []int    // the row groups that are still to be announced, in the order of reading
	ahead []*group // those that are, and have rows to be claimed
}

func (s *source) Open(ctx context.Context, request scan.Request) (scan.Splits, error) {
	r := &reading{source: s, Request: request, reader: s.bytes.NewReader(ctx, request.Arena, request.BytesRead)}
	r.splitRows = int64(max(min(16*r.SplitRows, wholeGroupRows), r.SplitRows, 1))
	for _, field := range r.Columns {
		r.fields = append(r.fields, s.schema.Fields[field])
	}
	if r.left = r.wantedGroups(); r.Direction != scan.Forward {
		slices.Reverse(r.left)
	}
	r.announce()
	return r, nil
}

func (r *reading) announce() {
	for ; len(r.left) > 0 && len(r.ahead) <= groupsAhead; r.left = r.left[1:] {
		r.ahead = append(r.ahead, r.newGroup(r.left[0]))
	}
}

// claim returns the next split that has a row which is not deleted, or nil.
func (r *reading) claim() *split {
	for ; len(r.ahead) > 0; r.announce() {
		g := r.ahead[0]
		s, last := g.cut()
		if last {
			r.ahead = r.ahead[1:]
		}
		if r.live(s.plus(g.start)) > 0 {
			r.announce()
			return s
		}
		s.shrink(span{})
	}
	return nil
}

func (r *reading) Close() {
	for _, g := range r.ahead {
		g.free()
	}
	r.reader.Close()
}
