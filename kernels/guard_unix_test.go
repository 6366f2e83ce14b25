//go:build unix

package kernels

import (
	"os"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// guarded returns a copy of values that ends where an inaccessible page begins.
func guarded[T any](t *testing.T, values []T) []T {
	page, size := os.Getpagesize(), len(values)*sizeOf[T]()
	usable := (size/page + 1) * page
	mapping, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		t.Cleanup(func() { _ = unix.Munmap(mapping) })
		err = unix.Mprotect(mapping[usable:], unix.PROT_NONE)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := unsafe.Slice((*T)(unsafe.Pointer(&mapping[usable-size])), len(values))
	copy(s, values)
	return s
}
