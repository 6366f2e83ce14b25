package hashtable

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// A shape makes the key for a number. An int64 or a string is a value, and nil is NULL.
type shape struct {
	name, form string
	key        func(n int) []any
}

var shapes = []shape{
	{"dense", "array", func(n int) []any { return []any{int64(n - 50)} }},
	{"falling", "array", func(n int) []any { return []any{int64(math.MinInt64 + 200_000 - n)} }},
	{"at the top", "array", func(n int) []any { return []any{int64(math.MaxInt64 - n)} }},
	{"strided", "packed", func(n int) []any { return []any{int64(n) << 44} }},
	{"sparse with NULL", "packed", func(n int) []any {
		if n == 7 {
			return []any{nil}
		}
		return []any{int64(kernels.Mix(uint64(n)))}
	}},
	{"pair", "array", func(n int) []any { return []any{int64(n % 16), int64(n / 16)} }},
	{"96 bits", "packed", func(n int) []any { return []any{int64(kernels.Mix(uint64(n / 3))), int64(n % 3 << 20)} }},
	{"128 bits", "hashed", func(n int) []any { return []any{int64(kernels.Mix(uint64(n / 3))), int64(kernels.Mix(uint64(n % 3)))} }},
	{"short text", "packed", func(n int) []any { return []any{fmt.Sprint("id-", n)} }},
	{"text that grows", "hashed", func(n int) []any { return []any{strings.Repeat("ab", n/500%20) + fmt.Sprint(n), int64(n % 2)} }},
}

func (s shape) vectors(numbers []int) []*batch.Vector {
	vectors := make([]*batch.Vector, len(s.key(0)))
	for c := range vectors {
		ints, texts, valid := make([]int64, len(numbers)), make([]string, len(numbers)), make(kernels.Mask, kernels.MaskWords(len(numbers)))
		for i, n := range numbers {
			switch v := s.key(n)[c].(type) {
			case int64:
				ints[i] = v
			case string:
				texts[i] = v
			default:
				ints[i] = rand.Int64()
				continue
			}
			valid.Set(i)
		}
		if vectors[c] = batch.Of(batch.Int64, ints); texts[0] != "" {
			vectors[c] = batch.OfStrings(texts)
		}
		vectors[c].Valid = valid
		vectors[c].SettleValid()
	}
	return vectors
}

// draw returns numbers below keys, whose range widens as they go on.
func draw(rows, keys int) []int {
	random, numbers := rand.New(rand.NewPCG(1, 2)), make([]int, rows)
	for i := range numbers {
		numbers[i] = random.IntN(min(keys, 10+i))
	}
	return numbers
}

