//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

func detect() []*routines {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasBMI2 || !x.HasPOPCNT:
		return nil
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []*routines{&routinesAVX2}
	case !x.HasAVX512VBMI: // which only Snappy needs
		wide, narrow := &routinesAVX512, &routinesAVX2
		wide.snappyFind, wide.snappyPlan, wide.snappyCopy = narrow.snappyFind, narrow.snappyPlan, narrow.snappyCopy
	}
	return []*routines{&routinesAVX2, &routinesAVX512}
}

// kept32 and kept64 list, for each pattern of mask bits, the 32-bit lanes that AVX2 keeps when it compresses.
var kept32, kept64 = keptLanes(8, 1), keptLanes(4, 2) //nolint:unused // the assembly reads them

//nolint:unused // as above
func keptLanes(rows, lanesPerRow int) [][8]byte {
	table := make([][8]byte, 1<<rows)
	for pattern := range table {
		kept := table[pattern][:0]
		for lane := range byte(8) {
			if pattern>>(int(lane)/lanesPerRow)&1 != 0 {
				kept = append(kept, lane)
			}
		}
	}
	return table
}
