package parquetfile_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/kernels"
	"github.com/volley-arrow/volley/scan"
)

var (
	integerEncodings = []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.DeltaBinaryPacked, parquet.Encodings.ByteStreamSplit}
	floatEncodings   = []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.ByteStreamSplit}
	textEncodings    = []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.DeltaLengthByteArray, parquet.Encodings.DeltaByteArray}
	onlyPlain        = []parquet.Encoding{parquet.Encodings.Plain}

	codecs = []compress.Compression{
		compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Zstd, compress.Codecs.Gzip, compress.Codecs.Lz4Raw, compress.Codecs.Brotli,
	}
	number = arrow.PrimitiveTypes
)

func optional(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

var columnTypes = []struct {
	arrow.DataType
	encodings []parquet.Encoding
}{
	{tt.Bool, []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.RLE}},
	{number.Int8, integerEncodings}, {number.Int16, integerEncodings}, {number.Int32, integerEncodings}, {number.Int64, integerEncodings},
	{number.Uint8, integerEncodings}, {number.Uint16, integerEncodings}, {number.Uint32, integerEncodings}, {number.Uint64, integerEncodings},
	{number.Float32, floatEncodings}, {number.Float64, floatEncodings}, {arrow.FixedWidthTypes.Float16, floatEncodings},
	{number.Date32, integerEncodings}, {&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "Europe/Oslo"}, integerEncodings},
	{tt.String, textEncodings}, {arrow.BinaryTypes.LargeString, textEncodings}, {arrow.BinaryTypes.Binary, textEncodings},
	{&arrow.FixedSizeBinaryType{ByteWidth: 5}, floatEncodings},
	{tt.Decimal(7, 2), floatEncodings}, {tt.Decimal(18, 3), floatEncodings}, {tt.Decimal(38, 10), floatEncodings},
	{&arrow.Decimal256Type{Precision: 60, Scale: 5}, onlyPlain},
	{arrow.ListOf(tt.Int32), onlyPlain}, {arrow.ListOf(arrow.ListOfNonNullable(tt.String)), onlyPlain},
	{arrow.MapOf(tt.String, arrow.ListOf(tt.Bool)), onlyPlain},
	{arrow.StructOf(arrow.Field{Name: "a", Type: tt.Int64}, optional("b", arrow.StructOf(optional("c", tt.Decimal(30, 1))))), onlyPlain},
	{arrow.ListOf(arrow.StructOf(optional("a", tt.Float64), optional("b", arrow.ListOf(tt.Int16)))), onlyPlain},
}

