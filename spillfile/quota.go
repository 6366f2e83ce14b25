package spillfile

import (
	"fmt"
	"sync/atomic"

	"github.com/volley-arrow/volley/batch"
)

// A Quota counts the bytes that any number of Spaces hold on disk. It is safe for concurrent use.
type Quota struct {
	limit         int64
	used, written atomic.Int64
}

// NewQuota returns a quota of so many bytes. A limit of 0 is none.
func NewQuota(limit int64) *Quota { return &Quota{limit: limit} }

// Used returns the bytes of the batches that are written and not yet dropped.
func (q *Quota) Used() int64 { return q.used.Load() }

// Written returns the total of the bytes ever written.
func (q *Quota) Written() int64 { return q.written.Load() }

func (q *Quota) take(bytes int64) error {
	for {
		used := q.used.Load()
		if q.limit > 0 && bytes > q.limit-used {
			return fmt.Errorf("%w: %v more is needed, with %v of %v in use",
				batch.ErrSpillLimit, batch.Size(bytes), batch.Size(used), batch.Size(q.limit))
		}
		if q.used.CompareAndSwap(used, used+bytes) {
			return nil
		}
	}
}

func (q *Quota) give(bytes int64) { q.used.Add(-bytes) }

// tight reports whether over half of the quota is in use.
func (q *Quota) tight() bool { return q.limit > 0 && q.Used() > q.limit/2 }
