package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
)

// writeARM64 writes the loops by which the twins prefetch on arm64. avo has no arm64, so they are text.
func writeARM64() {
	const constraint = "//go:build !purego\n\n"
	var stubs, assembly bytes.Buffer
	// A loop takes its arguments in R0, R1 and so on, and runs until the last, which is positive, is used up.
	loop := func(name, doc string, step int, params [][2]string, body ...string) {
		fmt.Fprintf(&stubs, "\n// %s %s\n//\n//go:noescape\nfunc %[1]s(", name, doc)
		fmt.Fprintf(&assembly, "\nTEXT ·%s(SB), NOSPLIT, $0-%d\n", name, 8*len(params))
		for i, p := range params {
			fmt.Fprintf(&stubs, "%s %s, ", p[0], p[1])
			fmt.Fprintf(&assembly, "\tMOVD %s+%d(FP), R%d\n", p[0], 8*i, i)
		}
		fmt.Fprintln(&stubs, ")")
		fmt.Fprintln(&assembly, "loop:")
		for _, line := range append(body, fmt.Sprintf("SUBS $%d, R%d", step, len(params)-1), "BGT loop", "RET") {
			fmt.Fprintf(&assembly, "\t%s\n", line)
		}
	}
	loop("prefetchLines", "prefetches the n bytes from base on.", 64, [][2]string{{"base", "*byte"}, {"n", "int"}},
		"PRFM (R0), PLDL2KEEP", "ADD $64, R0")
	for i, load := range []string{"MOVW.P 4(R2), R4", "MOVD.P 8(R2), R4"} {
		bits := 32 << i
		loop(fmt.Sprint("prefetchRows", bits), fmt.Sprintf("prefetches base+stride*row for each of n rows of type int%d.", bits), 1,
			[][2]string{{"base", "*byte"}, {"stride", "int"}, {"rows", "*byte"}, {"n", "int"}},
			load, "MADD R1, R0, R4, R4", "PRFM (R4), PLDL2KEEP")
	}

	write("../prefetch_arm64.go", constraint+"package kernels\n\nconst canPrefetch = true\n"+stubs.String())
	text := generated + constraint + "#include \"textflag.h\"\n" + assembly.String()
	if err := os.WriteFile("../prefetch_arm64.s", []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}
