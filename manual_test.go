package volley_test

import (
	"flag"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var withBeam = flag.Bool("beam", false, "also check the manual's pages on Beam, which is a module of its own")

const arrowModule = "github.com/apache/arrow-go/v18"

// known are the packages that a fragment may use without importing them, beside the public ones of this module.
var known = []string{
	"bytes", "cmp", "context", "database/sql", "encoding/json", "errors", "flag", "fmt", "io", "iter", "log", "log/slog", "maps", "math",
	"math/big", "net/http", "os", "slices", "strconv", "strings", "testing", "time",
	arrowModule + "/arrow", arrowModule + "/arrow/array", arrowModule + "/arrow/decimal128", arrowModule + "/arrow/flight",
	arrowModule + "/arrow/ipc", arrowModule + "/arrow/memory", arrowModule + "/parquet",
}

var (
	// goBlock matches what is given to a block, its code, and the output that follows it.
	goBlock = regexp.MustCompile("(?ms)^(?:<!-- given(?:[: ]|$)((?:[^-]|-[^-])*)-->\n+)?```go\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")
	// declaration matches a function, a type or an import at the margin, on one line or down to its closing bracket.
	declaration = regexp.MustCompile(`(?m)^(?:func|type|import) (?:.*[{(,](?: +//.*)?\n(?:(?:\t.*|\).*\{)?\n)*[})].*|.*)\n`)
	importSpec  = regexp.MustCompile(`(?m)^(?:import |\t)(\w+ )?"([^"]+)"`)
	// harmless matches the complaints that come of a fragment's being only that.
	harmless = regexp.MustCompile(`not used|not in scope at return|^\t`)
)

func pagesOfTheManual(t *testing.T) map[string]string {
	names, _ := filepath.Glob("docs/*.md")
	pages := map[string]string{}
	for _, name := range append(names, "README.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return pages
}

func goCommand(t *testing.T, args ...string) string {
	t.Helper()
	var failure strings.Builder
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Stderr = &failure
	out, err := command.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, &failure)
	}
	return string(out)
}

// TestManualCode runs the whole programs of the manual, and checks the types of its fragments.
// The page on contributing says how they are written.
func TestManualCode(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds programs")
	}
	packages := slices.Clone(known)
	for name := range strings.FieldsSeq(goCommand(t, "list", "./...")) {
		if !regexp.MustCompile(`/(internal|examples)\b|/program$`).MatchString(name) {
			packages = append(packages, name)
		}
	}
	for name, page := range pagesOfTheManual(t) {
		t.Run(path.Base(name), func(t *testing.T) {
			dir, packages := ".", packages
			if path.Base(name) == "beam.md" {
				if dir, packages = "connect/beamio", append(packages, module+"/connect/beamio"); !*withBeam {
					t.Skip("it needs -beam")
				}
			}
			var f fragments
			blocks := goBlock.FindAllStringSubmatchIndex(page, -1)
			if len(blocks) != strings.Count(page, "```go") {
				t.Error("a block of Go does not start at the margin, or does not end")
			}
			for _, at := range blocks {
				part := func(i int) string { return page[max(at[2*i], 0):max(at[2*i+1], 0)] }
				line := func(i int) int { return 1 + strings.Count(page[:max(at[2*i], 0)], "\n") }
				if regexp.MustCompile(`(?m)^package main$`).MatchString(part(2)) {
					runProgram(t, dir, part(2), part(3))
				} else {
					f.add(name, line(1), strings.TrimSpace(part(1))+"\n")
					f.add(name, line(2), part(2))
				}
			}
			f.check(t, dir, packages)
		})
	}
}

func runProgram(t *testing.T, dir, code, want string) {
	file := filepath.Join(t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(code), 0o600); err != nil {
		t.Fatal(err)
	}
	if want == "" {
		goCommand(t, "vet", "-C", dir, file)
	} else if got := goCommand(t, "run", "-C", dir, file); got != want {
		t.Errorf("a program prints\n%s\nand the page says\n%s", got, want)
	}
}

// fragments are those of one page. Each one's statements are in a scope within that of the one before.
type fragments struct {
	imports                  [][]string // as importSpec matches them
	declarations, statements strings.Builder
	scopes                   int
}

func (f *fragments) add(page string, line int, code string) {
	from := 0
	write := func(to *strings.Builder, end int) {
		fmt.Fprintf(to, "//line %s:%d\n%s", page, line+strings.Count(code[:from], "\n"), code[from:end])
		from = end
	}
	f.statements.WriteString("{\n")
	f.scopes++
	for _, at := range declaration.FindAllStringIndex(code, -1) {
		if write(&f.statements, at[0]); strings.HasPrefix(code[at[0]:], "import") {
			f.imports, from = append(f.imports, importSpec.FindAllStringSubmatch(code[at[0]:at[1]], -1)...), at[1]
		} else {
			write(&f.declarations, at[1])
		}
	}
	write(&f.statements, len(code))
}

func (f *fragments) check(t *testing.T, dir string, known []string) {
	if f.scopes == 0 {
		return
	}
	body := "var ctx context.Context\nvar eng *volley.Engine\n" + f.declarations.String() +
		"func _() (err error) {\n" + f.statements.String() + strings.Repeat("}\n", f.scopes) + "return\n}\n"
	head, list := "package manual\n", []string{"list", "-C", dir, "-export", "-f", "{{.ImportPath}}\t{{.Export}}"}
	taken := map[string]bool{}
	for _, spec := range f.imports {
		head, list = head+fmt.Sprintf("import %s%q\n", spec[1], spec[2]), append(list, spec[2])
		taken[path.Base(spec[2])] = taken[path.Base(spec[2])] || spec[1] == ""
	}
	for _, name := range known {
		if !taken[path.Base(name)] && regexp.MustCompile(`\b`+path.Base(name)+`\.[A-Z]`).MatchString(body) {
			head, list = head+fmt.Sprintf("import %q\n", name), append(list, name)
		}
	}
	exports := map[string]string{}
	for line := range strings.Lines(goCommand(t, list...)) {
		name, file, _ := strings.Cut(strings.TrimSpace(line), "\t")
		exports[name] = file
	}

	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "manual.go", head+body, 0)
	if err != nil {
		t.Fatal(err)
	}
	config := types.Config{
		Importer: importer.ForCompiler(files, "gc", func(name string) (io.ReadCloser, error) { return os.Open(exports[name]) }),
		Error: func(err error) {
			if e := err.(types.Error); !harmless.MatchString(e.Msg) { //nolint:errorlint // it is never wrapped
				t.Error(e)
			}
		},
	}
	_, _ = config.Check("manual", files, []*ast.File{file}, nil)
}

func TestManualLinks(t *testing.T) {
	pages := pagesOfTheManual(t)
	code, link := regexp.MustCompile("(?s)```.*?```|`.*?`"), regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`)
	for name, page := range pages {
		if name != "README.md" && !strings.Contains(pages["README.md"], "("+filepath.ToSlash(name)+")") {
			t.Logf("the README does not list %s", name)
		}
		for _, to := range link.FindAllStringSubmatch(code.ReplaceAllString(page, ""), -1) {
			target := name
			if to[1] != "" {
				target = filepath.Join(filepath.Dir(name), to[1])
			}
			if _, err := os.Stat(target); err != nil || to[2] != "" && !slices.Contains(anchors(pages[target]), to[2]) {
				t.Errorf("%s links to %s%s, which does not exist", name, to[1], to[2])
			}
		}
	}
}

func anchors(page string) (found []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(page, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		found = append(found, "#"+strings.ReplaceAll(words, " ", "-"))
	}
	return found
}
