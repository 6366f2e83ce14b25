package kernels

import "encoding/binary"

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
	for i := done; i < len(dst); i++ {
		dst[i] = int32(BitsAt(packed, i*width, width))
	}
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
