package beamio

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/ipcbatch"
	"github.com/volley-arrow/volley/internal/ipcfile"
	"github.com/volley-arrow/volley/scan"
)

func init() {
	beam.RegisterFunction(encodeBatch)
	beam.RegisterFunction(decodeBatch)
	beam.RegisterCoder(reflect.TypeFor[Batch](), encodeBatch, decodeBatch)
}

// A Batch is an Arrow record batch as an element of a collection. It is immutable, and needs no release.
//
// It is held as it is coded: "VLY", the version, the little-endian CRC-32C of the rest, and an Arrow
// IPC stream of one batch, which is compressed between stages. The zero Batch has no rows, and no bytes.
type Batch struct{ data []byte }

const (
	magic      = "VLY"
	version    = 1
	headerSize = 8
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// NewBatches copies records into elements of up to 1 MiB, joining and cutting them as
// needed. Dictionary and run-end columns take the type of their values.
func NewBatches(ctx context.Context, schema *arrow.Schema, records ...arrow.RecordBatch) (batches []Batch, _ error) {
	stmt, err := Engine().Prepare(volley.From(scan.Batches(schema, records)))
	if err != nil {
		return nil, err
	}
	p := packer{schema: stmt.Schema(), elementBytes: defaultElementBytes, emit: func(_ int, b Batch) { batches = append(batches, b) }}
	if err := p.pack(stmt.Run(ctx)); err != nil {
		return nil, err
	}
	return batches, nil
}

// marshal codes a record, or with none just the schema.
func marshal(schema *arrow.Schema, record arrow.RecordBatch) (Batch, error) {
	data, err := ipcbatch.Marshal(append([]byte(magic), version, 0, 0, 0, 0), schema, record)
	if err != nil {
		return Batch{}, err
	}
	return sealed(data), nil
}

func sealed(data []byte) Batch {
	binary.LittleEndian.PutUint32(data[len(magic)+1:], crc32.Checksum(data[headerSize:], castagnoli))
	return Batch{data}
}

func encodeBatch(b Batch) []byte { return b.data }

func decodeBatch(data []byte) (Batch, error) {
	switch {
	case len(data) == 0:
		return Batch{}, nil
	case len(data) < headerSize || string(data[:len(magic)]) != magic:
		return Batch{}, corrupt(errors.New("it is not a beamio.Batch"))
	case data[len(magic)] != version:
		return Batch{}, corrupt(fmt.Errorf("it is of version %d, and this program reads version %d", data[len(magic)], version))
	case binary.LittleEndian.Uint32(data[len(magic)+1:]) != crc32.Checksum(data[headerSize:], castagnoli):
		return Batch{}, corrupt(errors.New("its checksum does not match"))
	}
	return Batch{data}, nil
}

func corrupt(err error) error { return fmt.Errorf("%w: an element: %w", volley.ErrCorrupt, err) }

func (b Batch) isEmpty() bool { return len(b.data) == 0 }

// Size returns the bytes of the element.
func (b Batch) Size() int { return len(b.data) }

func (b Batch) open() (*ipcfile.File, error) {
	if b.isEmpty() {
		return nil, errors.New("the zero Batch has no record")
	}
	stream, err := b.stream()
	if err != nil {
		return nil, corrupt(err)
	}
	file, err := ipcfile.Open(stream)
	if err != nil {
		return nil, fmt.Errorf("an element: %w", err)
	}
	return file, nil
}

// Record validates the arrays and returns them, uncopied. Damage is [volley.ErrCorrupt].
func (b Batch) Record() (arrow.RecordBatch, error) {
	file, err := b.open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if file.NumBatches() != 1 {
		return nil, corrupt(fmt.Errorf("it has %d batches", file.NumBatches()))
	}
	all := colops.FirstColumns(file.Schema().NumFields())
	data, _, err := file.Read(0, all, collected{}, memory.NewGoAllocator(), ipcfile.Pool{})
	if err != nil {
		return nil, fmt.Errorf("an element: %w", err)
	}
	columns := make([]arrow.Array, len(data))
	for i := range data {
		if b.isCompact() {
			columns[i] = replane(memory.NewGoAllocator(), data[i], true)
		} else {
			columns[i] = array.MakeFromData(data[i])
		}
	}
	return array.NewRecordBatch(file.Schema(), columns, file.Rows(0)), nil
}

// collected is the owner of memory that is left to the garbage collector.
type collected struct{}

func (collected) Retain()  {}
func (collected) Release() {}
