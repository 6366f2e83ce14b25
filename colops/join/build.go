package join

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/hashtable"
)

// BuildFrom runs the build side, and makes its table.
func (h *Hash) BuildFrom(side *colops.Pipeline) error {
	if err := side.Into(buildSink{h}, h.meter); err != nil {
		return err
	}
	run := h.query.Runner(h.meter)
	rows, err := batch.Concat(h.stores, run)
	if err == nil {
		h.table, err = hashtable.Build(h.query.TableConfig(h.meter, max(len(h.BuildKeys), 1)), rows, run)
	}
	if err == nil && h.NullsUnknown {
		err = h.findNulls()
	}
	return err
}

type buildSink struct{ *Hash }

func (h buildSink) Start() colops.Stage {
	s := &buildStage{
		Hash: h.Hash, keyLoader: h.newKeyLoader(h.BuildKeys),
		store: batch.NewStore(h.meter.Arena, len(h.stored)), vectors: make([]*batch.Vector, len(h.stored)),
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stores = append(h.stores, s.store)
	return s
}

type buildStage struct {
	*Hash
	keyLoader
	store   *batch.Store
	vectors []*batch.Vector
}

func (s *buildStage) Push(b *batch.Batch) error {
	valid, err := s.load(b)
	if valid != nil && !s.NullsEqual && !s.NullsUnknown && !s.Build.NeedsUnmatched() {
		if b.Keep(valid); b.Len == 0 {
			return nil
		}
		_, err = s.load(b)
	}
	if keys := copy(s.vectors, s.keys); err == nil {
		err = b.Columns(s.vectors[keys:], s.stored[keys:])
	}
	if err != nil {
		return err
	}
	return s.store.Append(s.vectors, b.Len, batch.Selection{})
}

func (*buildStage) Flush() error { return nil }
