package parquetfile_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	"github.com/volley-arrow/volley/internal/scanner"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func fileOf(t *testing.T, c tt.Column, properties ...parquet.WriterProperty) volley.Plan {
	return volley.From(open(t, write(t, tt.Batch(c), properties...)))
}

func wantPruned(t *testing.T, profile volley.Profile, groups, pages int64) {
	t.Helper()
	if gotGroups, gotPages := pruned(profile.Root); gotGroups != groups || gotPages != pages {
		t.Errorf("%d row groups and %d pages were pruned, want %d and %d", gotGroups, gotPages, groups, pages)
	}
}

func TestBoundsSayNothingOfNaN(t *testing.T) {
	data := write(t, tt.Batch(tt.JSON("v", tt.Float64, "8.5, 'NaN', 8.5")), plain, pageIndex)
	if s := takeApart(data).footer.statistics(0, 0); s[5] != s[6] || s[5] != string(binary.LittleEndian.AppendUint64(nil, math.Float64bits(8.5))) {
		t.Fatalf("the bounds are %v", s)
	}
	file := volley.From(open(t, data))
	want(t, file.Filter(col("v").Ne(8.5)), "NaN")
	want(t, file.Filter(col("v").Gt(20)), "NaN")
	want(t, file.Filter(col("v").Eq(8.5)), "8.5; 8.5")
	wantPruned(t, want(t, file.Filter(col("v").Lt(8)), ""), 1, 0)

	counted := takeApart(write(t, tt.Batch(tt.JSON("v", tt.Float64, "8.5")), plain))
	counted.footer.statistics(0, 0)[9] = int64(0)
	wantPruned(t, want(t, volley.From(open(t, counted.bytes())).Filter(col("v").Gt(20)), ""), 1, 0)
}

func TestBloomFilters(t *testing.T) {
	for _, c := range []struct {
		column          tt.Column
		present, absent any
		found           string
	}{
		{tt.JSON("v", tt.Float64, "-1, -0.0, 1"), 0, 0.5, "-0"},
		{tt.JSON("v", number.Float32, "-1, 0.25, 1"), 0.25, 0.5, "0.25"},
		{tt.JSON("v", tt.Decimal(20, 3), "'-9.000', '-7.250', '1.000'"), expr.Decimal("-7.250"), expr.Decimal("-7.251"), "-7.25"},
		{tt.JSON("v", number.Int8, "-9, -3, 9"), -3, -4, "-3"},
		{tt.JSON("v", number.Uint32, "1, 3900000000, 4000000000"), 3900000000, 5, "3900000000"},
		{tt.JSON("v", tt.String, "'a', 'm', 'z'"), "m", "n", "m"},
	} {
		file := fileOf(t, c.column, plain, withBloom)
		want(t, file.Filter(col("v").Eq(c.present)), c.found)
		wantPruned(t, want(t, file.Filter(col("v").Eq(c.absent)), ""), 1, 0)
	}
}

// deprecateBounds gives the first column only the deprecated bounds.
func deprecateBounds(data []byte, least, greatest string) []byte {
	file := takeApart(data)
	delete(file.footer, 7)
	file.footer.chunk(0, 0).at(3)[12] = fields{1: greatest, 2: least}
	return file.bytes()
}

func TestUnsignedAndDeprecatedBounds(t *testing.T) {
	unsigned := write(t, tt.Batch(tt.JSON("n", number.Uint32, "12, 3900000000")), plain)
	for _, data := range [][]byte{unsigned, deprecateBounds(unsigned, int32s(3900000000-1<<32), int32s(12))} {
		want(t, volley.From(open(t, data)).Filter(col("n").Gt(3000000000)), "3900000000")
	}
	cities := deprecateBounds(write(t, tt.Batch(tt.JSON("s", tt.String, "'köln', 'kyiv', 'lund'")), plain, otherWriter), "köln", "lund")
	want(t, volley.From(open(t, cities)).Filter(col("s").Eq("kyiv")), "kyiv")

	signed := deprecateBounds(write(t, tt.Batch(tt.JSON("n", tt.Int32, "-4, 12")), plain), int32s(-4), int32s(12))
	wantPruned(t, want(t, volley.From(open(t, signed)).Filter(col("n").Gt(12)), ""), 1, 0)
}

