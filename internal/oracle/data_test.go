package oracle

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/expr"
)

// A generator makes one case.
type generator struct {
	*rand.Rand
	names int
	outlook
}

// An outlook is what the reference knows about errors.
type outlook struct {
	mustFail bool // the plan meets an error if no shortcut spares it
	mayFail  bool
	unknown  bool // if it does not fail, the reference's rows may not be the right ones
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g *generator) name() string {
	g.names++
	return fmt.Sprint("c", g.names)
}

var (
	primitive = arrow.PrimitiveTypes
	fixed     = arrow.FixedWidthTypes
	binaries  = arrow.BinaryTypes

	columnTypes = []arrow.DataType{
		fixed.Boolean, primitive.Int8, primitive.Int16, primitive.Int32, primitive.Int32, primitive.Int64, primitive.Int64,
		primitive.Uint8, primitive.Uint16, primitive.Uint32, primitive.Uint64,
		fixed.Float16, primitive.Float32, primitive.Float64, primitive.Float64,
		&arrow.Decimal32Type{Precision: 9, Scale: 1}, &arrow.Decimal64Type{Precision: 18, Scale: 2},
		decimalType(15, 2), decimalType(38, 0), decimalType(38, 10),
		fixed.Date32, fixed.Date64, fixed.Timestamp_s, fixed.Timestamp_us, fixed.Timestamp_ns,
		fixed.Time32ms, fixed.Time64ns, fixed.Duration_s, fixed.Duration_ns,
		binaries.String, binaries.String, binaries.LargeString, binaries.StringView,
		binaries.Binary, binaries.LargeBinary, binaries.BinaryView, &arrow.FixedSizeBinaryType{ByteWidth: 9},
		arrow.ListOf(primitive.Int32), arrow.StructOf(arrow.Field{Name: "s", Type: binaries.String, Nullable: true}),
	}
)

func decimalType(precision, scale int) arrow.DataType {
	return &arrow.Decimal128Type{Precision: int32(precision), Scale: int32(scale)}
}

// A table is the rows of a source, which each run lays out in another way.
type table struct {
	columns  []column
	rows     []row
	sortedBy []expr.SortKey
}

func (g *generator) table() *table {
	t := &table{rows: make([]row, pick(g.Rand, 10, 10, 40, 40, 150, 150, 700))}
	if g.oneIn(12) {
		t.rows = t.rows[:g.IntN(3)]
	}
	if g.oneIn(40) {
		t.rows = make([]row, 5000)
	}
	width := 2 + g.IntN(4)
	if len(t.rows) <= 150 && g.oneIn(16) {
		width = 24
	}
	for i := range width {
		typ := pick(g.Rand, columnTypes...)
		if i == 0 { // so that any two tables can be joined
			typ = pick(g.Rand, columnTypes[1:11]...)
		}
		t.columns = append(t.columns, column{name: g.name(), typ: typ, summable: true})
		keys, edges, nulls := pick(g.Rand, 2, 5, 5, 8, 30, 400, 100000), pick(g.Rand, 0, 0, 0, 0.01, 0.3), pick(g.Rand, 0, 0, 0, 0.02, 0.3, 0.3)
		if g.oneIn(40) {
			nulls = 1
		}
		rising, prefix := g.oneIn(5), pick(g.Rand, "", "", "é", "sixsix", "a-prefix-of-19-byte", "a prefix that is longer than three words")
		for r := range t.rows {
			n := g.IntN(keys)
			if rising {
				n = r * keys / len(t.rows)
			}
			var v value
			switch {
			case g.Float64() < nulls:
			case g.Float64() < edges:
				v = g.edge(typ)
			default:
				v = nth(typ, n-1, prefix)
			}
			t.rows[r] = append(t.rows[r], v)
		}
	}
	return t
}

// nth returns one of the ordinary values of a type, which those of its class mostly share.
func nth(t arrow.DataType, n int, prefix string) value {
	var r *big.Rat
	switch classOf(t) {
	case booleans:
		return n%2 == 0
	case floats:
		return float64(n%1000) / 2
	case texts:
		if t.ID() == arrow.FIXED_SIZE_BINARY {
			return fmt.Sprintf("%9d", n)
		}
		return prefix + strings.TrimSuffix(fmt.Sprint(n), "-1")
	case nesteds:
		if t.ID() == arrow.STRUCT {
			return nested(fmt.Sprintf(`{"s":"%d"}`, n))
		}
		return nested("[" + strings.TrimSuffix(strings.Repeat(fmt.Sprint(n, ","), (n+1)%4), ",") + "]")
	case instants:
		r = big.NewRat(int64(n)*86400e9, 1)
	case times, durations:
		r = big.NewRat(int64(n+1)%86400*1e9, 1)
	default:
		if r = big.NewRat(int64(n), 1); scaleOf(t) > 0 && n%3 == 2 {
			r = big.NewRat(int64(n), 10)
		}
	}
	if !fits(r, t) {
		return new(big.Rat)
	}
	return r
}

func (g *generator) edge(t arrow.DataType) value {
	switch classOf(t) {
	case floats:
		return pick(g.Rand, math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0x1p-24)
	case texts:
		if t.ID() != arrow.FIXED_SIZE_BINARY {
			return pick(g.Rand, "\x00", "1\x00", "1234567", "12345678", "1234567\x00", "123456712345671234567", "1234567123456712345678", "\U0010ffff")
		}
	case exacts, durations, instants:
		if t.ID() == arrow.DATE64 {
			break
		}
		lo, hi := storedLimits(t)
		if v := new(big.Int).Add(power(2, pick(g.Rand, 31, 32, 53, 63, 64)), big.NewInt(int64(g.IntN(3)-1))); v.Cmp(hi) < 0 && g.oneIn(2) {
			return fromStored(v, t)
		}
		return fromStored(pick(g.Rand, lo, hi, new(big.Int).Rsh(lo, uint(g.IntN(20))), new(big.Int).Rsh(hi, uint(g.IntN(20)))), t)
	}
	return nth(t, g.IntN(1000), "")
}
