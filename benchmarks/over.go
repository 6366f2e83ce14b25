//go:build duckdb_arrow

package main

import (
	"context"
	"errors"
	"slices"

	"github.com/volley-arrow/volley"
)

// overSuite times workloads that need a tenth more memory than they have, beside the same with just enough.
func overSuite(scale float64) suite {
	s := coreSuite(scale)
	s.workloads = slices.DeleteFunc(s.workloads, func(w workload) bool {
		return !slices.Contains([]string{"join", "groupjoin", "agg2m", "top3wide", "sort"}, w.name)
	})
	for i := range s.workloads {
		s.workloads[i].over, s.workloads[i].target = 1.1, 0
	}
	return s
}

// squeeze gives a workload too little memory by its factor, if it has one, and sets it against itself with just enough.
func (b *bench) squeeze(ctx context.Context, w *workload) error {
	if w.over == 0 {
		return nil
	}
	tooLittle, enough := int64(0), b.engine.Stats().MemoryLimit
	for enough-tooLittle > enough/50 {
		var profile volley.Profile
		w.limit = (tooLittle + enough) / 2
		switch err := b.runVolley(ctx, *w, volley.ProfileTo(&profile)); {
		case err == nil && profile.SpilledBytes == 0:
			enough = w.limit
		case err == nil || errors.Is(err, volley.ErrMemoryLimit):
			tooLittle = w.limit
		default:
			return err
		}
	}
	w.limit, w.against = int64(float64(enough)/w.over), []volley.Option{volley.MemoryLimit(enough)}
	return nil
}
