package main

import (
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/connect/parquetio"
)

// replay applies the log to a map, row by row.
func replay(rows int) (live []order) {
	newest := map[int64]order{}
	for part := range partCount {
		for _, o := range partOf(part, rows) {
			if old, seen := newest[o.ID]; !seen || o.Version >= old.Version {
				newest[o.ID] = o
			}
		}
	}
	for id := range int64(len(newest)) {
		if !newest[id].Deleted {
			live = append(live, newest[id])
		}
	}
	return live
}

func TestUpserts(t *testing.T) {
	rows := 30_000
	if testing.Short() {
		rows = 1000
	}
	var out strings.Builder
	eng, folder, want := volley.New(volley.Config{}), t.TempDir(), replay(rows)
	if err := run(t.Context(), &out, folder, rows); err != nil {
		t.Fatal(err)
	}
	if table, _, _ := strings.Cut(out.String(), "\n\n"); strings.Count(table, "\n") != 51 {
		t.Errorf("it printed\n%s", &out)
	}

	compacted, err := parquetio.Open(t.Context(), filepath.Join(folder, "compacted.parquet"))
	if err != nil {
		t.Fatal(err)
	}
	if got, err := volley.Collect[order](eng.Run(t.Context(), volley.From(compacted))); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the compacted file has %d rows, and the log %d; the error is %v", len(got), len(want), err)
	}

	parts, _ := filepath.Glob(filepath.Join(folder, "part-*"))
	live, err := liveOrders(t.Context(), parts)
	if err != nil {
		t.Fatal(err)
	}
	var profile volley.Profile
	got, err := volley.Collect[order](eng.Run(t.Context(), latest(live, 50), volley.ProfileTo(&profile)))
	if slices.Reverse(want); err != nil || !reflect.DeepEqual(got, want[:50]) {
		t.Errorf("got %v and the error %v, want %v", got, err, want[:50])
	}
	if !strings.Contains(profile.String(), "read in reverse") || !testing.Short() && profile.RowsScanned > int64(len(want)/2) {
		t.Errorf("it read too much:\n%v", profile)
	}
}
