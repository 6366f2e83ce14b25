package beamio

import (
	"errors"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/internal/arrays"
	"github.com/volley-arrow/volley/kernels"
)

const (
	// defaultElementBytes is the most that an element holds beside its schema, unless it is one row.
	defaultElementBytes = 1 << 20
	// maxElementBytes is the most that an element can ever have, and so limits a row.
	maxElementBytes = 1 << 30

	// shuffleBytes is how much a task collects before it gives each shard its share.
	shuffleBytes = 16 << 20
	// shardSeed must be the same in all processes. It differs from the seeds of the engine's own
	// partitions, so that the rows of one shard still spread over those.
	shardSeed = 0x6265616d696f2031
)

// A route says which shard each row goes to. In the zero route, all go to shard 0.
type route struct {
	shards int
	keys   []int // columns

	// witnesses sends the first row, and the first whose key is NULL, to every shard.
	// Each can then tell whether the list of an IN is empty, and whether it has a NULL.
	witnesses bool
}

// A packer turns one task's result into elements. It collects rows up to a fixed size, and then codes those of each shard.
type packer struct {
	route
	schema       *arrow.Schema // of the elements; the result may have further columns, which are keys
	elementBytes int
	compact      bool
	emit         func(shard int, b Batch)

	arena     *batch.Arena
	importers []*batch.Importer
	exporters []*batch.Exporter
	vectors   []*batch.Vector
	hashes    []uint64
	rows      *batch.Store
	shares    [][]int32                // the rows of each shard
	overhead  int                      // of an element without rows
	told      struct{ row, null bool } // which witnesses have been sent
}

func (p *packer) pack(result iter.Seq2[arrow.RecordBatch, error]) error {
	p.arena = batch.NewArena(batch.NewBudget(nil, 8*maxElementBytes), "elements")
	defer p.arena.Close()
	p.rows, p.shares = batch.NewStore(p.arena, p.schema.NumFields()), make([][]int32, max(p.shards, 1))
	// The last record may go past this, and an eighth is left for it.
	full := max(min(len(p.shares)*p.elementBytes, shuffleBytes), p.elementBytes) / 8 * 7
	for record, err := range result {
		if err == nil {
			err = p.add(record)
		}
		if err == nil && max(p.rows.Bytes(), 4*p.rows.Len()) >= full {
			err = p.flush()
		}
		if err != nil {
			return err
		}
	}
	return p.flush()
}

// start prepares for records like the first.
func (p *packer) start(record arrow.RecordBatch) error {
	for _, column := range record.Columns() {
		importer, err := batch.NewImporter(p.arena, column.DataType())
		if err != nil {
			return err
		}
		p.importers = append(p.importers, importer)
	}
	p.vectors = batch.NewVectors(p.arena, len(p.importers))
	var none []arrow.Array
	for _, field := range p.schema.Fields() {
		exporter, err := batch.NewExporter(field.Type)
		if err != nil {
			return err
		}
		p.exporters, none = append(p.exporters, exporter), append(none, array.NewSlice(record.Column(len(none)), 0, 0))
	}
	empty, err := p.marshal(none, 0)
	p.overhead = empty.Size()
	return err
}

func (p *packer) add(record arrow.RecordBatch) error {
	if p.overhead == 0 {
		if err := p.start(record); err != nil {
			return err
		}
	}
	n, first := int(record.NumRows()), int32(p.rows.Len())
	for i, column := range record.Columns() {
		if err := arrays.Load(p.vectors[i], p.importers[i], column.Data(), batch.Selection{}); err != nil {
			return err
		}
	}
	if len(p.shares) == 1 {
		for row := range int32(n) {
			p.shares[0] = append(p.shares[0], first+row)
		}
	} else {
		p.deal(first, n)
	}
	return p.rows.Append(p.vectors[:p.rows.Width()], n, batch.Selection{})
}

// deal adds the n rows of the vectors to the shares.
func (p *packer) deal(first int32, n int) {
	keys := make([]*batch.Vector, len(p.keys))
	for i, column := range p.keys {
		keys[i] = p.vectors[column]
	}
	batch.Hash(batch.Scratch(p.arena, &p.hashes, n), keys, shardSeed)
	for row, hash := range p.hashes {
		share := &p.shares[kernels.Mix(hash)>>32*uint64(p.shards)>>32]
		*share = append(*share, first+int32(row))
	}
	if !p.witnesses {
		return
	}
	tell := func(told *bool, row int) {
		for shard := 0; shard < p.shards && !*told; shard++ {
			p.shares[shard] = append(p.shares[shard], first+int32(row))
		}
		*told = true
	}
	tell(&p.told.row, 0)
	for row := range keys[0].Valid.Unmarked(n) {
		tell(&p.told.null, row)
	}
}

func (p *packer) flush() error {
	for shard, rows := range p.shares {
		if len(rows) == 0 {
			continue
		}
		bytes := int64(p.rows.Bytes()) * int64(len(rows)) / int64(p.rows.Len())
		if err := p.send(shard, rows, int(bytes)/p.elementBytes+1); err != nil {
			return err
		}
		p.shares[shard] = rows[:0]
	}
	p.rows.Reset()
	return p.arena.Budget().Err()
}

// send emits some rows as so many elements, and cuts again those that turn out too large.
func (p *packer) send(shard int, rows []int32, elements int) error {
	for left := min(elements, len(rows)); left > 0; left-- {
		some := rows[:len(rows)/left]
		rows = rows[len(some):]
		b, err := p.element(some)
		switch size := b.Size() - p.overhead; {
		case len(some) > 1 && (size > p.elementBytes || errors.Is(err, batch.ErrTooLarge)):
			err = p.send(shard, some, max(size/p.elementBytes+1, 2))
		case b.Size() > maxElementBytes:
			err = fmt.Errorf("a row has %v, and an element may have %v", batch.Size(size), batch.Size(maxElementBytes))
		case err == nil && p.compact:
			p.emit(shard, b.compact())
		case err == nil:
			p.emit(shard, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) element(rows []int32) (Batch, error) {
	from, n, picked := 0, p.rows.Len(), batch.Selection{Rows: rows}
	if len(p.shares) == 1 {
		from, n, picked = int(rows[0]), len(rows), batch.Selection{}
	}
	var columns []arrow.Array
	for i, exporter := range p.exporters {
		if err := p.rows.Load(p.vectors[i], i, from, n, picked); err != nil {
			return Batch{}, err
		}
		data, err := exporter.Export(batch.Recycler{}, p.vectors[i])
		if err != nil {
			return Batch{}, err
		}
		if p.compact {
			columns = append(columns, replane(batch.Recycler{}, data, false))
		} else {
			columns = append(columns, array.MakeFromData(data))
		}
		data.Release()
	}
	return p.marshal(columns, len(rows))
}

// marshal codes some columns, and releases them.
func (p *packer) marshal(columns []arrow.Array, rows int) (Batch, error) {
	fields := p.schema.Fields()
	for i, column := range columns {
		defer column.Release()
		fields[i].Type = column.DataType() // it may name the elements of a list otherwise
	}
	record := array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(rows))
	defer record.Release()
	return marshal(p.schema, record)
}
