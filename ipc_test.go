package volley_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
	"github.com/volley-arrow/volley/scan"
)

type recordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

func ipcBytes(t *testing.T, asStream bool, batches []arrow.RecordBatch, opts ...ipc.Option) []byte {
	var file bytes.Buffer
	opts = append(opts, ipc.WithSchema(batches[0].Schema()))
	var w recordWriter = ipc.NewWriter(&file, opts...)
	var err error
	if !asStream {
		w, err = ipc.NewFileWriter(&file, opts...)
	}
	for i := 0; i < len(batches) && err == nil; i++ {
		err = w.Write(batches[i])
	}
	if err = errors.Join(err, w.Close()); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "rows.arrow")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func fromIPC(t *testing.T, path string) volley.Plan {
	t.Helper()
	source, err := scan.IPC(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return volley.From(source)
}

func TestIPC(t *testing.T) {
	const rows = 50_000
	record := tt.Batch(tt.Ints("v", rows, rowNumber), tt.Strings("s", rows, func(row int) string { return fmt.Sprint("text ", row*row) }))
	batches := append(tt.Cut(record.NewSlice(0, 5000), 300), record.NewSlice(0, 0), record.NewSlice(5000, rows))
	for _, asStream := range []bool{false, true} {
		for _, codec := range [][]ipc.Option{nil, {ipc.WithLZ4()}, {ipc.WithZstd()}} {
			p := fromIPC(t, writeFile(t, ipcBytes(t, asStream, batches, codec...)))
			lines, whole := profiled(t, p)
			sum, narrow := profiled(t, p.Agg(expr.Sum("v")))
			if !slices.Equal(lines, tt.Lines(record)) || sum[0] != "1249975000" || 2*narrow.BytesRead > whole.BytesRead || narrow.BytesRead == 0 {
				t.Errorf("got %d rows from %d bytes, and %v from %d", len(lines), whole.BytesRead, sum, narrow.BytesRead)
			}
			if codec != nil {
				_, err := tt.Read(t, newEngine(t, volley.Config{}).Run(t.Context(), p, volley.MemoryLimit(200<<10)))
				checkError(t, err, volley.ErrMemoryLimit, "rows.arrow")
			}
		}
	}
}

func TestMappingLivesUntilItsLastBatchIsReleased(t *testing.T) {
	var kept arrow.RecordBatch
	for record, err := range newEngine(t, volley.Config{}).Run(t.Context(), fromIPC(t, writeFile(t, ipcBytes(t, false, []arrow.RecordBatch{thousand})))) {
		if err != nil {
			t.Fatal(err)
		}
		record.Retain()
		kept = record
	}
	defer kept.Release()
	if !slices.Equal(tt.Lines(kept), tt.Lines(thousand)) {
		t.Error("the batch has changed")
	}
}

func TestDamagedIPC(t *testing.T) {
	words := tt.Batch(tt.JSON("s", tt.String, "'first', 'second'"))
	whole := ipcBytes(t, true, []arrow.RecordBatch{words, words})
	for _, content := range [][]byte{nil, []byte("a,b\n1,2\n"), whole[:len(whole)-8], whole[:len(whole)/2]} {
		path := writeFile(t, content)
		_, err := scan.IPC(t.Context(), path)
		checkError(t, err, volley.ErrCorrupt, path)
	}
	_, err := scan.IPC(t.Context(), filepath.Join(t.TempDir(), "missing"))
	checkError(t, err, os.ErrNotExist, "missing")

	offsets := arrow.GetBytes([]int32{0, 5, 11})
	path := writeFile(t, bytes.Replace(whole, offsets, arrow.GetBytes([]int32{0, 1 << 30, 11}), 1))
	p := fromIPC(t, path)
	wantError(t, p.Filter(col("s").Eq("x")), volley.ErrCorrupt, path, `"s"`)

	if err := os.WriteFile(path, ipcBytes(t, true, []arrow.RecordBatch{thousand}), 0o600); err != nil {
		t.Fatal(err)
	}
	wantError(t, p, volley.ErrCorrupt, path, "has changed")
}

// readWithArrow returns a file's rows as Arrow's own reader gives them, with dictionaries and runs decoded.
func readWithArrow(t *testing.T, path string) (rows [][]arrow.Array) {
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var reader interface {
		Read() (arrow.RecordBatch, error)
	}
	if bytes.HasPrefix(content, []byte("ARROW1")) {
		reader, err = ipc.NewFileReader(bytes.NewReader(content), ipc.WithEnsureNativeEndian(true))
	} else {
		reader, err = ipc.NewReader(bytes.NewReader(content), ipc.WithEnsureNativeEndian(true))
	}
	for err == nil {
		var record arrow.RecordBatch
		if record, err = reader.Read(); err == nil {
			rows = append(rows, cellsOf(record)...)
		}
	}
	if !errors.Is(err, io.EOF) {
		t.Fatal(err)
	}
	return rows
}

// cellsOf returns each value as an array of one row, which is nil for a NULL index.
func cellsOf(record arrow.RecordBatch) [][]arrow.Array {
	rows := make([][]arrow.Array, record.NumRows())
	for row := range rows {
		for _, column := range record.Columns() {
			at := row
			switch encoded := column.(type) {
			case *array.Dictionary:
				if column, at = encoded.Dictionary(), encoded.GetValueIndex(row); encoded.IsNull(row) {
					rows[row] = append(rows[row], nil)
					continue
				}
			case *array.RunEndEncoded:
				column, at = encoded.Values(), encoded.GetPhysicalIndex(row)
			}
			rows[row] = append(rows[row], array.NewSlice(column, int64(at), int64(at+1)))
		}
	}
	return rows
}

func rowText(cells []arrow.Array) (text string) {
	for _, cell := range cells {
		switch {
		case cell == nil || cell.IsNull(0) || cell.DataType().ID() == arrow.NULL:
			text += "NULL|"
		case arrow.IsDecimal(cell.DataType().ID()): // Arrow's text of a decimal is rounded
			width := cell.DataType().(arrow.FixedWidthDataType).Bytes()
			text += fmt.Sprintf("%x|", cell.Data().Buffers()[1].Bytes()[cell.Data().Offset()*width:][:width])
		default:
			text += cell.ValueStr(0) + "|"
		}
	}
	return text
}

func TestIPCCorpus(t *testing.T) {
	corpus := os.Getenv("VOLLEY_CORPUS")
	if corpus == "" {
		t.Skip("VOLLEY_CORPUS is not set")
	}
	paths, err := filepath.Glob(filepath.Join(corpus, "ipc", "*", "*"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files: %v", err)
	}
	engine := volley.New(volley.Config{Workers: 2})
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			p, rows := fromIPC(t, path), readWithArrow(t, path)
			check := func(name string, p volley.Plan, copies int, keep func(cells []arrow.Array) bool) {
				var wanted []string
				for _, cells := range rows {
					if keep(cells) {
						wanted = append(wanted, slices.Repeat([]string{rowText(cells)}, copies)...)
					}
				}
				slices.Sort(wanted)
				for _, batchRows := range []int{3, 0} {
					var got []string
					for record, err := range engine.Run(t.Context(), p, volley.BatchRows(batchRows), volley.Without(volley.ZeroCopy)) {
						if err != nil {
							t.Fatal(name, err)
						}
						for _, cells := range cellsOf(record) {
							got = append(got, rowText(cells))
						}
					}
					if slices.Sort(got); !slices.Equal(got, wanted) {
						t.Fatalf("%s: got\n%q, want\n%q", name, got, wanted)
					}
				}
			}
			stmt, err := engine.Prepare(p)
			if err != nil {
				t.Fatal(err)
			}
			if fields := stmt.Schema().Fields(); !arrow.IsUnion(fields[0].Type.ID()) {
				isNull := func(cells []arrow.Array) bool { return rowText(cells[:1]) == "NULL|" }
				check("is null", p.Filter(col(fields[0].Name).IsNull()), 1, isNull)
				check("is not null", p.Filter(col(fields[0].Name).IsNotNull()), 1, func(cells []arrow.Array) bool { return !isNull(cells) })
			}
			all, keyed := func([]arrow.Array) bool { return true }, p.With(expr.Lit(1).As("join key"))
			check("filter", keyed.Filter(col("join key").Gt(0)).Drop("join key"), 1, all)
			for _, side := range []volley.JoinOption{volley.BuildLeft(), volley.BuildRight()} {
				other := from(tt.JSON("join key", tt.Int64, "1, 2, 1"))
				check("join", keyed.Join(other, volley.Inner, volley.Using("join key"), side).Drop("join key"), 2, all)
			}
		})
	}
}
