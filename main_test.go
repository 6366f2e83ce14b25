package volley_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"go.uber.org/goleak"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var col = expr.Col

// newEngine returns an engine that must have freed everything by the end of the test.
func newEngine(t *testing.T, config volley.Config) *volley.Engine {
	mem := memory.NewCheckedAllocator(memory.NewGoAllocator())
	if config.Allocator == nil {
		config.Allocator = mem
	}
	if config.Workers == 0 {
		config.Workers = 3
	}
	engine := volley.New(config)
	t.Cleanup(func() {
		if stats := engine.Stats(); !isIdle(stats) {
			t.Errorf("at the end, the engine has %+v", stats)
		}
		mem.AssertSize(t, 0)
	})
	return engine
}

func fromBatches(batches ...arrow.RecordBatch) volley.Plan {
	return volley.From(scan.Batches(batches[0].Schema(), batches))
}

func from(columns ...tt.Column) volley.Plan { return fromBatches(tt.Batch(columns...)) }

func rowNumber(row int) int { return row }

// eachWay runs a plan at several batch sizes, with every shortcut, with none, and spilling all that can be.
func eachWay(t *testing.T, p volley.Plan, check func(way string, lines []string, err error)) {
	t.Helper()
	engine := newEngine(t, volley.Config{})
	for _, rows := range []int{1, 2, 3, 0} {
		for way, opt := range map[string]volley.Option{
			"as usual": volley.Without(), "without shortcuts": volley.Without(volley.AllShortcuts), "spilling": volley.SpillAfter(1),
		} {
			lines, err := tt.Read(t, engine.Run(t.Context(), p, volley.BatchRows(rows), opt))
			check(fmt.Sprintf("batches of %d, %s", rows, way), lines, err)
		}
	}
}

// wantInOrder checks a plan's rows, which are written with semicolons between them.
func wantInOrder(t *testing.T, p volley.Plan, rows string) {
	t.Helper()
	eachWay(t, p, func(way string, lines []string, err error) {
		t.Helper()
		if got := strings.Join(lines, "; "); err != nil || got != rows {
			t.Fatalf("%s: got %q and the error %v, want %q", way, got, err, rows)
		}
	})
}

// want is like wantInOrder, for rows in any order.
func want(t *testing.T, p volley.Plan, rows string) {
	t.Helper()
	sorted := func(lines []string) string { return strings.Join(slices.Sorted(slices.Values(lines)), "; ") }
	eachWay(t, p, func(way string, lines []string, err error) {
		t.Helper()
		if got := sorted(lines); err != nil || got != sorted(strings.Split(rows, "; ")) {
			t.Fatalf("%s: got %q and the error %v, want %q", way, got, err, rows)
		}
	})
}

func wantError(t *testing.T, p volley.Plan, kind error, texts ...string) {
	t.Helper()
	eachWay(t, p, func(_ string, _ []string, err error) {
		t.Helper()
		checkError(t, err, kind, texts...)
	})
}

func checkError(t *testing.T, err, kind error, texts ...string) {
	t.Helper()
	if err == nil || kind != nil && !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error %q lacks %q", err, text)
		}
	}
}

// profiled runs a plan that must succeed.
func profiled(t *testing.T, p volley.Plan, opts ...volley.Option) ([]string, volley.Profile) {
	t.Helper()
	var profile volley.Profile
	lines, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), p, append(opts, volley.ProfileTo(&profile))...))
	if err != nil {
		t.Fatal(err)
	}
	return lines, profile
}

// operators returns those of a profile that have a name, from the top and the left.
func operators(o *volley.OperatorProfile, name string) (found []*volley.OperatorProfile) {
	if o.Name == name {
		found = append(found, o)
	}
	for _, input := range o.Inputs {
		found = append(found, operators(input, name)...)
	}
	return found
}
