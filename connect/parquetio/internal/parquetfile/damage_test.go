package parquetfile_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/klauspost/compress/zstd"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/batch"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// read returns the error of opening a file, or of reading up to some thousand rows with and without filters.
// It must be of a kind that bad input may cause, and the rows must be valid Arrow.
func read(t testing.TB, data []byte) (err error) {
	defer func() {
		kinds := []error{nil, batch.ErrCorrupt, errors.ErrUnsupported, batch.ErrMemoryLimit, batch.ErrOverflow}
		if !slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }) {
			t.Fatal(err)
		}
	}()
	f, err := tryOpen(t.Context(), data)
	if err != nil || f.Source(nil).Info().Schema.NumFields() == 0 {
		return err
	}
	engine, whole := volley.New(volley.Config{Workers: 1, MemoryLimit: 64 << 20}), volley.From(f.Source(nil))
	plans := []volley.Plan{whole.Limit(5000)}
	if info := f.Source(nil).Info(); info.Rows < 5000 {
		first := col(info.Schema.Field(0).Name)
		plans = append(plans, whole.Filter(first.IsNull().Not()), whole.Filter(first.Eq(1)), whole.Filter(first.Eq("é1")))
	}
	for i, p := range plans {
		for record, failure := range engine.Run(t.Context(), p) {
			switch {
			case failure == nil:
				for _, column := range record.Columns() {
					must(0, array.Validate(column))
				}
			case i == 0 || !errors.Is(failure, batch.ErrInvalidPlan):
				return failure
			}
		}
	}
	return nil
}

func changed(file *crafted, change func(footer fields)) []byte {
	change(file.footer)
	return file.bytes()
}

