package volley_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func sampleProfile() volley.Profile {
	scan := &volley.OperatorProfile{Name: "Scan", Detail: "sales (k)", Rows: 1_500_000, Time: 3 * time.Millisecond, Filters: []volley.FilterProfile{
		{Test: "k > 5", Tested: 2000, Rejected: 1999, Pruned: volley.Pruned{Files: 1, Pages: 2, Rows: 7000}},
		{Test: "on k", Runtime: true, Form: "bloom", Skipped: 12},
	}}
	sort := &volley.OperatorProfile{
		Name: "Sort", Detail: "by k", Rows: 1, Time: 297 * time.Millisecond, PeakMemory: 3 << 20, SpilledBytes: 5 << 30,
		Notes: []string{"a note"}, Inputs: []*volley.OperatorProfile{scan},
	}
	return volley.Profile{Elapsed: 12 * time.Second, RowsScanned: 2000, PeakMemory: 4 << 20, SpilledBytes: 5 << 30, Root: sort}
}

func TestProfileAsText(t *testing.T) {
	const text = `12.0 s, 2,000 rows scanned, peak memory 4.0 MiB, 5.0 GiB spilled

     rows     time  share   memory  spilled
        1   297 ms    99%  3.0 MiB  5.0 GiB  Sort by k
                                             │  a note
1,500,000  3.00 ms     1%        -        -  └─ Scan sales (k)
                                                   filter k > 5  [pruned 7,000 rows in 1 file and 2 pages, rejected 1,999 of 2,000 (99%)]
                                                   runtime filter on k  [bloom, rejected 0 of 0, 12 untested]
`
	if got := sampleProfile().String(); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestProfileAsMermaid(t *testing.T) {
	const text = `flowchart BT
  result(["12.0 s, 2,000 rows scanned, peak memory 4.0 MiB, 5.0 GiB spilled"])
  n0["Sort by k<br>297 ms, 3.0 MiB, 5.0 GiB spilled<br>a note"] -->|"1 row"| result
  style n0 stroke-width:4px
  n1["Scan sales (k)<br>3.00 ms<br>filter k #62; 5  #91;pruned 7,000 rows in 1 file and 2 pages, rejected 1,999 of 2,000 (99#37;)#93;<br>runtime filter on k  #91;bloom, rejected 0 of 0, 12 untested#93;"] -->|"1,500,000 rows"| n0
`
	if got := sampleProfile().Mermaid(); got != text {
		t.Errorf("got\n%s", got)
	}
}

func TestUsersTextStaysTextInAProfile(t *testing.T) {
	const name = "a\"] --> b\n%%{init}%% <img src=x> `*c*` #35; \x1b[2J\u202e"
	_, profile := profiled(t, from(tt.Ints(name, 5, rowNumber)).Filter(col(name).Gt(1)).Sort(expr.Desc(name)))
	line := regexp.MustCompile(`^(flowchart BT|  result\(\["[\w ,.]*"\]\)|  style n\d stroke-width:4px|  n\d\["([\pL\d ,.()=]|#\d+;|<br>)*"\] -->\|"\d rows"\| (result|n\d))$`)
	for text := range strings.SplitSeq(strings.TrimSpace(profile.Mermaid()), "\n") {
		if !line.MatchString(text) {
			t.Errorf("the diagram has the line %q", text)
		}
	}
	if text := profile.String(); strings.ContainsAny(text, "\x1b\u202e") || !strings.Contains(text, `b\n%%`) {
		t.Errorf("got\n%s", text)
	}
}

func TestEachOperatorHasItsSpill(t *testing.T) {
	rows := from(tt.Ints("k", 3000, func(row int) int { return row * 7919 % 3000 }), tt.Ints("v", 3000, rowNumber)).Shared()
	other := rows.Rename("v", "w")
	for name, p := range map[string]volley.Plan{
		"Sort":      rows.Sort(expr.Asc("k")),
		"Aggregate": rows.GroupBy("k").Agg(expr.Median("v")),
		"Join":      rows.Join(other, volley.Inner, volley.Using("k")),
		"GroupJoin": rows.Join(other, volley.Inner, volley.Using("k")).GroupBy("k").Agg(expr.Sum("w")),
	} {
		_, profile := profiled(t, p, volley.SpillAfter(1))
		own, shared := operators(profile.Root, name)[0].SpilledBytes, operators(profile.Root, "Shared")[0].SpilledBytes
		if own == 0 || shared == 0 || own+shared != profile.SpilledBytes {
			t.Errorf("got\n%v", profile)
		}
		var back volley.Profile
		if text, err := json.Marshal(profile); err != nil || json.Unmarshal(text, &back) != nil || back.String() != profile.String() {
			t.Errorf("got the error %v, or another profile from %s", err, text)
		}
	}
}

func TestProfileAsJSON(t *testing.T) {
	_, profile := profiled(t, facts.Filter(col("dense").Lt(10)).GroupBy("ten").Agg(expr.CountAll()))
	var back volley.Profile
	text, err := json.Marshal(profile)
	if err == nil {
		err = json.Unmarshal(text, &back)
	}
	scan := operators(profile.Root, "Scan")[0]
	if err != nil || back.String() != profile.String() || profile.Root.Rows != 10 || scan.Rows != 4000 || scan.Filters[0].Rejected != factRows-4000 {
		t.Errorf("got the error %v and\n%v\nfrom\n%v", err, back, profile)
	}
}
