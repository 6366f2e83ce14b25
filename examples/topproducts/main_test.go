package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
)

type winner struct {
	Region  string
	Place   int
	Name    string
	Revenue string
}

// expected adds the sales up in maps, and sorts those.
func expected(sales int) (winners []winner) {
	cents := map[string]map[int64]int64{}
	for _, region := range regions {
		cents[region] = map[int64]int64{}
	}
	for file := range salesFiles {
		for _, s := range salesOf(file, sales) {
			cents[storeOf(int(s.Store)).Region][s.Product] += int64(s.Qty) * int64(s.Cents)
		}
	}
	for _, region := range slices.Sorted(maps.Keys(cents)) {
		of := cents[region]
		ids := slices.SortedFunc(maps.Keys(of), func(a, b int64) int { return cmp.Or(cmp.Compare(of[b], of[a]), cmp.Compare(a, b)) })
		for i, id := range ids[:3] {
			winners = append(winners, winner{region, i + 1, productOf(int(id)).Name, fmt.Sprintf("%d.%02d", of[id]/100, of[id]%100)})
		}
	}
	return winners
}

func TestTopProducts(t *testing.T) {
	sales := 400_000
	if testing.Short() {
		sales = 20_000
	}
	var out strings.Builder
	folder, want := t.TempDir(), expected(sales)
	if err := run(t.Context(), &out, folder, sales, false); err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(out.String(), "\n")[2:][:len(want)] {
		if w := want[i]; strings.Join(strings.Fields(line), " ") != fmt.Sprint(w.Region, " ", w.Place, " ", w.Name, " ", w.Revenue) {
			t.Errorf("it printed %q, want %v", line, w)
		}
	}

	// So few sales fit 64 MiB, so they are made to spill.
	best, err := bestProducts(t.Context(), folder)
	if err != nil {
		t.Fatal(err)
	}
	var profile volley.Profile
	eng := volley.New(volley.Config{MemoryLimit: 64 << 20})
	got, err := volley.Collect[winner](eng.Run(t.Context(), best, volley.SpillAfter(int64(sales)), volley.ProfileTo(&profile)))
	if err != nil || !slices.Equal(got, want) || profile.SpilledBytes == 0 || profile.PeakMemory > 64<<20 ||
		!strings.Contains(profile.String(), "  runtime filter on product_id") {
		t.Errorf("got %v and the error %v, want %v\n%v", got, err, want, profile)
	}
}
