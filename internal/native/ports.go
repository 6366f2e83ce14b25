package native

import (
	"fmt"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
	"github.com/volley-arrow/volley/kernels"
)

// A piece has at most so many rows, and about so much text, which bounds what ports hold outside the budget.
const pieceRows, pieceBytes = 512, 256 << 10

// inPieces visits the n rows of some flat vectors, no more than most at a time.
func inPieces(vectors []*batch.Vector, n, most int, visit func(from, n int) error) error {
	for from := 0; from < n; {
		rows := batch.Fit(vectors, from, min(n-from, most), pieceBytes)
		if err := visit(from, rows); err != nil {
			return err
		}
		from += rows
	}
	return nil
}

// numbers are the same in Go as in a vector.
type numbers[T any] struct{ kind batch.Kind }

func (numbers[T]) read(v *batch.Vector, from, n int) []T {
	return batch.View[T](v.Data)[from : from+n : from+n]
}

func (p numbers[T]) start(out *batch.Vector, n int) {
	batch.Make[uint8](out, p.kind, n*p.kind.Width())
	out.Len = n
}

func (p numbers[T]) room(out *batch.Vector, from, n int) []T { return p.read(out, from, n) }

func (numbers[T]) commit(*batch.Vector, int, []T) error { return nil }

// A buffer holds the values of a port that converts them.
type buffer[T any] struct{ values []T }

func (b *buffer[T]) room(_ *batch.Vector, _, n int) []T {
	b.values = slices.Grow(b.values[:0], n)
	return b.values[:n:n]
}

type bools struct {
	buffer[bool]
	mask [pieceRows / 64]uint64
}

func newBools(arrow.DataType) port[bool] { return &bools{} }

func (p *bools) read(v *batch.Vector, from, n int) []bool {
	values, bits := p.room(v, from, n), v.Bits()
	for i := range values {
		values[i] = bits.Has(from + i)
	}
	return values
}

func (*bools) start(out *batch.Vector, n int) { out.MakeBits(n) }

func (p *bools) commit(out *batch.Vector, from int, values []bool) error {
	mask := p.mask[:kernels.MaskWords(len(values))]
	kernels.InRange(mask, batch.View[uint8](values), 1, 1, nil)
	out.Bits().Append(from, mask, len(values))
	return nil
}

// text is a port that gives users copies, one allocation for each piece, which they may keep.
type text[T string | []byte] struct {
	buffer[T]
	piece, copied batch.Vector
}

func (p *text[T]) copy(v *batch.Vector, from, n int) *batch.Vector {
	p.piece.Slice(v, from, n)
	p.copied.Free()
	_ = p.copied.Clone(&p.piece) // the heap refuses nothing, and a piece fits a vector
	return &p.copied
}

func (*text[T]) start(out *batch.Vector, n int) { out.StartText(n) }

func (*text[T]) commit(out *batch.Vector, from int, values []T) error {
	size := 0
	for _, value := range values {
		size += len(value)
	}
	if err := out.Grow(size); err != nil {
		return err
	}
	data, starts, ends := out.Data, out.Starts[from:][:len(values)], out.Ends[from:][:len(values)]
	for i, value := range values {
		starts[i], data = uint32(len(data)), append(data, value...)
		ends[i] = uint32(len(data))
	}
	out.Data = data
	return nil
}

type binaries struct{ text[[]byte] }

func newBinaries(arrow.DataType) port[[]byte] { return &binaries{} }

func (p *binaries) read(v *batch.Vector, from, n int) [][]byte {
	values, copied := p.room(v, from, n), p.copy(v, from, n)
	for i := range values {
		values[i] = slices.Clip(copied.At(i))
	}
	return values
}

type texts struct{ text[string] }

func newStrings(arrow.DataType) port[string] { return &texts{} }

func (p *texts) read(v *batch.Vector, from, n int) []string {
	values := p.room(v, from, n)
	if v.Const {
		all := string(v.At(0))
		for i := range values {
			values[i] = all
		}
		return values
	}
	copied := p.copy(v, from, n)
	all, starts, ends := govalue.Freeze(copied.Data), copied.Starts[:len(values)], copied.Ends[:len(values)]
	for i := range values {
		values[i] = all[starts[i]:ends[i]]
	}
	return values
}

func (p *texts) commit(out *batch.Vector, from int, values []string) error {
	start := len(out.Data)
	if err := p.text.commit(out, from, values); err != nil {
		return err
	}
	together := utf8.Valid(out.Data[start:]) // then each is valid too, unless one starts within a code point
	for _, value := range values {
		if (!together || value != "" && !utf8.RuneStart(value[0])) && !utf8.ValidString(value) {
			return fmt.Errorf("%w: the result %.40q is not UTF-8; return []byte for binary values", batch.ErrInvalidCast, value)
		}
	}
	return nil
}

type times struct {
	buffer[time.Time]
	typ             arrow.DataType
	zone            *time.Location
	tick, perSecond kernels.Divisor // in nanoseconds, and in ticks
}

func newTimes(t arrow.DataType) port[time.Time] {
	timestamp := t.(*arrow.TimestampType)
	zone, _ := timestamp.GetZone() // binding has checked it
	tick := timestamp.Unit.Multiplier()
	return &times{typ: t, zone: zone, tick: kernels.NewDivisor(int64(tick)), perSecond: kernels.NewDivisor(int64(time.Second / tick))}
}

func (p *times) read(v *batch.Vector, from, n int) []time.Time {
	values := p.room(v, from, n)
	for i, ticks := range batch.Values[int64](v)[from:][:len(values)] {
		seconds, rest := p.perSecond.Floor(ticks)
		values[i] = time.Unix(seconds, rest*p.tick.By).In(p.zone)
	}
	return values
}

func (*times) start(out *batch.Vector, n int) { batch.Make[int64](out, batch.Int64, n) }

func (p *times) commit(out *batch.Vector, from int, values []time.Time) error {
	ticks := batch.Values[int64](out)[from:][:len(values)]
	for i, t := range values {
		fraction, _ := p.tick.Floor(int64(t.Nanosecond()))
		sum, _ := kernels.Product(t.Unix(), p.perSecond.By).Add(kernels.Wide(fraction))
		var fits bool
		if ticks[i], fits = sum.Int64(); !fits && !out.IsNull(from+i) {
			return fmt.Errorf("%w: the result %v does not fit %s", batch.ErrOverflow, t, p.typ)
		}
	}
	return nil
}

// decimals are the same in Go as in a vector that has all 128 bits.
type decimals struct {
	numbers[decimal128.Num]
	typ  *arrow.Decimal128Type
	wide []kernels.Int128 // of the vector that is being read
}

func newDecimals(t arrow.DataType) port[decimal128.Num] {
	return &decimals{numbers: numbers[decimal128.Num]{batch.Int128}, typ: t.(*arrow.Decimal128Type)}
}

func (p *decimals) read(v *batch.Vector, from, n int) []decimal128.Num {
	if from == 0 {
		p.wide = v.Int128s()
	}
	return batch.View[decimal128.Num](p.wide[from : from+n])
}

func (p *decimals) commit(out *batch.Vector, from int, values []decimal128.Num) error {
	for _, value := range values {
		if value.HighBits() == math.MinInt64 || !value.FitsInPrecision(p.typ.Precision) {
			return fmt.Errorf("%w: the result with the digits %s does not fit %s", batch.ErrOverflow, value.BigInt(), p.typ)
		}
	}
	if from+len(values) == out.Len {
		out.Narrow()
	}
	return nil
}
