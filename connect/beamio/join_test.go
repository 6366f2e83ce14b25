package beamio

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

func joining(left, right string, kind volley.JoinKind, opts ...volley.JoinOption) Query {
	return query(func(table tables) volley.Plan { return table(left).Join(table(right), kind, opts...) }).Shards(7)
}

// keyed adds a table whose key is the first letter of its name, and whose rows are numbered in that letter and "v".
func (t *trial) keyed(name string, typ arrow.DataType, keys string) {
	key := tt.JSON(name[:1], typ, keys)
	t.create(name, 3, key, tt.Ints(name[:1]+"v", key.Len(), func(i int) int { return i }))
}

func TestEveryKindOfJoin(t *testing.T) {
	useEngine(t, volley.Config{})
	on, mark, where := volley.On("l", "r"), volley.Mark("m"), volley.Where(col("lv").Lt(col("rv")))
	const shuffle, side, gather = "7 shards by", "a side input", "one shard"
	for _, c := range []struct {
		kind                         volley.JoinKind
		opts                         []volley.JoinOption
		large, smallLeft, smallRight string
	}{
		{volley.Inner, []volley.JoinOption{on}, shuffle, side, side},
		{volley.Left, []volley.JoinOption{on, where}, shuffle, shuffle, side},
		{volley.Right, []volley.JoinOption{on}, shuffle, side, shuffle},
		{volley.Full, []volley.JoinOption{on}, shuffle, shuffle, shuffle},
		{volley.Full, []volley.JoinOption{on, volley.NullsEqual(), volley.BuildLeft()}, shuffle, shuffle, shuffle},
		{volley.Left, []volley.JoinOption{volley.Where(col("r").Eq(col("l").Mod(3).IsNull().Cast(tt.Int64)).Or(col("l").Eq(col("r"))))}, gather, gather, side},
		{volley.Inner, []volley.JoinOption{volley.Where(col("r").Eq(col("l")))}, shuffle, side, side},
		{volley.Inner, []volley.JoinOption{volley.On(col("l").Mod(3), col("r").Mod(2)), volley.On("lv", "rv")}, shuffle, side, side},
		{volley.Cross, nil, gather, side, side},
		{volley.Semi, []volley.JoinOption{on, where, mark}, shuffle, shuffle, side},
		{volley.Anti, []volley.JoinOption{on}, shuffle, shuffle, side},
		{volley.In, []volley.JoinOption{on, mark}, shuffle, shuffle, side},
		{volley.NotIn, []volley.JoinOption{on}, shuffle, shuffle, side},
		{volley.NotIn, []volley.JoinOption{on, where, mark}, gather, gather, side},
	} {
		trial, name := newTrial(t), fmt.Sprint(c.kind, " with ", len(c.opts), " options")
		trial.keyed("left", tt.Int16, "1, 2, 2, null, 3, 4, 5, null, 6, 7, 8, 9")
		trial.keyed("right", tt.Int64, "2, 2, 30, 4, null, 70000, 9, 1")
		wantText(t, trial.compare(name, joining("left", "right", c.kind, c.opts...)), c.large)
		wantText(t, trial.compare(name, joining("small left", "right", c.kind, c.opts...)), c.smallLeft)
		wantText(t, trial.compare(name, query(func(table tables) volley.Plan {
			return table("left").Join(Small(table("right")), c.kind, c.opts...)
		}).Shards(7)), c.smallRight)
		trial.run()
	}
}

// The shard of a NULL, and most others, get nothing of a short list.
func TestInSeesTheWholeList(t *testing.T) {
	useEngine(t, volley.Config{})
	for _, list := range []string{"", "2", "null", "2, 3, 4, 5, null"} {
		trial := newTrial(t)
		trial.keyed("left", tt.Int64, "1, 2, null, 3, 14, 15, 16, 17")
		trial.keyed("right", tt.Int64, list)
		trial.compare("not in "+list, joining("left", "right", volley.NotIn, volley.On("l", "r")))
		trial.compare("in "+list, joining("left", "right", volley.In, volley.On("l", "r"), volley.Mark("m")))
		trial.run()
	}
}

