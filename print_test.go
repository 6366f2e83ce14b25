package volley_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func TestPrint(t *testing.T) {
	p := from(
		tt.JSON("name\n", tt.String, `'東京', 'a\tb\u001b[31m', null`),
		tt.JSON("price", tt.Decimal(10, 2), "'-0.05', '1200', null"),
		tt.JSON("share", tt.Float64, "1234567.25, 1e-9, 0"),
		tt.JSON("raw", arrow.BinaryTypes.Binary, "'AP8=', '', null"))
	engine := newEngine(t, volley.Config{})
	var text strings.Builder
	for _, p := range []volley.Plan{p, p.Filter(col("share").Lt(0))} {
		if err := volley.Print(&text, engine.Run(t.Context(), p, volley.BatchRows(1))); err != nil {
			t.Fatal(err)
		}
	}
	const table = `name\n          price       share  raw
------------  -------  ----------  ------
東京            -0.05  1234567.25  0x00ff
a\tb\x1b[31m  1200.00       1e-09  0x
NULL             NULL           0  NULL
(no rows)
`
	if text.String() != table {
		t.Errorf("got\n%s", text.String())
	}
	checkError(t, volley.Print(&text, engine.Run(t.Context(), p.Select("nope"))), volley.ErrInvalidPlan)
}

func TestPrintGivesAnUnknownZoneInUTC(t *testing.T) {
	at, err := scan.Numbers(&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Mars/Olympus"}, []int64{1500})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	err = volley.Print(&text, resultOf(tt.Batch(tt.Column{Name: "at", Array: at})))
	if err != nil || !strings.HasSuffix(text.String(), "\n1970-01-01T00:00:01.5Z\n") {
		t.Errorf("got %q and the error %v", text.String(), err)
	}
}
