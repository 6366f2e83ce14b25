package main

import (
	"encoding/json"
	"math"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/volley-arrow/volley"
)

const perFile = 20_000

// expected sorts each minute's latencies, and interpolates.
func expected(from, to time.Time, only string) (minutes []Minute) {
	for service, name := range services {
		latencies, start := [][]float64{}, len(minutes)
		for day := 0; day < days && (only == "" || only == name); day++ {
			for _, r := range requestsOf(day, service, perFile) {
				if r.At.Before(from) || !r.At.Before(to) {
					continue
				}
				if minute := r.At.Truncate(time.Minute); len(minutes) == start || !minutes[len(minutes)-1].Minute.Equal(minute) {
					minutes, latencies = append(minutes, Minute{Service: name, Minute: minute}), append(latencies, nil)
				}
				latencies[len(latencies)-1] = append(latencies[len(latencies)-1], r.Ms)
			}
		}
		for i, ms := range latencies {
			slices.Sort(ms)
			below, part := math.Modf(0.99 * float64(len(ms)-1))
			low, high := ms[int(below)], ms[min(int(below)+1, len(ms)-1)]
			minutes[start+i].Requests, minutes[start+i].P99 = len(ms), new(low+part*(high-low))
		}
	}
	return minutes
}

func TestService(t *testing.T) {
	const limit = 16 << 20
	eng, folder := volley.New(volley.Config{MemoryLimit: limit}), t.TempDir()
	if err := writeRequests(t.Context(), eng, folder, perFile); err != nil {
		t.Fatal(err)
	}
	service, err := newService(t.Context(), eng, folder)
	if err != nil {
		t.Fatal(err)
	}
	get := func(from, to, only string) *httptest.ResponseRecorder {
		w, query := httptest.NewRecorder(), url.Values{"from": {from}, "to": {to}, "service": {only}}
		service.ServeHTTP(w, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/p99?"+query.Encode(), nil))
		return w
	}

	var clients sync.WaitGroup
	for _, c := range []struct {
		from, to, only string
		files          int // that may be read
	}{
		{"2026-03-01T12:00:00Z", "2026-03-01T12:05:00Z", "", 3},
		{"2026-03-01T23:58:30Z", "2026-03-02T00:03:10Z", "search", 2},
		{"2026-03-03T01:00:00+02:00", "2026-03-03T01:30:00+02:00", "cart", 1},
		{"2026-03-02T00:00:00Z", "2026-03-04T00:00:00Z", "", 6},
		{"2026-03-01T12:00:00Z", "2026-03-01T13:00:00Z", "none", 0},
		{"2030-01-01T00:00:00Z", "2030-01-02T00:00:00Z", "", 0},
	} {
		from, _ := time.Parse(time.RFC3339, c.from)
		to, _ := time.Parse(time.RFC3339, c.to)
		want := expected(from, to, c.only)
		for range 3 {
			clients.Go(func() {
				var got []Minute
				w := get(c.from, c.to, c.only)
				err := json.Unmarshal(w.Body.Bytes(), &got)
				same := slices.EqualFunc(got, want, func(a, b Minute) bool {
					return a.Service == b.Service && a.Minute.Equal(b.Minute) && a.Requests == b.Requests && math.Abs(*a.P99-*b.P99) < 1e-9
				})
				if err != nil || got == nil || !same || (len(want) == 0) != (c.files == 0) {
					t.Errorf("%v: got %.200s, and want %d rows", c, w.Body, len(want))
				}
				if scanned, err := strconv.Atoi(w.Header().Get("Rows-Scanned")); err != nil || scanned > c.files*perFile {
					t.Errorf("%v: it scanned %d rows", c, scanned)
				}
			})
		}
	}
	clients.Wait()
	if stats := eng.Stats(); stats.PeakMemory > limit || stats.MemoryInUse > 0 {
		t.Errorf("the engine has %+v", stats)
	}

	for _, to := range []string{"", "noon", "2026-03-01T11:00:00Z", "2027-03-01T12:00:00Z", "2026-03-01T12:00:00.0000001Z"} {
		if w := get("2026-03-01T12:00:00Z", to, ""); w.Code != http.StatusBadRequest {
			t.Errorf("to %q: got %d %s", to, w.Code, w.Body)
		}
	}
}
