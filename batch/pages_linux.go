package batch

import "golang.org/x/sys/unix"

const canMap = true

// adviseHugePages spares random access to a large, new block most of its TLB misses.
// It is only advice, so a refusal changes nothing.
func adviseHugePages(block []byte) {
	if len(block) >= largeBlock {
		_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
		discardPages(block) // the small ones that the heap may have had there
	}
}

func mapPages(bytes int) ([]byte, error) {
	return unix.Mmap(-1, 0, bytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS)
}

// unmapPages fails only for a block that is not from mapPages.
func unmapPages(block []byte) { _ = unix.Munmap(block) }

// discardPages gives a block's memory to the system, and keeps its addresses.
func discardPages(block []byte) { _ = unix.Madvise(block, unix.MADV_DONTNEED) }
