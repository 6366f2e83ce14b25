package kernels

import (
	"os/exec"
	"regexp"
	"testing"
)

// The body of a loop over an iterator is a function. If it is too large to be inlined, every row pays for a call.
func TestLoopsAreInlined(t *testing.T) {
	if testing.Short() {
		t.Skip("runs the compiler")
	}
	listing, err := exec.Command("go", "test", "-c", "-o", t.TempDir(), "-gcflags=-S", ".").CombinedOutput()
	if err != nil {
		t.Fatal(err, string(listing))
	}
	if !regexp.MustCompile(`kernels\.inRange\[.* STEXT`).Match(listing) {
		t.Fatal("the listing lacks the twins")
	}
	for _, call := range regexp.MustCompile(`(?m)/(?:rows|scatter)\.go:\d+\)\s+CALL\s+(?:[A-Z]\w+|\(R\d+\)|\S+-range\d\S*|\S+\.func\d\S*)$`).FindAll(listing, 5) {
		t.Errorf("a loop has %s", call)
	}
}
