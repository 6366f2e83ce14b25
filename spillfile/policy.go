package spillfile

import (
	"sync"
	"time"
)

// Compression says when batches are compressed with Zstandard.
type Compression uint8

const (
	// Auto compresses while that saves more time in writing than it takes, or while over half of the
	// quota is in use and the data shrinks. It measures as it goes.
	Auto Compression = iota
	// Always compresses every batch.
	Always
	// Never compresses none.
	Never
)

const (
	guessKept   = 0.5      // the share of the bytes that compression leaves, until it is measured
	guessCost   = 4.0      // likewise, its nanoseconds for each byte
	usefulKept  = 0.9      // leaving more than this is not worth any time
	sampleEvery = 128      // batches
	writeMemory = 64 << 20 // about how many of the latest bytes the write rate covers
)

// A policy decides which batches to compress.
type policy struct {
	mode Compression

	mu                     sync.Mutex
	kept, zstdCost         float64 // moving averages
	writeNanos, writeBytes float64 // decaying sums, so that a rare long stall counts in full
	unsampled              int
}

// compress reports whether to compress the next batch.
func (p *policy) compress(tightQuota bool) bool {
	if p.mode != Auto {
		return p.mode == Always
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// A first write is slow on any disk, so the rate is taken over at least 1 MiB.
	writeCost := p.writeNanos / max(p.writeBytes, 1<<20)
	pays := p.kept < usefulKept && (tightQuota || (1-p.kept)*writeCost > p.zstdCost)
	if p.unsampled++; pays || p.unsampled == sampleEvery {
		p.unsampled = 0
		return true
	}
	return false
}

// compressed records that raw bytes became packed ones.
func (p *policy) compressed(raw, packed int, took time.Duration) {
	if raw == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.kept = (p.kept + float64(packed)/float64(raw)) / 2
	p.zstdCost = (p.zstdCost + float64(took)/float64(raw)) / 2
}

// wrote records a write to the file.
func (p *policy) wrote(bytes int, took time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	decay := writeMemory / (writeMemory + float64(bytes))
	p.writeNanos = p.writeNanos*decay + float64(took)
	p.writeBytes = p.writeBytes*decay + float64(bytes)
}
