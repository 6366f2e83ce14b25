package batch

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// adviseHugePages spares random access to a large, new block most of its TLB misses.
// It is only advice, so a refusal changes nothing.
func adviseHugePages(block []byte) {
	if len(block) >= 4<<20 {
		_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
		_ = unix.Madvise(block, unix.MADV_DONTNEED) // drops the small pages that the heap may have had there
	}
}

// discardPages gives the system the pages of a block that is becoming garbage, which would
// otherwise stay resident until the heap had doubled.
func discardPages(block []byte) {
	page := unix.Getpagesize()
	skip := int(-uintptr(unsafe.Pointer(&block[0]))) & (page - 1)
	if whole := (len(block) - skip) &^ (page - 1); whole > 0 {
		_ = unix.Madvise(block[skip:][:whole], unix.MADV_DONTNEED)
	}
}
