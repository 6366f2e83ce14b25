//go:build !arm64 || purego

package kernels

// canPrefetch says whether the twins prefetch. On amd64, the routines that replace them do.
const canPrefetch = false

func prefetchLines(*byte, int)              {}
func prefetchRows32(*byte, int, *byte, int) {}
func prefetchRows64(*byte, int, *byte, int) {}
