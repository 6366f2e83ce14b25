package kernels

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// A CPU with AVX-512 would run a slip of the generator without complaint, so the text is checked.
func TestAVX2RoutinesUseNoAVX512Register(t *testing.T) {
	source, err := os.ReadFile("simd_amd64.s")
	if err != nil {
		t.Fatal(err)
	}
	forbidden := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|Z\d+|K\d)\b|Requires:.*AVX512`)
	checked := 0
	for routine := range strings.SplitSeq(string(source), "// func ") {
		if name, _, _ := strings.Cut(routine, "("); strings.HasSuffix(name, "AVX2") {
			checked++
			if found := forbidden.FindString(routine); found != "" {
				t.Errorf("%s has %q", name, found)
			}
		}
	}
	if checked == 0 {
		t.Error("no AVX2 routine found")
	}
}
