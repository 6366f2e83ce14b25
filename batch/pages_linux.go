package batch

import "golang.org/x/sys/unix"

// adviseHugePages spares random access to a large, new block most of its TLB misses.
// It is only advice, so a refusal changes nothing.
func adviseHugePages(block []byte) {
	if len(block) >= 4<<20 {
		_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(block, unix.MADV_DONTNEED) // drops the small pages that the heap may have had there
	}
}
