package beamio

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/volley-arrow/volley/internal/ast"
)

// explain returns the plan of each stage, and where its rows go.
func (g *graph) explain() string {
	var text strings.Builder
	for i, s := range g.stages {
		each := [...]string{splits: "split", elements: "element", shuffled: "shard"}[s.main[0].kind]
		fmt.Fprintf(&text, "Stage %d, for each %s, to %s: %s (%s)\n", i+1, each, s.to.name, s.to.describe(), printable(namesOf(s.to.carried())))
		for line := range strings.Lines(s.bound.Explain()) {
			text.WriteString("  " + strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	return text.String()
}

func (x *exchange) describe() string {
	switch {
	case x.kind == elements:
		return "a collection"
	case x.kind == side && len(x.keys) == 0:
		return "a side input"
	case x.kind == side:
		return "a side input indexed by " + printable(x.keys)
	case x.shards == 1:
		return "one shard"
	}
	return fmt.Sprintf("%d shards by %s", x.shards, printable(x.keys))
}

func printable(names []string) string { return ast.Printable(strings.Join(names, ", ")) }

// digest lets a worker tell whether it has cut the same plan.
func (g *graph) digest() [32]byte { return sha256.Sum256([]byte(g.explain())) }
