package beamio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

func manyTypes() []tt.Column {
	words := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: tt.String}
	fields := []arrow.Field{{Name: "n", Type: tt.Int32, Nullable: true}, {Name: "s", Type: tt.String, Nullable: true}}
	return []tt.Column{
		tt.JSON("k", tt.Int64, "1, 2, 3"),
		tt.JSON("null", arrow.Null, "null, null, null"),
		tt.JSON("bool", tt.Bool, "true, null, false"),
		tt.JSON("half", arrow.FixedWidthTypes.Float16, "1.5, null, -2"),
		tt.JSON("wide", &arrow.Decimal256Type{Precision: 60, Scale: 1}, "'1.5', null, '-2.0'"),
		tt.JSON("zoned", &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}, "1, 2, null"),
		tt.JSON("view", arrow.BinaryTypes.StringView, "'longer than twelve bytes', '', null"),
		tt.JSON("coded", words, "'a', null, 'a'"),
		tt.JSON("list", arrow.LargeListOf(words), "['a', null], null, []"),
		tt.JSON("struct", arrow.StructOf(fields...), "{'n': 1, 's': 'x'}, null, {'n': null, 's': ''}"),
		tt.JSON("map", arrow.MapOf(tt.String, tt.Int16), "[{'key': 'a', 'value': 1}], [], null"),
		tt.JSON("union", arrow.DenseUnionOf(fields, []arrow.UnionTypeCode{2, 5}), "[2, 7], [5, 'x'], [2, null]"),
		tt.JSON("uuid", extensions.NewUUIDType(), "'00000000-0000-0000-0000-000000000001', null, null"),
	}
}

func TestAnyTypeTravels(t *testing.T) {
	useEngine(t, volley.Config{})
	trial := newTrial(t)
	trial.create("t", 2, manyTypes()...)
	trial.create("keys", 2, tt.JSON("k", tt.Int64, "3, 1, 2, 1, 9"))
	trial.compare("shuffled", joining("keys", "t", volley.Left, volley.Using("k")))
	trial.compare("as a side input", joining("keys", "small t", volley.Left, volley.Using("k")))
	trial.run()
}

// linesIn reads elements with Record, and those that are not compact with Arrow's own reader too.
func linesIn(t *testing.T, batches []Batch) (lines []string) {
	for _, b := range batches {
		b = must(decodeBatch(slices.Clone(encodeBatch(b))))
		if b.isCompact() {
			lines = append(lines, tt.Lines(must(b.Record()))...)
			continue
		}
		_, records := tt.ReadIPC(t, b.data[headerSize:])
		if got, want := tt.Lines(must(b.Record())), tt.Lines(records[0]); !slices.Equal(got, want) {
			t.Errorf("Record gives %q, and Arrow %q", got, want)
		}
		lines = append(lines, tt.Lines(records[0])...)
	}
	return lines
}

func TestArrowsIntegrationFilesTravel(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(os.Getenv("VOLLEY_CORPUS"), "ipc", "*", "*.stream")))
	if len(paths) == 0 {
		t.Skip("VOLLEY_CORPUS has no IPC streams")
	}
	for _, path := range paths {
		schema, records := tt.ReadIPC(t, must(os.ReadFile(path)))
		var want []string
		for record, err := range Engine().Run(t.Context(), volley.From(scan.Batches(schema, records))) {
			want = append(want, tt.Lines(must(record, err))...)
		}
		if got := linesIn(t, must(NewBatches(t.Context(), schema, records...))); !slices.Equal(got, want) {
			t.Errorf("%s comes out as %.500q", path, got)
		}
		for _, b := range must(NewBatches(t.Context(), schema, records...)) {
			if record := must(b.Record()); !slices.Equal(linesIn(t, packed(route{shards: 1}, 1<<20, record)[0]), tt.Lines(record)) {
				t.Errorf("%s is altered by being made compact", path)
			}
		}
	}
}

func packed(r route, elementBytes int, records ...arrow.RecordBatch) map[int][]Batch {
	shards := map[int][]Batch{}
	p := packer{route: r, schema: records[0].Schema(), elementBytes: elementBytes, compact: r.shards > 0, emit: func(shard int, b Batch) { shards[shard] = append(shards[shard], b) }}
	check(p.pack(func(yield func(arrow.RecordBatch, error) bool) {
		for i := 0; i < len(records) && yield(records[i], nil); i++ {
		}
	}))
	return shards
}

func TestElementsAreBounded(t *testing.T) {
	const rows, limit, schemaBytes = 5000, 10_000, 500
	length := func(i int) int { return map[bool]int{true: 3 * limit, false: i % 50 * (i / 1000)}[i%1700 == 0] }
	record := tt.Batch(tt.Ints("k", rows, func(i int) int { return i }), tt.Strings("s", rows, func(i int) string { return strings.Repeat("x", length(i)) }))
	for _, r := range []route{{}, {shards: 5, keys: []int{0}}} {
		var all []Batch
		for _, batches := range packed(r, limit, tt.Cut(record, 700)...) {
			all = append(all, batches...)
		}
		total := 0
		for _, b := range all {
			size := len(must(b.stream()))
			if total += size; size > limit+schemaBytes && must(b.Record()).NumRows() > 1 {
				t.Errorf("an element has %d bytes", size)
			}
		}
		if len(all) > 4*total/limit || !slices.Equal(canonical(linesIn(t, all)), canonical(tt.Lines(record))) {
			t.Errorf("%d bytes are in %d elements, or are other rows", total, len(all))
		}
	}
}

