package govalue

import (
	"unsafe"

	"github.com/volley-arrow/volley/batch"
)

// This file lets generic code handle a type parameter whose shape is known only by reflection.

// Retype returns a slice as one of another type that has the same underlying type.
func Retype[To, From any](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), len(s))
}

// At returns the value, which holds no pointers, that starts at a word. There must be room for it.
func At[T any](word *uint64) *T { return (*T)(unsafe.Pointer(word)) }

// Freeze returns bytes as a string. They must never change again.
func Freeze(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }

// AsSlice returns memory as S, a slice type whose elements hold no pointers, with that length and capacity.
func AsSlice[S any](memory []uint64, length, capacity int) S {
	header := batch.View[byte](memory)[:length:capacity]
	return *(*S)(unsafe.Pointer(&header))
}

// SliceBytes returns the memory of a slice whose elements have so many bytes, and hold no pointers.
func SliceBytes[S any](s *S, elementBytes int) []byte {
	header := *(*[]byte)(unsafe.Pointer(s))
	return unsafe.Slice(unsafe.SliceData(header), len(header)*elementBytes)
}
