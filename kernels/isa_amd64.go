//go:build !purego

package kernels

import "golang.org/x/sys/cpu"

func detect() []*routines {
	x := &cpu.X86
	switch {
	case !x.HasAVX2 || !x.HasBMI1 || !x.HasPOPCNT:
		return nil
	case !x.HasAVX512F || !x.HasAVX512BW || !x.HasAVX512DQ || !x.HasAVX512VL:
		return []*routines{&routinesAVX2}
	}
	return []*routines{&routinesAVX2, &routinesAVX512}
}
