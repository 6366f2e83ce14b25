//go:build duckdb_arrow

package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"regexp"
	"strings"
)

var (
	manual   = flag.String("manual", "", "measure the tables of this Markdown page anew, and draw its chart beside it")
	sections = flag.String("sections", "", "with -manual, only the tables whose commands match this regular expression")
)

// A section of the page is the output of a command, between two comments. One that is in the chart has a label.
//
//	<!-- TPC-H: go run -tags duckdb_arrow . -suite tpch -->
//	<!-- end -->
var section = regexp.MustCompile(`(?s)<!-- (?:([^:\n]+): )?go (run [^\n]*) -->\n(.*?)<!-- end -->`)

// rewriteManual runs each section's command, and saves the page after each.
func rewriteManual(ctx context.Context, path string) (err error) {
	wanted, err := regexp.Compile(*sections)
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "volley-benchmarks")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	for i := 0; ; i++ {
		page, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		all := section.FindAllSubmatchIndex(page, -1)
		if i == len(all) {
			return os.WriteFile(strings.TrimSuffix(path, ".md")+".svg", chart(seriesOf(string(page))), 0o644)
		}
		command, from, to := string(page[all[i][4]:all[i][5]]), all[i][6], all[i][7]
		if !wanted.MatchString(command) {
			continue
		}
		log.Println("go", command)
		child := exec.CommandContext(ctx, "go", strings.Fields(command)...)
		child.Stderr, child.Env = os.Stderr, append(os.Environ(), filesVariable+"="+cmp.Or(*keptFiles, folder))
		output, err := child.Output()
		if err == nil {
			err = os.WriteFile(path, fmt.Appendf(nil, "%s\n%s\n\n%s", page[:from], strings.TrimSpace(string(output)), page[to:]), 0o644)
		}
		if err != nil {
			return fmt.Errorf("go %s: %w", command, err)
		}
	}
}