func TestBadFilesAreRefusedCheaply(t *testing.T) {
	const huge = 1<<31 - 1
	record := tt.Batch(tt.JSON("v", tt.Int64, "1, 2, 3"))
	good, key := write(t, record, pageIndex), strings.Repeat("k", 16)
	one := func(pages ...[]byte) *crafted { return craft(int32Type, required, 1, 1, pages...) }
	many := func(physical, repetition int, pages ...[]byte) []byte {
		return craft(physical, repetition, 1<<26, 1<<26, pages...).bytes()
	}
	seven := dataPage(1, plainEncoding, int32s(7))
	compressed := func(codec int, body []byte) []byte {
		return changed(one(dataPage(1, plainEncoding, string(body), func(h fields) { h[2] = huge })), func(f fields) { f.chunk(0, 0).at(3)[4] = codec })
	}
	indexed := func(which int16, change func(index fields)) []byte {
		file := takeApart(good)
		file.changeIndex(file.footer.chunk(0, 0), which, change)
		return file.bytes()
	}
	deepSchema := append(slices.Repeat(list{fields{3: required, 4: "g", 5: 1}}, 10_000), fields{1: int32Type, 3: required, 4: "v"})

	for i, c := range []struct {
		cause string
		data  []byte
	}{
		{"it has only 0 bytes", nil},
		{`not a Parquet file: it starts with "id,n"`, []byte("id,name\n1,one\n")},
		{"looks like Arrow IPC", []byte("ARROW1\x00\x00 and so on")},
		{"cut short, or still being written", good[:len(good)-1]},
		{"encrypted", write(t, record, parquet.WithEncryptionProperties(parquet.NewFileEncryptionProperties(key)))},
		{"encrypted", write(t, record, parquet.WithEncryptionProperties(parquet.NewFileEncryptionProperties(key, parquet.WithPlaintextFooter())))},
		{"the footer claims 2147483647 bytes", []byte("PAR1....\xff\xff\xff\x7fPAR1")},
		{"the footer: it is cut short", withFooter([]byte("PAR1"), []byte("\x29\xfc\xff\xff\xff\xff\x07"))},
		{"nests more than 32 levels", withFooter([]byte("PAR1"), bytes.Repeat([]byte{0x19}, 1<<20))},
		{"nests more than 60 levels", changed(one(seven), func(f fields) { f[2] = deepSchema })},
		{"the schema ends inside a group", changed(one(seven), func(f fields) { f.at(2, 0)[5] = huge })},
		{"in another file", changed(one(seven), func(f fields) { f.chunk(0, 0)[1] = "elsewhere" })},
		{"outside the file", changed(one(seven), func(f fields) { f.chunk(0, 0).at(3)[7] = int64(1) << 62 })},
		{"codec LZO", changed(one(seven), func(f fields) { f.chunk(0, 0).at(3)[4] = 3 })},
		{"values in 33 bytes", craft(int32Type, required, 1<<60, 1<<60, make([]byte, 33)).bytes()},
		{"ends with row 2 of a row group that has 1", one(dataPage(2, plainEncoding, int32s(7, 8))).bytes()},
		{"the page at byte", craft(int32Type, required, 2, 2, seven).bytes()},
		{"are not in the file", one(dataPage(1, plainEncoding, "", func(h fields) { h[3] = 1 << 30 })).bytes()},
		{"does not match its checksum", one(dataPage(1, plainEncoding, int32s(7), func(h fields) { h[4] = int32(crc32.ChecksumIEEE([]byte(int32s(8)))) })).bytes()},
		{"does not match its checksum", one(dataPage(1, plainEncoding, int32s(7), func(h fields) { h[4] = 0 })).bytes()},
		{"the encoding", one(dataPage(1, 77, int32s(7))).bytes()},
		{"compressed with SNAPPY", compressed(1, binary.AppendUvarint(nil, huge))},
		{"compressed with GZIP", compressed(2, []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\xff\x03\x00\x00\x00\x00\x00\x00\x00\x00\x00"))},
		{"compressed with ZSTD", compressed(6, must(zstd.NewWriter(nil)).EncodeAll([]byte("four"), nil))},
		{"compressed with LZ4_RAW", compressed(7, []byte("\x40four"))},
		{"too short for its 67108864 values", many(int32Type, required, dataPage(1<<26, plainEncoding, int32s(7)))},
		{"too short for its 67108864 values", many(byteArrayType, required, dataPage(1<<26, plainEncoding, int32s(0)))},
		{"runs end after 1 of 67108864", many(int32Type, optionalField, dataPage(1<<26, plainEncoding, levels("1")))},
		{"deltas are cut short", many(int32Type, required, dataPage(1<<26, deltas, "\x80\x01\x04\x80\x80\x80\x20\x00"))},
		{"too short for its 100000000 values", one(dictionaryPage(1e8, int32s(7)), dataPage(1, rleAndCodes, "\x01\x02\x00")).bytes()},
		{"and the limit is", one(dictionaryPage(huge, int32s(7)), dataPage(1, rleAndCodes, "\x01\x02\x00")).bytes()},
		{"outside its dictionary of 1 entries", one(dictionaryPage(1, int32s(7)), dataPage(1, rleAndCodes, "\x01\x02\x01")).bytes()},
		{"outside its dictionary of 1 entries", one(dictionaryPage(1, int32s(7)), dataPage(1, rleAndCodes, "\x20\x03\xff\xff\xff\xff")).bytes()},
		{"has no dictionary", one(dataPage(1, rleAndCodes, "\x01\x02\x00")).bytes()},
		{"ends with row 0", craft(int32Type, repeated, 1, 1, dataPage(1, plainEncoding, levels("1")+levels("1")+int32s(7))).bytes()},
		{"the offset index starts with row 1", indexed(offsetIndex, func(index fields) { index.at(1, 0)[3] = int64(1) })},
		{"page 0 out of order", indexed(offsetIndex, func(index fields) { index.at(1, 0)[1] = int64(1) << 40 })},
	} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := read(t, c.data)
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; !strings.Contains(fmt.Sprint(err), c.cause) || allocated > 24<<20 {
			t.Errorf("case %d allocates %d bytes and gives %v, want %q", i, allocated, err, c.cause)
		}
	}
}

func TestRandomDamage(t *testing.T) {
	refused := 0
	for seed := range seeds() {
		_, file := generate(t, seed, 2, 70)
		random := seeded(uint64(seed))
		for range 40 {
			data := slices.Clone(file)
			for range 1 + random.IntN(3) {
				data[random.IntN(len(data))] ^= pick(random, 1, 2, 0x80, byte(random.Uint32()))
			}
			if read(t, data) != nil {
				refused++
			}
		}
		if read(t, file[:random.IntN(len(file))]) == nil {
			t.Error("a cut file is read")
		}
	}
	if refused < 10*seeds() {
		t.Errorf("only %d damaged files were refused", refused)
	}
}

// eachSeedFile gives a small file for each type, mostly without compression, which hides the decoders from a fuzzer.
func eachSeedFile(f *testing.F, add func(body, footer []byte)) {
	for seed := range 3 * len(columnTypes) {
		properties := []parquet.WriterProperty{parquet.WithCompression(codecs[0]), parquet.WithMaxBloomFilterBytes(32)}
		if seed%8 == 0 {
			properties[0] = parquet.WithCompression(codecs[seed/8%len(codecs)])
		}
		_, data := generate(f, seed, 1, 40, properties...)
		file := takeApart(data)
		add(file.body, data[len(file.body):len(data)-8])
	}
}

// FuzzFooter changes the metadata of sound pages.
func FuzzFooter(f *testing.F) {
	var bodies [][]byte
	eachSeedFile(f, func(body, footer []byte) {
		f.Add(uint8(len(bodies)), footer)
		bodies = append(bodies, body)
	})
	f.Fuzz(func(t *testing.T, file uint8, footer []byte) {
		_ = read(t, withFooter(bodies[int(file)%len(bodies)], footer))
	})
}

// FuzzPages changes the headers, pages, indexes and Bloom filters under a sound footer.
func FuzzPages(f *testing.F) {
	var footers [][]byte
	eachSeedFile(f, func(body, footer []byte) {
		f.Add(uint8(len(footers)), body)
		footers = append(footers, footer)
	})
	f.Fuzz(func(t *testing.T, file uint8, body []byte) {
		_ = read(t, withFooter(body, footers[int(file)%len(footers)]))
	})
}

// FuzzDecoders gives any bytes to each encoding of each type, under a sound header.
func FuzzDecoders(f *testing.F) {
	eachSeedFile(f, func(body, footer []byte) {
		file, _ := decodeThrift(footer)
		chunk := file.chunk(0, 0).at(3)
		page := body[chunk[9].(int64):]
		if header, size := decodeThrift(page); header[5] != nil && chunk[4] == int32(0) && len(file[2].(list)) == 2 {
			f.Add(uint8(chunk[1].(int32)), uint8(file.at(2, 1)[3].(int32)), uint8(header.at(5)[2].(int32)), uint16(header.at(5)[1].(int32)), page[size:][:header[3].(int32)])
		}
	})
	f.Add(uint8(int32Type), uint8(repeated), uint8(plainEncoding), uint16(1), []byte(levels("0")+levels("1")+int32s(7)))
	f.Fuzz(func(t *testing.T, physical, repetition, encoding uint8, entries uint16, body []byte) {
		file := craft(int(physical%8), int(repetition%3), int64(entries), int64(entries),
			dictionaryPage(8, string(make([]byte, 96))), dataPage(int(entries), int(encoding%11), string(body)))
		file.footer.at(2, 1)[2] = 5 // if the length is fixed
		_ = read(t, file.bytes())
	})
}