func newArena(t *testing.T) *batch.Arena {
	budget := batch.NewBudget(nil, 1<<30)
	arena := batch.NewArena(budget, "table")
	t.Cleanup(func() {
		if budget.Used() != 0 {
			t.Errorf("%d bytes were not freed", budget.Used())
		}
	})
	return arena
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parallel(tasks int, task func(int) error) error {
	var group errgroup.Group
	group.SetLimit(4)
	for i := range tasks {
		group.Go(func() error { return task(i) })
	}
	return group.Wait()
}

// find returns the ids of the numbers below a limit.
func find(t *testing.T, c *Cursor, table *Table, s shape, limit int) []int32 {
	numbers, ids := make([]int, limit), make([]int32, limit)
	for i := range numbers {
		numbers[i] = i
	}
	for from := 0; from < limit; from += 1000 {
		to := min(from+1000, limit)
		check(t, c.Find(table, ids[from:to], s.vectors(numbers[from:to])))
	}
	return ids
}

func testInsert(t *testing.T, s shape, rows, keys int) {
	arena := newArena(t)
	table, c, want := New(Config{Columns: len(s.key(0)), Arena: arena}), NewCursor(arena), map[int]int32{}
	defer table.Free()
	defer c.Free()
	for numbers := range slices.Chunk(draw(rows, keys), 777) {
		ids := make([]int32, len(numbers))
		check(t, c.Insert(table, ids, s.vectors(numbers)))
		for i, n := range numbers {
			if _, ok := want[n]; !ok {
				want[n] = ids[i]
			}
			if ids[i] != want[n] {
				t.Fatalf("key %v has the ids %d and %d", s.key(n), want[n], ids[i])
			}
		}
	}
	ids := slices.Sorted(func(yield func(int32) bool) {
		for _, id := range want {
			yield(id)
		}
	})
	if table.Len() != len(want) || len(slices.Compact(ids)) != len(want) || int(ids[len(ids)-1]) != len(want)-1 || table.Form() != s.form {
		t.Fatalf("%d keys gave a table of %d, in the form %s", len(want), table.Len(), table.Form())
	}
	for n, id := range find(t, c, table, s, 2*keys) {
		if wanted, ok := want[n]; id != wanted && ok || id != Absent && !ok {
			t.Fatalf("key %v is found as %d", s.key(n), id)
		}
	}
}

func testBuild(t *testing.T, s shape, numbers []int) {
	arena := newArena(t)
	rows, c, want := batch.NewStore(arena, len(s.key(0))), NewCursor(arena), map[int][]int32{}
	defer c.Free()
	check(t, rows.Append(s.vectors(numbers), len(numbers), batch.Selection{}))
	for row, n := range numbers {
		want[n] = append(want[n], int32(row))
	}
	table, err := Build(Config{Columns: rows.Width(), Arena: arena}, rows, parallel)
	check(t, err)
	defer table.Free()
	if table.Form() != s.form || table.Unique() != (len(want) == len(numbers)) && hashMask == math.MaxUint64 {
		t.Errorf("the form is %s, and unique is %v", table.Form(), table.Unique())
	}
	for n, id := range find(t, c, table, s, 2*slices.Max(numbers)) {
		var got []int32
		if id != Absent {
			if got = []int32{id}; !table.Unique() {
				got = table.Rows(id)
			}
		}
		if !slices.Equal(got, want[n]) {
			t.Fatalf("key %v has the rows %v, want %v", s.key(n), got, want[n])
		}
	}
}

func TestShapes(t *testing.T) {
	defer kernels.Use(kernels.Current())
	isas := kernels.Supported()
	for i, s := range shapes {
		t.Run(s.name, func(t *testing.T) {
			kernels.Use(isas[i%len(isas)])
			testInsert(t, s, 60_000, 30_000)
			testBuild(t, s, rand.New(rand.NewPCG(1, 2)).Perm(70_000))
			testBuild(t, s, draw(70_000, 9000))
			testBuild(t, s, append(draw(10_000, 9000), slices.Repeat([]int{3}, 60_000)...))
		})
	}
}

func TestKeysWithOneHashStayApart(t *testing.T) {
	defer func() { hashMask = math.MaxUint64 }()
	long := shape{"long", "hashed", func(n int) []any { return []any{fmt.Sprintf("%30d", n)} }}
	hashMask = 0xff << 56
	testInsert(t, long, 3000, 1000)
	hashMask = 0xfffff << 44 // most seeds then have a collision, and many a key that is absent has one
	testBuild(t, long, draw(3000, 2000))
}

func TestRepeatedKeysDoNotSwellABuiltTable(t *testing.T) {
	rows, numbers := batch.NewStore(nil, 1), draw(500_000, 100)
	check(t, rows.Append(shapes[3].vectors(numbers), len(numbers), batch.Selection{}))
	table, err := Build(Config{Columns: 1}, rows, batch.Serial)
	if check(t, err); len(table.buckets) > 5000 {
		t.Errorf("100 keys have %d buckets", len(table.buckets))
	}
}

func TestOrderlyKeysDoNotCluster(t *testing.T) {
	for shift := 0; shift <= 48; shift += 4 {
		keys, ids := make([]int64, 1<<16), make([]int32, 1<<16)
		for i := range keys {
			keys[i] = int64(i) << shift
		}
		table, c := New(Config{Columns: 1, AlwaysHash: true}), NewCursor(nil)
		check(t, c.Insert(table, ids, []*batch.Vector{batch.Of(batch.Int64, keys)}))
		c.probe(table, ids)
		if displaced := len(c.list(ids, kernels.Further)); displaced > len(keys)/20 {
			t.Errorf("with a stride of 2^%d, %d of %d keys are not in their home bucket", shift, displaced, len(keys))
		}
	}
}

func TestPartitionsAgreeAndAreEven(t *testing.T) {
	numbers, home := draw(20_000, 10_000), map[int]int{}
	for _, part := range [][]int{numbers[:12_000], numbers[12_000:]} {
		p, seen := NewPartitioner(nil, 5), 0
		p.Cut(shapes[3].vectors(part))
		for i := range Partitions {
			if seen += len(p.Rows(i)); len(p.Rows(i)) > 3*len(part)/Partitions {
				t.Errorf("partition %d has %d of %d rows", i, len(p.Rows(i)), len(part))
			}
			for _, row := range p.Rows(i) {
				if other, ok := home[part[row]]; ok && other != i {
					t.Fatalf("key %d is in the partitions %d and %d", part[row], other, i)
				}
				home[part[row]] = i
			}
		}
		if seen != len(part) {
			t.Errorf("%d of %d rows have a partition", seen, len(part))
		}
	}
}

func TestCutFromAgreesWithCut(t *testing.T) {
	keys, whole, later := shapes[3].vectors(draw(2000, 1000)), NewPartitioner(nil, 5), NewPartitioner(nil, 5)
	whole.Cut(keys)
	for _, first := range []int{0, 1, 40, Partitions} {
		earlier := later.CutFrom(keys, first)
		for i := range Partitions {
			misplaced := func(row int32) bool { return earlier.Has(int(row)) != (i < first) }
			if slices.ContainsFunc(whole.Rows(i), misplaced) || i >= first && !slices.Equal(later.Rows(i), whole.Rows(i)) {
				t.Errorf("from partition %d on, partition %d has other rows", first, i)
			}
		}
	}
}

func TestGrowingStaysWithinTheBudget(t *testing.T) {
	budget := batch.NewBudget(nil, 1<<20)
	arena := batch.NewArena(budget, "table")
	defer arena.Close()
	table, c := New(Config{Columns: 1, Arena: arena}), NewCursor(nil)
	var err error
	for numbers := range slices.Chunk(draw(200_000, 200_000), 1000) {
		if err = c.Insert(table, make([]int32, len(numbers)), shapes[3].vectors(numbers)); err != nil {
			break
		}
	}
	if !errors.Is(err, batch.ErrMemoryLimit) || budget.Peak() > 1<<20 {
		t.Errorf("got the error %v, at a peak of %d", err, budget.Peak())
	}
}
