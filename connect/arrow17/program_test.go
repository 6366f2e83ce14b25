package arrow17_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// v17's Parquet imports its compute kernels, which take long to optimize.
const unoptimized = "-gcflags=github.com/apache/arrow/go/v17/arrow/compute/...=-N -l"

func TestAProgramWithTheFlightAndParquetOfV17(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles two large packages")
	}
	out, err := exec.CommandContext(t.Context(), "go", "run", unoptimized, "-tags", "arrow17program", "./program", t.TempDir()).CombinedOutput()
	if want := "city qty ---- --- Lima 1 Oslo 7"; err != nil || strings.Join(strings.Fields(string(out)), " ") != want {
		t.Errorf("got %v\n%s", err, out)
	}
}

func TestOnlyCorePackagesAreLinked(t *testing.T) {
	list := string(must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()))
	for path := range strings.FieldsSeq(list) {
		if slices.ContainsFunc([]string{"grpc", "protobuf", "/flight", "parquet", "/compute", "runtime/cgo"}, func(heavy string) bool { return strings.Contains(path, heavy) }) {
			t.Errorf("it depends on %s", path)
		}
	}
}
