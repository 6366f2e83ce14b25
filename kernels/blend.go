package kernels

import (
	"unsafe"
)

// Blend sets the marked rows of dst to the same rows of src.
func Blend[T Value](dst, src []T, mask Mask) {
	n, r := len(dst), active.Load()
	done, _, _ := bySize[T](nil, nil, r.blend32, r.blend64).run(first(dst, n), first(src, n), first(mask, MaskWords(n)), nil, n, 0, 0)
	for row := range mask[done>>6:].Marked() {
		dst[done+row] = src[done+row]
	}
}

// BlendOne sets the marked rows of dst to one value.
func BlendOne[T Value](dst []T, value *T, mask Mask) {
	n, r := len(dst), active.Load()
	done, _, _ := bySize[T](nil, nil, r.blendOne32, r.blendOne64).
		run(first(dst, n), (*byte)(unsafe.Pointer(value)), first(mask, MaskWords(n)), nil, n, 0, 0)
	for row := range mask[done>>6:].Marked() {
		dst[done+row] = *value
	}
}

// Expand sets the marked rows of dst to the values in turn. It undoes [Compress].
func Expand[T Value](dst, values []T, mask Mask) {
	next := 0
	for row := range mask.Marked() {
		dst[row] = values[next]
		next++
	}
}