// Batches whose dictionaries are each full cannot be joined.
func TestNestedDictionariesAreCutToFit(t *testing.T) {
	var records []arrow.RecordBatch
	var want []string
	for i := range 3 {
		var lists []string
		for j := range 100 {
			lists = append(lists, fmt.Sprintf("['%d %d']", i, j))
		}
		records = append(records, tt.Batch(tt.JSON("l", arrow.ListOf(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: tt.String}), strings.Join(lists, ","))))
		want = append(want, tt.Lines(records[i])...)
	}
	if got := linesIn(t, packed(route{}, defaultElementBytes, records...)[0]); !slices.Equal(got, want) {
		t.Errorf("the rows are %q", got)
	}
}

// Workers of one job on different machines must agree, so a change here needs a new version of the coder.
func TestShardsAreFixed(t *testing.T) {
	record := tt.Batch(tt.JSON("n", tt.Int64, "0, 1, -1, null"), tt.JSON("f", tt.Float64, "'NaN', -0.0, 0.5, 1"), tt.JSON("s", tt.String, "'', 'a', null, 'volley'"))
	var got []string
	for shard, batches := range packed(route{shards: 1000, keys: []int{0, 1, 2}}, 1000, record) {
		got = append(got, fmt.Sprint(linesIn(t, batches), shard))
	}
	if got, want := strings.Join(canonical(got), "; "), "[-1 0.5 NULL] 239; [0 NaN ] 167; [1 0 a] 756; [NULL 1 volley] 933"; got != want {
		t.Errorf("the shards are %s", got)
	}
}

func TestStridedKeysSpreadEvenly(t *testing.T) {
	for _, stride := range []int{1, 32, 1 << 32} {
		shards := packed(route{shards: 32, keys: []int{0}}, defaultElementBytes, tt.Batch(tt.Ints("k", 32_000, func(i int) int { return i * stride })))
		for shard := range 32 {
			if rows := must(shards[shard][0].Record()).NumRows(); rows < 850 || rows > 1150 {
				t.Errorf("with a stride of %d, shard %d has %d rows", stride, shard, rows)
			}
		}
	}
}

func TestNumbersAreCompact(t *testing.T) {
	const rows = 10_003
	numbers := tt.Batch(tt.Ints("n", rows, func(i int) int { return scramble(i, 0) % 50_000 }))
	casts := volley.From(scan.Batches(numbers.Schema(), []arrow.RecordBatch{numbers})).
		With(col("n").Cast(tt.Int32).As("narrow"), col("n").Cast(tt.Decimal(20, 0)).As("wide"))
	for record, err := range Engine().Run(t.Context(), casts, volley.BatchRows(rows)) {
		batches := packed(route{shards: 1}, 1<<20, must(record, err))[0]
		if size := int64(batches[0].Size()); size > 3*2*record.NumRows()+1000 || !slices.Equal(linesIn(t, batches), tt.Lines(record)) {
			t.Errorf("%d rows of three numbers of two bytes take %d, or are altered", record.NumRows(), size)
		}
	}
}

func TestDamagedElements(t *testing.T) {
	record := tt.Batch(manyTypes()...)
	good := must(NewBatches(t.Context(), record.Schema(), record))[0].data
	compact := Batch{good}.compact().data
	decode := func(data []byte) error {
		b, err := decodeBatch(data)
		if err == nil {
			_, err = b.Record()
		}
		return err
	}
	for _, data := range [][]byte{good, compact} {
		refused := 0
		for i := 1; i < len(data); i++ {
			flipped := slices.Clone(data)
			flipped[i] ^= 0x40
			if !errors.Is(decode(flipped), volley.ErrCorrupt) || !errors.Is(decode(data[:i]), volley.ErrCorrupt) {
				t.Fatalf("an element that is altered or cut at %d is accepted", i)
			}
			if err := decode(sealed(flipped).data); errors.Is(err, volley.ErrCorrupt) {
				refused++
			} else if err != nil {
				t.Fatalf("altered at %d: %v", i, err)
			}
		}
		if refused < len(data)/10 {
			t.Errorf("validation refuses %d of %d alterations", refused, len(data))
		}
	}
	wantText(t, decode(sealed(binary.AppendUvarint(slices.Clone(compact[:headerSize+1]), 3<<30)).data), "claims 3.0 GiB")
	later := slices.Clone(good)
	later[len(magic)]++
	wantText(t, decode(later), "version 2", "reads version 1")

	var two bytes.Buffer
	w := ipc.NewWriter(&two, ipc.WithSchema(record.Schema()))
	check(errors.Join(w.Write(record), w.Write(record), w.Close()))
	wantText(t, decode(sealed(slices.Concat(good[:headerSize], two.Bytes())).data), "2 batches")
}
