package kernels

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

// The body of a loop over an iterator is a function. If it is too large to be inlined, every row pays for a call.
func TestLoopsAreInlined(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	program := filepath.Join(t.TempDir(), "program")
	if output, err := exec.Command("go", "test", "-c", "-o", program).CombinedOutput(); err != nil {
		t.Fatal(err, string(output))
	}
	symbols, err := exec.Command("go", "tool", "nm", program).Output()
	if err != nil || !regexp.MustCompile(`kernels\.inRange\[`).Match(symbols) {
		t.Fatal("the twins are not among the symbols", err)
	}
	// The functions that take a block are the unexported ones.
	for _, body := range regexp.MustCompile(`volley/kernels\.([a-z]\w*(\[.*\])?|Scatter\w+|States\.\w+)(-range\d|\..*(unrolled|each))\S*`).FindAll(symbols, -1) {
		t.Errorf("%s is not inlined", body)
	}
}