// values makes up a column: its numbers come in runs, from a range, and perhaps rising.
type values struct {
	*rand.Rand
	nulls, repeats float64
	bits, step     int
	last, base     int64
	null           bool
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (v *values) append(b array.Builder, nullable bool) {
	if v.base += int64(v.step); v.Float64() >= v.repeats {
		v.last, v.null = v.base+int64(v.Uint64())>>(64-v.bits), v.Float64() < v.nulls
	}
	if nullable && v.null {
		b.AppendNull()
		return
	}
	switch n := v.last; b := b.(type) {
	case *array.BooleanBuilder:
		b.Append(n&1 == 0)
	case *array.Float16Builder:
		b.Append(float16.New(float32(n % 1000)))
	case *array.Float32Builder:
		b.Append(float32(n) / 4)
	case *array.Float64Builder:
		b.Append(pick(v.Rand, append(slices.Repeat([]float64{float64(n) / 8}, 200), math.NaN(), math.Inf(-1))...))
	case *array.Decimal128Builder:
		precision := b.Type().(arrow.DecimalType).GetPrecision()
		b.Append(decimal128.FromI64(n % int64(math.Pow10(min(int(precision), 18)))).IncreaseScaleBy(max(precision-30, 0)))
	case *array.Decimal256Builder:
		b.Append(decimal256.FromI64(n).IncreaseScaleBy(35))
	case interface{ Append(string) }:
		b.Append(strings.Repeat("é"+fmt.Sprint(n), int(n&3)))
	case *array.BinaryBuilder:
		b.Append(fmt.Append(nil, "\xff", n))
	case *array.FixedSizeBinaryBuilder:
		b.Append([]byte{byte(n >> 8), byte(n), 0, 1, byte(n >> 16)})
	case *array.StructBuilder:
		b.Append(true)
		for i, field := range b.Type().(*arrow.StructType).Fields() {
			v.append(b.FieldBuilder(i), field.Nullable)
		}
	case *array.MapBuilder:
		b.Append(true)
		for range v.IntN(3) {
			v.append(b.KeyBuilder(), false)
			v.append(b.ItemBuilder(), true)
		}
	case *array.ListBuilder:
		b.Append(true)
		for range pick(v.Rand, 0, 1, 1, 2, 3, 9) {
			v.append(b.ValueBuilder(), b.Type().(*arrow.ListType).ElemField().Nullable)
		}
	case *array.Date32Builder:
		b.Append(arrow.Date32(n % 100_000))
	case *array.TimestampBuilder:
		b.Append(arrow.Timestamp(n))
	default:
		unused := 64 - b.Type().(arrow.FixedWidthDataType).BitWidth()
		digits := fmt.Sprint(n << unused >> unused)
		if arrow.IsUnsignedInteger(b.Type().ID()) {
			digits = fmt.Sprint(uint64(n) << unused >> unused)
		}
		must(0, b.AppendValueFromString(digits))
	}
}

// generate returns random columns, and a file of them in a random layout.
func generate(t testing.TB, seed, columns, rows int, overrides ...parquet.WriterProperty) (arrow.RecordBatch, []byte) {
	random := rand.New(rand.NewPCG(uint64(seed), 7))
	properties := []parquet.WriterProperty{
		parquet.WithCompression(codecs[seed%len(codecs)]), parquet.WithDataPageVersion(pick(random, parquet.DataPageV1, parquet.DataPageV2)),
		parquet.WithBatchSize(pick[int64](random, 7, 50, 1000)), parquet.WithDataPageSize(pick[int64](random, 200, 2000, 1<<20)),
		parquet.WithMaxRowGroupLength(int64(1 + rows/pick(random, 1, 1, 2, 5))), parquet.WithDictionaryPageSizeLimit(pick[int64](random, 300, 1<<20)),
		parquet.WithPageIndexEnabled(random.IntN(2) == 0), parquet.WithBloomFilterEnabled(random.IntN(2) == 0), parquet.WithMaxBloomFilterBytes(1024),
		parquet.WithStoreDecimalAsInteger(random.IntN(2) == 0), parquet.WithCompressionLevel(1),
	}
	var fields []arrow.Field
	var arrays []arrow.Array
	for i := range columns {
		typ, name := columnTypes[(seed*columns+i)%len(columnTypes)], fmt.Sprint("c", i)
		field, b := arrow.Field{Name: name, Type: typ.DataType, Nullable: random.IntN(4) > 0}, array.NewBuilder(memory.DefaultAllocator, typ.DataType)
		v := values{Rand: random, nulls: pick(random, 0, 0.02, 0.3, 0.3, 0.99), repeats: pick(random, 0, 0, 0.8, 0.99), bits: pick(random, 1, 3, 9, 30, 64), step: pick(random, 0, 0, 1)}
		for range rows {
			v.append(b, field.Nullable)
		}
		fields, arrays = append(fields, field), append(arrays, b.NewArray())
		properties = append(properties, parquet.WithDictionaryFor(name, random.IntN(2) == 0), parquet.WithEncodingFor(name, pick(random, typ.encodings...)))
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), arrays, int64(rows))
	return record, write(t, record, append(properties, overrides...)...)
}

var seedCount = flag.Int("seeds", 60, "how many files to generate")

func seeds() int {
	if testing.Short() {
		return 18
	}
	return *seedCount
}

