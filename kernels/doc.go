// Package kernels holds the leaf loops of the engine: comparisons, selections, gathers,
// checked arithmetic, sums, hashes and filter probes, all over plain slices.
//
// Most have assembly for AVX-512 and AVX2, chosen at start-up, and a twin in plain Go.
// The assembly takes whole blocks of 64 rows and the twin takes the rest, or everything on
// other CPUs and under the purego build tag. Both give the same result, except that float
// sums may differ in their last digits. On arm64 the twins prefetch, through a little assembly.
//
// A mask has a bit for each row, the first row in the lowest bit of the first word, and zeros
// past the last row. A selection is a list of row numbers.
//
// A slice that is too short panics. Row numbers are not checked, and must be in range.
// Assembly cannot be preempted, so give each call a few thousand rows, not millions.
package kernels

//go:generate go run -C gen . -out ../simd_amd64.s -stubs ../simd_amd64.go -pkg kernels
