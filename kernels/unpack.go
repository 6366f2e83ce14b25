package kernels

import (
	"encoding/binary"
	"unsafe"
)

// Unpack sets dst to the first values in packed, which have width bits each, from 0 to 32, and
// fill each byte from its lowest bit up. Bits past the end of packed count as zeros.
//
// It is fastest on a multiple of 16 values that at least 64 further bytes follow.
func Unpack(dst []int32, packed []byte, width int) {
	const block, loaded = 16, 64
	done := 0
	if unpack := active.Load().unpack; unpack != nil && len(packed) >= loaded {
		if done = len(dst) &^ (block - 1); done*width/8 > len(packed)-loaded {
			done = (len(packed) - loaded) * 8 / width &^ (block - 1)
		}
		if done > 0 {
			unpack(first(dst, done), first(packed, loaded), nil, nil, done, uint64(width), 0)
		}
	}
	if width <= 28 {
		done = unpackFours(dst, packed, done, uint(width))
	}
	for i := done; i < len(dst); i++ {
		dst[i] = int32(BitsAt(packed, i*width, width))
	}
}

// unpackFours goes on from a row while it can load whole words, each of which holds at least two values,
// and returns the row that it stops at.
func unpackFours(dst []int32, packed []byte, row int, width uint) int {
	width &= 31
	kept, end := uint64(1)<<width-1, 8*(len(packed)-16)
	for bit := row * int(width); row < len(dst)-3 && bit < end; row, bit = row+4, bit+4*int(width) {
		four, word := (*[4]int32)(unsafe.Pointer(&dst[row])), wordAt(packed, bit>>3)>>(bit&7)
		four[0], four[1] = int32(word&kept), int32(word>>width&kept)
		if word = word >> width >> width; width > 14 {
			next := bit + 2*int(width)
			word = wordAt(packed, next>>3) >> (next & 7)
		}
		four[2], four[3] = int32(word&kept), int32(word>>width&kept)
	}
	return row
}

// BitsAt returns up to 56 bits of packed, from a bit on, as [Unpack] reads them.
func BitsAt(packed []byte, bit, width int) uint64 {
	var word uint64
	if at := bit >> 3; at+8 <= len(packed) {
		word = binary.LittleEndian.Uint64(packed[at:])
	} else {
		for i := len(packed) - 1; i >= at; i-- {
			word = word<<8 | uint64(packed[i])
		}
	}
	return word >> (bit & 7) & (1<<(width&63) - 1)
}
