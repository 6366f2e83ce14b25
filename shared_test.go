package volley_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestSharedIsComputedOnce(t *testing.T) {
	sums := facts.GroupBy("dense").Agg(expr.Sum("rising").As("sum"), expr.Max("sparse")).Shared()
	best := sums.Join(sums.Agg(expr.Max("sum").As("sum")), volley.Semi, volley.Using("sum")).Select("dense")
	got, profile := profiled(t, best)
	if text := profile.String(); got[0] != "993" || profile.RowsScanned != factRows || strings.Contains(text, "sparse") || !strings.Contains(text, "for 2 uses") {
		t.Errorf("got %v from\n%v", got, profile)
	}
}

func TestSharedReadsAReaderOnce(t *testing.T) {
	record := tt.Batch(tt.JSON("k", tt.Int64, "1, 2, 3"))
	reader, err := array.NewRecordReader(record.Schema(), []arrow.RecordBatch{record})
	if err != nil {
		t.Fatal(err)
	}
	rows := volley.From(scan.Reader(reader)).Shared()
	if got, _ := profiled(t, volley.Merge([]volley.Plan{rows, rows.Limit(1), rows}, expr.Asc("k"))); strings.Join(got, " ") != "1 1 1 2 2 3 3" {
		t.Errorf("got %v", got)
	}
}

func TestSharedKeepsItsOrder(t *testing.T) {
	sorted := keys("k", 500, 1).Sort(expr.Desc("k")).Shared()
	wantInOrder(t, sorted.Offset(100).Limit(3), "399; 398; 397")
}

func TestSharedFailsEveryUse(t *testing.T) {
	failing := listed("k", "1, 0").Select(expr.Lit(1).IntDiv(col("k")).As("q")).Shared()
	wantError(t, volley.Union(failing, failing), volley.ErrDivideByZero, "1 // k")
}

// Without sharing, this plan would have 2^60 steps.
func TestNestedSharingDoesNotExplode(t *testing.T) {
	p := listed("k", "1, 2")
	for range 60 {
		p = p.Shared()
		p = p.Join(p, volley.Semi, volley.Using("k"))
	}
	want(t, p, "1; 2")
}
