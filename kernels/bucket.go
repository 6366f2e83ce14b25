package kernels

// A Bucket is one cache line of a hash table: four slots, filled in order. A slot maps a key of
// 96 bits, a hash and 32 extra ones, to an id. The zero Bucket is empty.
type Bucket struct {
	hashes [4]uint64
	slots  [4]uint64 // extra<<32 | id+1; the first also holds the crowded flag
}

// crowded marks a home bucket in which one look does not find every key.
const crowded = 1 << 31

// What [ProbeBuckets] gives in place of an id.
const (
	Absent  = -1
	Further = -2 // ask [FindBucket]
)

// scale maps the top half of a hash evenly onto [0, n), for n below 2^32.
func scale(hash uint64, n int) int { return int(hash >> 32 * uint64(n) >> 32) }

// ProbeBuckets looks once in the home bucket of each key. extras is nil if the table has only zeros there.
// far says that the buckets are probably not in the cache.
func ProbeBuckets(ids []int32, buckets []Bucket, hashes []uint64, extras []int64, far bool) {
	r, done := active.Load(), 0
	nearby, distant := r.probeNear, r.probeFar
	if extras != nil {
		nearby, distant = r.probeNearExtra, r.probeFarExtra
	}
	run := func(f routine, n int) { // these routines take blocks of 4 rows
		if n &^= 3; f != nil && n > 0 {
			var more *byte
			if extras != nil {
				more = first(extras[done:], n)
			}
			f(first(ids[done:], n), first(hashes[done:], n), more, first(buckets, 1), n, uint64(len(buckets)), 0)
			done += n
		}
	}
	if far {
		run(distant, len(hashes)-prefetchRows)
	}
	run(nearby, len(hashes)-done)

	ids, hashes = ids[done:len(hashes)], hashes[done:]
	for i, hash := range unrolled(hashes) {
		*at(ids, i) = int32(scale(hash, len(buckets)))
	}
	for i, homes := range blocks(ids, 0) {
		if far && canPrefetch {
			prefetch(first(buckets, 1), sizeOf[Bucket](), ids, i)
		} else if far {
			touch(first(buckets, 1), sizeOf[Bucket](), homes)
		}
		more := noExtras[:]
		if extras != nil {
			more = extras[done+i<<6:]
		}
		probeHomes(homes, buckets, hashes[i<<6:], more)
	}
}

var noExtras [blockRows]int64

// probeHomes replaces the number of each key's home bucket by what is found there.
// Its conditions compile to conditional moves, as they must: a branch would wait for memory.
func probeHomes(ids []int32, buckets []Bucket, hashes []uint64, extras []int64) {
	hashes, extras = hashes[:len(ids)], extras[:len(ids)]
	for i, home := range ids {
		b, hash := at(buckets, int(uint32(home))), hashes[i]
		slot := when(b.hashes[3] == hash, b.slots[3], 0)
		slot = when(b.hashes[2] == hash, b.slots[2], slot)
		slot = when(b.hashes[1] == hash, b.slots[1], slot)
		slot = when(b.hashes[0] == hash, b.slots[0], slot)
		id := when(uint32(slot>>32) == uint32(extras[i]), slot&(crowded-1), 0)
		ids[i] = int32(when(id == 0, -(b.slots[0]>>31&1), id)) - 1
	}
}

func when(condition bool, then, otherwise uint64) uint64 {
	if condition {
		otherwise = then
	}
	return otherwise
}

func nonZero(word uint64) uint64 { return (word | -word) >> 63 }

func slotID(slot uint64) int32 { return int32(slot&(crowded-1)) - 1 }

// FindBucket returns the id of a key, searching as far as needed. If the key is absent it is
// added with the id add, which is returned; an add of [Absent] adds nothing.
//
// The buckets form regions of equal length, and a search wraps around within its own, so that
// regions can be filled in parallel. Every region must keep a free slot.
func FindBucket(buckets []Bucket, region int, hash uint64, extra int64, add int32) int32 {
	at := scale(hash, len(buckets))
	home, hidden := &buckets[at], uint64(0)
	// A new key with room at home is the common case, and takes no branch that depends on the slots.
	if used := nonZero(home.slots[0]) + nonZero(home.slots[1]) + nonZero(home.slots[2]); add != Absent && home.slots[3] == 0 &&
		home.hashes[0] != hash && home.hashes[1] != hash && home.hashes[2] != hash {
		home.hashes[used&3], home.slots[used&3] = hash, uint64(extra)<<32|uint64(add+1)
		return add
	}
	for {
		b := &buckets[at]
		for j := range b.slots {
			switch slot := b.slots[j]; {
			case slot == 0:
				if add != Absent {
					b.hashes[j], b.slots[j] = hash, uint64(extra)<<32|uint64(add+1)
					home.slots[0] |= hidden
				}
				return add
			case b.hashes[j] != hash:
			case uint32(slot>>32) == uint32(extra):
				return slotID(slot)
			default:
				hidden = crowded
			}
		}
		hidden = crowded
		if at++; uint32(at)%uint32(region) == 0 {
			at -= region
		}
	}
}
