package volley_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func TestTextFunctions(t *testing.T) {
	p, s := strs(`100%; a_b\c;   Ⱥé·ſ ; `), col("s")
	gives(t, p, s.Like(`%\%`), "true; false; false; false")
	gives(t, p, s.Like(`a\__\\%`), "false; true; false; false")
	gives(t, p, s.Like("%Ⱥ_·%"), "false; false; true; false")
	gives(t, p, s.ILike("%ⱥÉ_S_"), "false; false; true; false")
	gives(t, p, s.Lower().Trim(), `100%; a_b\c; ⱥé·ſ; `)
	gives(t, p, s.TrimLeft(" ", "1Ⱥ").TrimRight("%c ſ"), `00; a_b\; é·; `)
	gives(t, p, s.SubstrExpr(s.Position("é"), 2), "1; a; é·; ")
	gives(t, p, s.Substr(math.MinInt, math.MaxInt).ByteLength(), "4; 5; 11; 0")
	gives(t, p, s.Concat(nil), "NULL; NULL; NULL; NULL")
	gives(t, p, expr.Lit("a_b").SplitPart(s.Substr(2, 1), -1), "a_b; b; a_b; a_b")
	refused(t, p, s.Like(`50\`), "escapes nothing")
	refused(t, p, s.LikeExpr(s), "no constant")
	refused(t, p, s.RegexpMatches("(a"), "missing closing )")
	refused(t, p, s.RegexpExtract("(a)", 2), "no group 2")
	refused(t, p, s.Like(strings.Repeat("_", 1<<17)), "bytes")
	refused(t, p, s.RegexpMatches(strings.Repeat("a{1000}", 200)), "steps")
	refused(t, p, s.Concat(1), "must be a string")
}

func TestPatternsAsParameters(t *testing.T) {
	pattern := expr.Param("p", tt.String)
	stmt, err := newEngine(t, volley.Config{}).Prepare(strs("ab; B.").Select(col("s").ILikeExpr(pattern), col("s").RegexpMatches(pattern)))
	if err != nil {
		t.Fatal(err)
	}
	for value, want := range map[any]string{"b.": "false false; true false", "%b": "true false; false false", "b": "false true; false false", nil: "NULL NULL; NULL NULL"} {
		if lines, err := tt.Read(t, stmt.Run(t.Context(), volley.Bind("p", value))); err != nil || strings.Join(lines, "; ") != want {
			t.Errorf("%v gives %v and the error %v", value, lines, err)
		}
	}
	_, err = tt.Read(t, stmt.Run(t.Context(), volley.Bind("p", "(")))
	checkError(t, err, volley.ErrInvalidPlan, "$p", "regular expression")
}

// Each of these would take years if a part of the pattern were tried again for each place of an earlier one.
func TestPatternsDoNotExplode(t *testing.T) {
	p, s := strs(strings.Repeat("a", 100_000)+"b"), col("s")
	lines, _ := profiled(t, p.Select(s.Like(strings.Repeat("%a_", 50)+"%b_%").As("x"), s.Contains(strings.Repeat("a", 5000)+"ba").As("y"),
		s.RegexpMatches("^(a*)*$"), s.Substr(-200, 200).RegexpExtract("(a*)*c|b", 0)))
	if lines[0] != "false false false b" {
		t.Errorf("got %v", lines)
	}
}

func TestBuiltTextIsBudgeted(t *testing.T) {
	p, s := strs(strings.Repeat("a", 10_000)), col("s")
	constant := expr.Lit(strings.Repeat("a", 4000))
	for _, e := range []expr.Expr{s.Replace("a", s), s.RegexpReplace(".", s), s.Concat(slices.Repeat([]expr.Expr{s}, 2000)), constant.Replace("a", constant)} {
		_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), p.Select(e.As("x")), volley.MemoryLimit(8<<20)))
		checkError(t, err, volley.ErrMemoryLimit)
	}
}

func TestRegularExpressionsAgreeWithPackageRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	one := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	var pattern func(depth int) string
	pattern = func(depth int) string {
		if depth == 0 {
			return one("a", "b", "ab", "é", ".", `\w`, "[^a]", "^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)", "(?i:É)", "(?s:.)", "")
		}
		a, b := pattern(depth-1), pattern(random.IntN(depth))
		return one(a+b, a+b, "(?:"+a+"|"+b+")", "("+a+")"+one("", "*", "+", "?", "*?", "+?", "{2,3}"))
	}
	texts := make([]string, 100)
	for i := range texts {
		for range random.IntN(12) + 3000*(i/99) {
			texts[i] += one("a", "a", "b", "b", "é", " ", "\n")
		}
	}
	input, s := from(tt.Strings("s", len(texts), func(row int) string { return texts[row] })), col("s")
	for i := range map[bool]int{true: 50, false: 400}[testing.Short()] {
		source := "(" + pattern(1+random.IntN(5)) + ")"
		if i == 0 {
			source = "((?s:a.{14}b.{14}x)|b$)" // has too many states
		}
		want := regexp.MustCompile(source)
		group := random.IntN(want.NumSubexp() + 1)
		lines, _ := profiled(t, input.Select(s.RegexpMatches(source).As("x"), s.RegexpExtract(source, group).As("y"), s.RegexpReplace(source, "<$1>").As("z")))
		for row, text := range texts {
			match, extracted := want.FindStringSubmatchIndex(text), "NULL"
			if match != nil && match[2*group] >= 0 {
				extracted = text[match[2*group]:match[2*group+1]]
			}
			if line := fmt.Sprintf("%v %s %s", match != nil, extracted, want.ReplaceAllString(text, "<$1>")); lines[row] != line {
				t.Fatalf("group %d of %q in %q: got %q, want %q", group, source, text, lines[row], line)
			}
		}
	}
}
