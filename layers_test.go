package volley_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/volley-arrow/volley"

// layers lists the packages from the top down. A folder covers those below it, and "" is the root alone.
var layers = []string{
	"/examples", "/volleytest", "/internal/teststore", "/internal/tpch", "/internal/oracle", "/connect", "", "/internal/plan", "/internal/colops", "/internal/profile", "/internal/prune", "/internal/scanner", "/scan", "/internal/storage", "/internal/structs",
	"/internal/eval", "/expr", "/internal/ast", "/internal/native",
	"/hashtable", "/bloom", "/spillfile", "/internal/ipcbatch", "/internal/ipcfile", "/internal/decompress", "/internal/collate", "/internal/govalue", "/batch", "/kernels", "/internal/opaque", "/internal/fault", "/internal/testtable",
}

func TestImportsPointDown(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}}{{range .Deps}} {{.}}{{end}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layerOf := func(path string) int {
		layer := slices.IndexFunc(layers, func(folder string) bool {
			return path == module+folder || folder != "" && strings.HasPrefix(path, module+folder+"/")
		})
		if layer < 0 {
			t.Fatalf("%s is in no layer", path)
		}
		return layer
	}
	for line := range strings.Lines(string(list)) {
		paths := strings.Fields(line)
		own := layerOf(paths[0])
		for _, path := range paths[1:] {
			heavy := strings.Contains(path, "grpc") || strings.Contains(path, "flight") || strings.Contains(path, "parquet") || path == "runtime/cgo"
			if strings.HasPrefix(path, module) && layerOf(path) < own || heavy && own >= layerOf(module) {
				t.Errorf("%s depends on %s", paths[0], path)
			}
		}
	}
}

// A program can hold only one version of Arrow's Flight and Parquet packages, so the reader links neither.
func TestTheParquetReaderIsLight(t *testing.T) {
	list, err := exec.CommandContext(t.Context(), "go", "list", "-deps", "./connect/parquetio").Output()
	if err != nil {
		t.Fatal(err)
	}
	for path := range strings.FieldsSeq(string(list)) {
		if strings.Contains(path, "grpc") || strings.Contains(path, "/arrow/flight") || strings.Contains(path, "arrow-go/v18/parquet") {
			t.Errorf("it depends on %s", path)
		}
	}
}