func TestBoundsInAnUnknownOrderAreIgnored(t *testing.T) {
	file := takeApart(write(t, tt.Batch(tt.JSON("s", tt.String, "'b', 'c'")), plain, otherWriter))
	wantPruned(t, want(t, volley.From(open(t, file.bytes())).Filter(col("s").Eq("a")), ""), 1, 0)
	file.footer[7] = list{fields{9: fields{}}}
	wantPruned(t, want(t, volley.From(open(t, file.bytes())).Filter(col("s").Eq("a")), ""), 0, 0)
}

func TestTextBoundsOfArrowGoAreNotBelieved(t *testing.T) {
	file := takeApart(write(t, tt.Batch(tt.JSON("s", tt.String, "'z', '', 'b'")), plain))
	file.footer.chunk(0, 0).at(3)[12] = fields{5: "b", 6: "b"}
	want(t, volley.From(open(t, file.bytes())).Filter(col("s").In("z", "")), "z; ")
}

func TestAbsentNullCountIsNotZero(t *testing.T) {
	file := takeApart(write(t, tt.Batch(tt.JSON("v", tt.Int64, "14, 15, 60, null")), parquet.WithMaxRowGroupLength(2)))
	delete(file.footer.statistics(0, 0), 3)
	delete(file.footer.statistics(1, 0), 3)
	for rows := range 3 {
		want(t, volley.From(open(t, file.bytes())).Sort(expr.Asc("v").NullsFirst()).Limit(2), "NULL; 14", volley.BatchRows(rows), volley.Workers(1))
	}
}

func TestPageIndexWithoutNullCounts(t *testing.T) {
	pages := [][]byte{dataPage(2, plainEncoding, levels("11")+int32s(1, 2)), dataPage(2, plainEncoding, levels("00")), dataPage(2, plainEncoding, levels("10")+int32s(5))}
	file, locations, at := craft(int32Type, optionalField, 6, 6, pages...), list{}, int64(4)
	for i, page := range pages {
		locations, at = append(locations, fields{1: at, 2: len(page), 3: int64(2 * i)}), at+int64(len(page))
	}
	file.setIndex(file.footer.chunk(0, 0), offsetIndex, fields{1: locations})
	file.setIndex(file.footer.chunk(0, 0), columnIndex, fields{1: list{false, true, false}, 2: list{int32s(1), "", int32s(5)}, 3: list{int32s(2), "", int32s(5)}, 4: 0})
	p := volley.From(open(t, file.bytes()))
	want(t, p.Filter(col("v").IsNull()), "NULL; NULL; NULL")
	wantPruned(t, want(t, p.Filter(col("v").Gt(2)), "5"), 0, 2)
}

func TestBoundBetweenTwoMilliseconds(t *testing.T) {
	file := fileOf(t, tt.JSON("ts", &arrow.TimestampType{Unit: arrow.Millisecond}, "1, 2"), pageIndex, withBloom, parquet.WithMaxRowGroupLength(1))
	between := volley.From(open(t, write(t, tt.Batch(tt.JSON("at", &arrow.TimestampType{Unit: arrow.Microsecond}, "1500")))))
	want(t, file.Filter(col("ts").Gt(expr.Lit("1970-01-01 00:00:00.0015").Cast(&arrow.TimestampType{Unit: arrow.Microsecond}))), "1970-01-01T00:00:00.002")
	want(t, file.Join(between, volley.Inner, volley.On("ts", "at")), "")
}

func TestNullableDeltasInSmallPages(t *testing.T) {
	values := make([]string, 600)
	for row := range values {
		if values[row] = fmt.Sprint(row * row); row%10 == 0 && row != 590 {
			values[row] = "null"
		}
	}
	record := tt.Batch(tt.Ints("row", 600, func(row int) int { return row }), tt.JSON("v", tt.Int64, strings.Join(values, ",")))
	for _, indexed := range []bool{false, true} {
		data := write(t, record, append(pagesOf(50), plain, parquet.WithEncoding(parquet.Encodings.DeltaBinaryPacked), parquet.WithPageIndexEnabled(indexed))...)
		want(t, volley.From(open(t, data)).Filter(col("row").In(5, 130, 590)).Select("v"), "25; NULL; 348100")
	}
}

func TestDictionaryPrunesUnlessItWasAbandoned(t *testing.T) {
	names := tt.Strings("s", 1000, func(row int) string { return fmt.Sprint("name-", row/10*2) })
	wantPruned(t, want(t, fileOf(t, names).Filter(col("s").Like("%7")), ""), 1, 0)
	abandoned := fileOf(t, names, parquet.WithDictionaryPageSizeLimit(200), parquet.WithBatchSize(10))
	wantPruned(t, want(t, abandoned.Filter(col("s").Eq("name-196")).Agg(expr.CountAll()), "10"), 0, 0)
}

