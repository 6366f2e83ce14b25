package scanner

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A Marker marks the rows of a batch that pass a test. The mask is valid until its next call.
// It is not safe for concurrent use.
type Marker interface {
	Mark(*batch.Batch) (kernels.Mask, error)
}

// A Filter is a test that an operator further up supplies while the query runs. It is a hint,
// which a scan may drop at any time. It is safe for concurrent use.
type Filter interface {
	// Empty reports whether it rejects every row.
	Empty() bool
	// Form names the test that it has come to.
	Form() string
	// NewMarker returns one worker's test. If loading the keys fails the rows pass,
	// since they may be ones that the operator would never have seen.
	NewMarker(*batch.Arena, KeyLoader) Marker
}

// A KeyLoader sets vectors to a filter's keys, for the rows of a batch.
type KeyLoader func(*batch.Batch, []*batch.Vector) error

// A Test is one condition of a [Sieve].
type Test struct {
	Marker
	Cheap   bool // it is quicker on all the rows than after picking a fair share of them
	CanFail bool // it must see only the rows that pass the tests before it
	Hint    bool // it may be left out
	Stats   *TestStats
}

// TestStats counts, for all workers, what became of the rows that reached a test.
type TestStats struct {
	Tested, Rejected, Skipped atomic.Int64
}

// A Sieve narrows batches to the rows that pass its tests. It belongs to one worker.
//
// Tests that cannot fail go first. Now and then the sieve samples them, each on a whole batch.
// It orders them by rows rejected for the time spent, and until the next sample leaves out the
// hints that reject little of what the tests before them pass.
type Sieve struct {
	arena   *batch.Arena
	tests   []*sieveTest
	movable int // the first tests

	untilSample, interval int // rows
	alive                 kernels.Mask
}

type sieveTest struct {
	Test
	dropped                   bool
	tested, rejected, skipped int64

	// Sums over the samples, in which each counts for half of the next.
	nanos, failing, reaching, stopping float64
	marks                              kernels.Mask
}

const (
	// The rows between samples double, from the least to the most, while nothing changes.
	leastInterval, mostInterval = 1 << 13, 1 << 19
	// A hint must stop at least this share of the rows that reach it.
	worthwhile = 0.125
)

// NewSieve returns a sieve of the tests, given in the order in which they were written.
// Unless it is adaptive, it keeps that order and every test.
func NewSieve(arena *batch.Arena, tests []Test, adaptive bool) *Sieve {
	s := &Sieve{arena: arena, interval: leastInterval}
	for _, test := range tests {
		if t := (&sieveTest{Test: test}); adaptive && !t.CanFail {
			s.tests = slices.Insert(s.tests, s.movable, t)
			s.movable++
		} else {
			s.tests = append(s.tests, t)
		}
	}
	if s.movable == 1 && !s.tests[0].Hint {
		s.movable = 0 // there is nothing to decide
	}
	return s
}

// Sift narrows a batch.
func (s *Sieve) Sift(b *batch.Batch) error { return s.siftDownTo(b, 0) }

// siftDownTo is like Sift, but stops once no more than few rows are left.
func (s *Sieve) siftDownTo(b *batch.Batch, few int) error {
	if len(s.tests) == 0 || b.Len <= few {
		return nil
	}
	done, count := 0, b.Len
	s.reviveAll(b)
	if s.untilSample -= b.Len; s.untilSample < 0 && s.movable > 0 {
		if err := s.sample(b); err != nil {
			return err
		}
		done, count = s.movable, s.alive.Count()
	}
	for ; done < len(s.tests) && count > few; done++ {
		t := s.tests[done]
		if t.dropped {
			t.skipped += int64(count)
			continue
		}
		if count < b.Len && (t.CanFail || 16*count < b.Len || !t.Cheap && 4*count < 3*b.Len) {
			b.Keep(s.alive)
			s.reviveAll(b)
		}
		marks, err := t.Mark(b)
		if err != nil {
			return err
		}
		count = s.apply(t, marks, count)
	}
	if count <= few { // these rows are sifted again, and counted then
		for _, t := range s.tests[:done] {
			if t.dropped && t.skipped >= int64(count) {
				t.skipped -= int64(count)
			} else {
				t.tested -= int64(count)
			}
		}
	}
	b.Keep(s.alive)
	return nil
}

func (s *Sieve) reviveAll(b *batch.Batch) {
	s.alive = batch.Scratch(s.arena, (*[]uint64)(&s.alive), kernels.MaskWords(b.Len))
	s.alive.Fill(b.Len)
}

// apply narrows the count of rows that are alive to those that a test marked, and returns their count.
func (s *Sieve) apply(t *sieveTest, marks kernels.Mask, count int) int {
	s.alive.And(marks)
	passed := s.alive.Count()
	t.tested, t.rejected = t.tested+int64(count), t.rejected+int64(count-passed)
	return passed
}

// sample runs the movable tests, and decides their order and which are dropped.
func (s *Sieve) sample(b *batch.Batch) error {
	tests, clock := s.tests[:s.movable], time.Now()
	for _, t := range tests {
		marks, err := t.Mark(b)
		if err != nil {
			return err
		}
		copy(batch.Scratch(s.arena, (*[]uint64)(&t.marks), len(marks)), marks)
		elapsed := time.Since(clock)
		clock = clock.Add(elapsed)
		t.nanos, t.failing = t.nanos/2+float64(elapsed+1), t.failing/2+float64(b.Len-marks.Count())
	}
	slices.SortStableFunc(tests, func(a, b *sieveTest) int { return cmp.Compare(b.failing/b.nanos, a.failing/a.nanos) })

	s.interval = min(2*s.interval, mostInterval)
	count := b.Len
	for _, t := range tests {
		passed := s.apply(t, t.marks, count)
		t.reaching, t.stopping = t.reaching/2+float64(count), t.stopping/2+float64(count-passed)
		// Where few rows reach a hint, it costs little and the sample says little.
		if dropped := t.Hint && t.stopping < worthwhile*t.reaching && t.reaching >= float64(b.Len)/64; dropped != t.dropped {
			t.dropped, s.interval = dropped, leastInterval
		}
		count = passed
	}
	s.untilSample = s.interval
	return nil
}

// Report moves the worker's counts to the tests' statistics.
func (s *Sieve) Report() {
	for _, t := range s.tests {
		t.Stats.Tested.Add(t.tested)
		t.Stats.Rejected.Add(t.rejected)
		t.Stats.Skipped.Add(t.skipped)
		t.tested, t.rejected, t.skipped = 0, 0, 0
	}
}
