package kernels

import "testing"

func TestAddEntries(t *testing.T) {
	eachTrial(t, func(t trial) {
		type key struct {
			hash  uint64
			extra uint32
		}
		entries := column(t, func(i int) Entry { return Entry{Mix(t.Uint64N(uint64(t.n))), int32(i), t.Uint32N(2) << 31} })
		buckets, want := guarded(t.T, make([]Bucket, t.n/3+1)), map[key]int32{}
		for at := 0; at < t.n; at++ {
			added, found := AddEntries(buckets, len(buckets), entries[at:], int32(len(want)-at))
			for _, e := range entries[at:][:added] {
				if _, ok := want[key{e.Hash, e.Extra}]; ok {
					t.Fatalf("%v is added twice", e)
				}
				want[key{e.Hash, e.Extra}] = int32(len(want))
			}
			if at += added; at < t.n {
				if id, ok := want[key{entries[at].Hash, entries[at].Extra}]; !ok || id != found {
					t.Fatalf("%v is found as %d", entries[at], found)
				}
			}
		}
		listed := ListEntries(make([]Entry, 4*len(buckets)), buckets)
		for _, e := range listed {
			if id, ok := want[key{e.Hash, e.Extra}]; !ok || id != e.ID || FindBucket(buckets, len(buckets), e.Hash, int64(e.Extra), Absent) != id {
				t.Fatalf("%v is listed, or cannot be found", e)
			}
		}
		if len(listed) != len(want) {
			t.Fatalf("%d keys are listed, of %d", len(listed), len(want))
		}
	})
}
