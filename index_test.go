package volley_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func newIndex(t *testing.T, engine *volley.Engine, p volley.Plan, keys ...string) *volley.Index {
	t.Helper()
	index, err := engine.Index(t.Context(), p, keys...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(index.Close)
	return index
}

func TestIndexJoinsAsItsPlanDoes(t *testing.T) {
	dimension := from(tt.JSON("name", tt.String, "'a', 'b', 'c', 'd', null"), tt.JSON("y", tt.Int16, "1, 1, 2, 9, 1"), tt.JSON("x", tt.Int64, "5, 5, 6, 7, null"))
	probe, engine := pairs("a", "5, 6, 6, null", "b", "1, 2, 1, 1"), newEngine(t, volley.Config{})
	for _, keys := range [][]string{{"x"}, {"y", "x"}} {
		index, opts := newIndex(t, engine, dimension, keys...), []volley.JoinOption{volley.On("a", "x"), volley.On("b", "y")}[:len(keys)]
		for _, kind := range []volley.JoinKind{volley.Inner, volley.Left, volley.Right, volley.Full, volley.Semi, volley.Anti, volley.NotIn}[:8-len(keys)] {
			for _, then := range []func(volley.Plan) volley.Plan{
				func(p volley.Plan) volley.Plan { return p },
				func(p volley.Plan) volley.Plan { return p.GroupBy([]string{"a", "b"}[:len(keys)]).Agg(expr.CountAll()) },
			} {
				p := then(probe.Join(index.Plan(), kind, opts...))
				wanted, _ := profiled(t, then(probe.Join(dimension, kind, opts...)))
				want(t, p, strings.Join(wanted, "; "))
				if _, profile := profiled(t, p); !strings.Contains(profile.String(), "probes an index") || profile.RowsScanned != 4 {
					t.Errorf("%v:\n%v", kind, profile)
				}
			}
		}
		if _, profile := profiled(t, probe.Join(index.Plan(), volley.Inner, opts...).Filter(col("name").Eq("c"))); profile.RowsScanned != 4 {
			t.Errorf("a filter has the index built anew:\n%v", profile)
		}
		want(t, index.Plan().Filter(col("y").Eq(1)).Select("x", "name"), "5 a; 5 b; NULL NULL")
		want(t, probe.Join(index.Plan(), volley.Semi, volley.On("b", "y")), "5 1; 6 2; 6 1; NULL 1")
	}
}

func TestManyQueriesProbeOneIndex(t *testing.T) {
	engine := newEngine(t, volley.Config{})
	index := newIndex(t, engine, keys("dense", 100_000, 100), "dense")
	p := facts.Join(index.Plan(), volley.Inner, volley.Using("dense")).Agg(expr.CountAll())
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got, err := tt.Read(t, engine.Run(t.Context(), p)); err != nil || !slices.Equal(got, []string{"4000"}) {
				t.Error(got, err)
			}
		})
	}
	group.Wait()
}

func TestClosedIndexOutlivesItsRunningQueries(t *testing.T) {
	engine := newEngine(t, volley.Config{})
	index := newIndex(t, engine, keys("dense", 1000, 1), "dense")
	p, rows := facts.Join(index.Plan(), volley.Inner, volley.Using("dense")), int64(0)
	for record, err := range engine.Run(t.Context(), p) {
		if index.Close(); err != nil {
			t.Fatal(err)
		}
		rows += record.NumRows()
	}
	if used := engine.Stats().MemoryInUse; rows != factRows || used != 0 {
		t.Errorf("got %d rows, and %d bytes are in use", rows, used)
	}
	wantError(t, p, nil, "the index is closed")
	wantError(t, index.Plan(), nil, "the index is closed")
}

func TestIndexThatCannotBeBuilt(t *testing.T) {
	engine := newEngine(t, volley.Config{MemoryLimit: 4 << 20})
	_, err := engine.Index(t.Context(), facts, "sparse")
	checkError(t, err, volley.ErrMemoryLimit)
	_, err = engine.Index(t.Context(), facts, "spars")
	checkError(t, err, volley.ErrInvalidPlan, `did you mean "sparse"`)
	_, err = engine.Index(t.Context(), facts)
	checkError(t, err, volley.ErrInvalidPlan, "needs keys")
}