// serial has 20 row groups of 10 pages, in the order of id.
func serial(t *testing.T, properties ...parquet.WriterProperty) []byte {
	record := tt.Batch(tt.Ints("id", 20_000, func(row int) int { return row }), tt.Strings("note", 20_000, func(row int) string { return fmt.Sprintf("%060d", row) }))
	return write(t, record, append(append(pagesOf(100), plain, parquet.WithMaxRowGroupLength(1000)), properties...)...)
}

func TestJoinKeysPrunePages(t *testing.T) {
	keys := inMemory(tt.Batch(tt.JSON("id", tt.Int64, "150, 19950")))
	p := volley.From(open(t, serial(t, pageIndex))).Join(keys, volley.Inner, volley.Using("id")).Agg(expr.CountAll(), expr.Max("note"))
	answer := fmt.Sprintf("2 %060d", 19950)
	with, without := want(t, p, answer), want(t, p, answer, volley.Without(volley.AllShortcuts))
	if wantPruned(t, with, 18, 18); with.RowsScanned != 202 || 8*with.BytesRead > without.BytesRead {
		t.Errorf("%d rows and %d bytes were read, and %d bytes without filters", with.RowsScanned, with.BytesRead, without.BytesRead)
	}
}

func TestDamagedColumnIndexIsLeftAside(t *testing.T) {
	file := takeApart(serial(t, pageIndex))
	file.changeIndex(file.footer.chunk(0, 0), columnIndex, func(index fields) { index[3] = index[3].(list)[1:] })
	wantPruned(t, want(t, volley.From(open(t, file.bytes())).Filter(col("id").Eq(150)).Select("id"), "150"), 19, 0)
}

// With small batches, a row group is several splits, which each ask about their own pages.
func TestPagesArePrunedForEachSplit(t *testing.T) {
	p := volley.From(open(t, serial(t, pageIndex))).Filter(col("id").In(5, 650, 999)).Select("id")
	if profile := want(t, p, "5; 650; 999", volley.BatchRows(1)); profile.RowsScanned != 300 {
		t.Errorf("%d rows were read", profile.RowsScanned)
	}
}

func TestCutOffPrunesWhatIsLeft(t *testing.T) {
	p := volley.From(open(t, serial(t, pageIndex))).Sort(expr.Asc("id")).Limit(2).Select("id")
	if groups, _ := pruned(want(t, p, "0; 1", volley.Workers(1), volley.BatchRows(50)).Root); groups < 15 {
		t.Errorf("only %d row groups were pruned", groups)
	}
}

// Each page of note but one is damaged, and so must not be decoded. With an index, not even its header may be read.
func TestPagesWithoutSurvivorsAreNotTouched(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		file := takeApart(serial(t, parquet.WithPageIndexEnabled(indexed), parquet.WithStats(false), parquet.WithCompression(codecs[1])))
		at := file.footer.chunk(0, 1).at(3)[9].(int64)
		for page := range 10 {
			header, size := decodeThrift(file.body[at:])
			damaged := file.body[at:][:size+int(header[3].(int32))]
			if at += int64(len(damaged)); !indexed {
				damaged = damaged[size:]
			}
			if page != 7 {
				clear(damaged)
			}
		}
		p := volley.From(open(t, file.bytes()))
		want(t, p.Filter(col("id").Eq(750)).Select("note"), fmt.Sprintf("%060d", 750))
		if _, _, err := tryRun(t, p); err == nil {
			t.Error("the damage goes unnoticed")
		}
	}
}

type sorted struct{ scan.Source }

func (s sorted) Info() scan.Info { return s.Source.Info().With(scan.SortedBy(expr.Asc("id"))) }

func TestSortedFileIsReadFromItsEnd(t *testing.T) {
	deleted := roaring64.New()
	deleted.AddRange(17_500, 20_000)
	deleted.Add(17_498)
	source := sorted{must(tryOpen(t.Context(), serial(t))).Source(deleted)}
	profile := want(t, volley.From(source).Sort(expr.Desc("id")).Limit(3).Select("id"), "17499; 17497; 17496", volley.Workers(1))
	if profile.RowsScanned > 5000 {
		t.Errorf("%d rows were read", profile.RowsScanned)
	}
	want(t, volley.From(source).Agg(expr.CountAll()), "17499")
	if last := must(scanner.Edge(t.Context(), source, []int{0}, true)); last[0].Word(0)[0] != 17_499 {
		t.Errorf("the last row is %d", last[0].Word(0)[0])
	}
}
