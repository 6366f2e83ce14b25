//go:build duckdb_arrow

package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/volley-arrow/volley"
)

// shortcutsSuite times each fast path on a workload that it is for, beside the same without it.
func shortcutsSuite(scale float64) suite {
	s, tpch, aggregates := sweepSuite(scale), tpchSuite(scale), aggregatesSuite(0.4*scale)
	all := slices.Concat(s.workloads, tpch.workloads, aggregates.workloads)
	maps.Copy(s.tables, aggregates.tables)
	s.setup, s.transient, s.workloads = tpch.setup, false, nil
	for _, c := range []struct {
		name     string
		shortcut volley.Shortcut
		workload string
	}{
		{"RuntimeFilters", volley.RuntimeFilters, "q17"},
		{"AdaptiveFilters", volley.AdaptiveFilters, "q12"},
		{"DictionaryCodes", volley.DictionaryCodes, "dictionary/group"},
		{"CompactKeys", volley.CompactKeys, "dense int32/group"},
		{"Coalescing", volley.Coalescing, "batches of 64/group"},
		{"MaskedGroups", volley.MaskedGroups, "q01"},
		{"ZeroCopy", volley.ZeroCopy, "10 columns/merge"},
		{"CutOffs", volley.CutOffs, "base/top3"},
		{"DistinctAsGroups", volley.DistinctAsGroups, "distinct/all"},
		{"DistinctAsGroups", volley.DistinctAsGroups, "distinct/k20"},
		{"SortedGroups", volley.SortedGroups, "q18"},
		{"PackedRows", volley.PackedRows, "100 columns/sort"},
	} {
		w := all[slices.IndexFunc(all, func(w workload) bool { return w.name == c.workload })]
		w.name, w.target, w.against = c.name+", "+strings.ReplaceAll(c.workload, "/", " "), 0, []volley.Option{volley.Without(c.shortcut)}
		s.workloads = append(s.workloads, w)
	}
	return s
}
