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

// prefetchRows is how far ahead random reads are prefetched. They go to the second-level cache,
// which takes more misses at once than the first: on Zen 4, a probe takes 6 ns rather than 10.
const prefetchRows = 64

// scale maps the top half of a hash evenly onto [0, n), for n below 2^32.
func scale(hash uint64, n int) int { return int(hash >> 32 * uint64(n) >> 32) }

// ProbeBuckets looks once in the home bucket of each key.
func ProbeBuckets(ids []int32, buckets []Bucket, hashes []uint64, extras []int64) {
	n, f, table, size := len(hashes), active.Load().probeBuckets, first(buckets, 1), uint64(len(buckets))
	if f != nil && n > 0 { // this routine takes any number of rows
		ahead := max(n-prefetchRows, 0)
		if ahead > 0 {
			f(first(ids, n), first(hashes, n), first(extras, n), table, ahead, size, 8*prefetchRows)
		}
		n -= ahead
		f(first(ids[ahead:], n), first(hashes[ahead:], n), first(extras[ahead:], n), table, n, size, 0)
		return
	}
	ids, extras = ids[:n], extras[:n]
	for i, hash := range hashes {
		b := &buckets[scale(hash, len(buckets))]
		var matches uint64
		for j := range b.hashes {
			matches = push(matches, b.hashes[j] == hash)
		}
		j := firstMatch[matches>>60] & 3
		slot, id := b.slots[j], ^int32(b.slots[0]>>31&1)
		if (b.hashes[j]^hash)|uint64(uint32(slot>>32)^uint32(extras[i])) == 0 {
			id = slotID(slot)
		}
		ids[i] = id
	}
}

// firstMatch is the lowest of four bits that is set, or the last.
var firstMatch = [16]uint8{3, 0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 2, 0, 1, 0}

func slotID(slot uint64) int32 { return int32(slot&(crowded-1)) - 1 }

// FindBucket returns the id of a key, searching as far as needed. If the key is absent it is
// added with the id add, which is returned; an add of [Absent] adds nothing.
//
// The buckets form regions of equal length, and a search wraps around within its own, so that
// regions can be filled in parallel. Every region must keep a free slot.
func FindBucket(buckets []Bucket, region int, hash uint64, extra int64, add int32) int32 {
	at := scale(hash, len(buckets))
	home, hidden := &buckets[at], uint64(0)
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

// Rehash adds the keys of old to buckets, which are one region.
func Rehash(buckets, old []Bucket) {
	for i := range old {
		for j, slot := range &old[i].slots {
			if slot == 0 {
				break
			}
			FindBucket(buckets, len(buckets), old[i].hashes[j], int64(slot>>32), slotID(slot))
		}
	}
}
