package kernels

// An Entry is a key of a [Bucket], and its id.
type Entry struct {
	Hash  uint64
	ID    int32
	Extra uint32
}

// AddEntries is [FindBucket] for each entry in turn, with its id raised by shift. It stops at
// a key that is there already, and returns how many it has added and that key's id.
func AddEntries(buckets []Bucket, region int, entries []Entry, shift int32) (added int, found int32) {
	place := active.Load().place // which stops at a home that is full or has the hash
	for added < len(entries) {
		e := &entries[added]
		if found = FindBucket(buckets, region, e.Hash, int64(e.Extra), e.ID+shift); found != e.ID+shift {
			return added, found
		}
		if added++; place != nil && added < len(entries) {
			rest := entries[added:]
			placed, _ := place(first(buckets, 1), first(rest, len(rest)), nil, nil, len(rest), uint64(len(buckets)), uint64(shift+1))
			added += int(placed)
		}
	}
	return added, Absent
}

// ListEntries returns the keys of some buckets in dst, which needs room for four of each.
func ListEntries(dst []Entry, buckets []Bucket) []Entry {
	count := 0
	for i := range buckets {
		b, four := &buckets[i], (*[4]Entry)(dst[count:])
		for j, slot := range &b.slots {
			four[j] = Entry{b.hashes[j], slotID(slot), uint32(slot >> 32)}
			count += int(nonZero(slot))
		}
	}
	return dst[:count]
}