func TestKeysOfDifferentTypesMeet(t *testing.T) {
	useEngine(t, volley.Config{})
	types := arrow.PrimitiveTypes
	floats := "0.0, -0.0, 'NaN', null, 1.5, -2, 'Inf', 7"
	negativeNaN := func(table tables) volley.Plan { return table("left").With(col("l").Mul(0.0).Mul(-1.0).As("l")) }
	for _, c := range []struct {
		left, right   arrow.DataType
		lefts, rights string
		matches       int
	}{
		{types.Int8, types.Uint64, "-1, 0, 1, 5, 127, null", "'18446744073709551615', 0, 1, 5, 127, null", 5},
		{types.Uint8, types.Int64, "255, 0, 1, 5", "-1, 255, 0, 5", 3},
		{types.Float32, types.Float64, floats, floats, 10},
		{types.Int32, types.Float64, "0, -2, 7, 1, null", floats, 5},
		{tt.Decimal(38, 0), tt.Decimal(9, 2), "'1', '-3', '25', '90000000000000000000000000000000000000'", "'1.00', '-3.00', '25.00', '25.01'", 3},
		{tt.Decimal(38, 0), types.Int16, "'1', '-3', '25', '90000000000000000000000000000000000000'", "1, -3, 25", 3},
		{types.Date32, &arrow.TimestampType{Unit: arrow.Millisecond}, "1, 2, 3, -4", "86400000, 172800000, 259200001, -345600000", 3},
		{arrow.BinaryTypes.StringView, arrow.BinaryTypes.LargeString, "'', 'a', 'longer than twelve bytes', null", "'', 'a', 'longer than twelve bytes', 'b'", 3},
		{&arrow.DictionaryType{IndexType: types.Int8, ValueType: tt.String}, tt.String, "'x', 'y', 'x', null", "'y', 'x', null", 4},
	} {
		trial, name := newTrial(t), fmt.Sprint(c.left, " and ", c.right)
		trial.keyed("left", c.left, c.lefts)
		trial.keyed("right", c.right, c.rights)
		q := joining("left", "right", volley.Inner, volley.On("l", "r"), volley.NullsEqual()).Shards(1000)
		if rows := trial.alone(q); len(rows) != c.matches {
			t.Errorf("%s: one engine matches %q", name, rows)
		}
		trial.compare(name, q)
		if c.left == types.Float32 { // NaNs with other bits, and zeros of both signs
			trial.compare("groups", query(func(table tables) volley.Plan {
				return volley.Union(negativeNaN(table).Rename("l", "r").Rename("lv", "rv"), table("right")).GroupBy("r").Agg(expr.CountAll())
			}).Shards(1000))
		}
		trial.run()
	}
}

func TestAShardLargerThanMemory(t *testing.T) {
	const rows, limit = 400_000, 12 << 20
	useEngine(t, volley.Config{MemoryLimit: limit, Workers: 2})
	trial := newTrial(t)
	for _, name := range []string{"l", "r"} {
		path := writeParquet(t, t.TempDir()+"/table", rows/8, tt.Ints(name, rows, func(i int) int { return scramble(i, 0) }),
			tt.Strings(name+"v", rows, func(i int) string { return fmt.Sprint(strings.Repeat(name, 40), i) }))
		trial.read(name, Parquet{Path: path})
	}
	trial.compare("join", query(func(table tables) volley.Plan {
		return table("l").Join(table("r"), volley.Full, volley.On("l", "r")).Agg(expr.CountAll(), expr.Max("lv"), expr.Min("rv"), expr.Sum("r"))
	}).Shards(1).ElementBytes(100_000))
	if counts := trial.run(); counts["bytes_spilled"] == 0 || counts["largest"] > 101_000 || Engine().Stats().PeakMemory > limit {
		t.Errorf("%v, %+v", counts, Engine().Stats())
	}
}