func TestGeneratedFiles(t *testing.T) {
	defer kernels.Use(kernels.Current())
	for seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(uint64(seed), 8))
			kernels.Use(pick(random, kernels.Supported()...))
			record, data := generate(t, seed, 5, pick(random, 1, 70, 1000, 3000))
			source := open(t, data)
			for i, field := range source.Info().Schema.Fields() {
				if written := record.Schema().Field(i); !batch.SameType(field.Type, written.Type) || field.Nullable != written.Nullable {
					t.Errorf("%v was written as %v", field, written)
				}
			}
			got, _ := run(t, volley.From(source), volley.BatchRows(pick(random, 0, 3, 64)))
			sameRows(t, "the whole file", got, lines(record))
			compareFilters(t, random, volley.From(source), []arrow.RecordBatch{record}, 6)

			deleted, share := roaring64.BitmapOf(1<<40), pick(random, 0, 0.1, 0.9)
			for row := range int(record.NumRows()) {
				if random.Float64() < share {
					deleted.AddRange(uint64(row), uint64(row+pick(random, 1, 1, 1, 1, 1, 1, 1, 1, 200)))
				}
			}
			loadAtRandom(t, random, must(tryOpen(t.Context(), data)).Source(deleted), record, deleted)
		})
	}
}

// loadAtRandom reads a source as the contract allows: any columns, any rows in any order, again and again.
func loadAtRandom(t *testing.T, random *rand.Rand, source scan.Source, record arrow.RecordBatch, deleted *roaring64.Bitmap) {
	var live []int
	for row := range int(record.NumRows()) {
		if deleted == nil || !deleted.ContainsInt(row) {
			live = append(live, row)
		}
	}
	if rows := source.Info().Rows; rows != int64(len(live)) {
		t.Fatalf("the source claims %d rows, and has %d", rows, len(live))
	}
	budget, columns := batch.NewBudget(nil, 1<<30), random.Perm(int(record.NumCols()))
	request := scan.Request{Columns: columns, SplitRows: pick(random, 5, 40, 4000), Direction: pick(random, scan.Forward, scan.Reverse), Arena: batch.NewArena(budget, "test")}
	splits := must(source.Open(t.Context(), request))
	cursor := must(splits.NewCursor(nil))
	for batchRows := pick(random, 17, 300, 2048); must(cursor.Claim(t.Context())); {
		for n := must(cursor.Next(batchRows)); n > 0; n = must(cursor.Next(batchRows)) {
			window, rest := live[:n], live[n:]
			if request.Direction == scan.Reverse {
				window, rest = live[len(live)-n:], live[:len(live)-n]
			}
			live = rest
			loaded, picked, sels := batch.NewVectors(nil, 6), make([]int, 6), make([]batch.Selection, 6)
			for i, v := range loaded {
				picked[i], sels[i] = random.IntN(len(columns)), randomSelection(random, n)
				must(0, cursor.Load(v, picked[i], sels[i]))
			}
			for i, v := range loaded { // each must have survived the later loads
				written := record.Column(columns[picked[i]])
				got := array.MakeFromData(must(must(batch.NewExporter(source.Info().Schema.Field(columns[picked[i]]).Type)).Export(nil, v)))
				for k := range sels[i].Count(n) {
					if row := window[sels[i].Row(k)]; got.Len() != sels[i].Count(n) || text(got, k) != text(written, row) {
						t.Fatalf("row %d of %v is %s, want %s", row, written.DataType(), text(got, k), text(written, row))
					}
				}
			}
		}
	}
	cursor.Close()
	if splits.Close(); len(live) > 0 || budget.Used() > 0 {
		t.Errorf("%d rows were not read, and %d bytes not freed", len(live), budget.Used())
	}
}

func randomSelection(random *rand.Rand, n int) batch.Selection {
	rows := make([]int32, pick(random, 1, 1+n/50, 1+n/2, 2*n))
	for i := range rows {
		rows[i] = random.Int32N(int32(n))
	}
	switch random.IntN(4) {
	case 0:
		return batch.Selection{}
	case 1:
		slices.Sort(rows)
	case 2:
		mask := make(kernels.Mask, kernels.MaskWords(n))
		for _, row := range rows {
			mask.Set(int(row))
		}
		return batch.Selection{Rows: kernels.Select(make([]int32, n), mask, n), Mask: mask}
	}
	return batch.Selection{Rows: rows}
}
