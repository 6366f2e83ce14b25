package page

import (
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/format"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/kernels"
)

// Levels place the entries of a nested column. A slice is nil if its levels can only be 0.
type Levels struct {
	Repetition, Definition []uint8
	// RowStarts has the first entry of each row, and then the number of entries.
	// It is nil if each entry is a row.
	RowStarts []int32
}

// Rows returns how many rows have entries in the page, and whether the first began in an earlier one.
func (p *Page) Rows() (rows int, continues bool) {
	if p.RowStarts == nil {
		return p.Entries, false
	}
	return len(p.RowStarts) - 1, p.Entries > 0 && p.Repetition[0] != 0
}

// decodeLeadingLevels decodes the levels that a page of version 1 starts with, and returns the rest.
func (p *Page) decodeLeadingLevels(h *meta.PageHeader, body []byte, nested bool) ([]byte, error) {
	var repacked [2][]byte
	defer batch.Free(p.arena, &repacked[0])
	defer batch.Free(p.arena, &repacked[1])
	var levels [2][]byte
	encodings := [2]format.Encoding{h.RepetitionEncoding, h.DefinitionEncoding}
	for i, most := range [2]uint8{p.leaf.MaxRepetition, p.leaf.MaxDefinition} {
		var err error
		switch {
		case most == 0:
		case encodings[i] == format.RLE:
			levels[i], body, err = cutSized(body)
		case encodings[i] == format.BitPacked:
			body, err = p.repack(&repacked[i], body, bits.Len8(most))
			levels[i] = repacked[i]
		default:
			err = meta.Corrupt("levels have the encoding %v", encodings[i])
		}
		if err != nil {
			return nil, err
		}
	}
	return body, p.decodeLevels(levels[0], levels[1], nested)
}

// cutSized splits off the bytes that follow their size.
func cutSized(data []byte) (sized, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, meta.Corrupt("runs are longer than their page")
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[4:end], data[end:], nil
}

// repack turns levels in the deprecated packing, which fills bytes from the top, into one run.
func (p *Page) repack(dst *[]byte, data []byte, width int) (rest []byte, err error) {
	size := (p.Entries*width + 7) / 8
	if size > len(data) {
		return nil, meta.Corrupt("levels are longer than their page")
	}
	if *dst, err = batch.Alloc[byte](p.arena, binary.MaxVarintLen32+size); err != nil {
		return nil, err
	}
	clear(*dst)
	packed := (*dst)[binary.PutUvarint(*dst, uint64(p.Entries+7)/8<<1|1):]
	for bit := range p.Entries * width {
		to := bit - bit%width + width - 1 - bit%width
		packed[to/8] |= data[bit/8] >> (7 - bit%8) & 1 << (to % 8)
	}
	return data[size:], nil
}

func (p *Page) decodeLevels(repetition, definition []byte, nested bool) (err error) {
	if most := p.leaf.MaxRepetition; most > 0 {
		if err := p.expandLevels(&p.Repetition, repetition, most); err != nil {
			return err
		}
		if err := p.findRows(); err != nil {
			return err
		}
	}
	switch most := p.leaf.MaxDefinition; {
	case most == 0:
		return nil
	case nested:
		err = p.markDefined(definition, most)
	default:
		err = p.markValid(definition)
	}
	if err != nil || p.valid == nil {
		return err
	}
	return p.rankValid()
}

func (p *Page) expandLevels(dst *[]uint8, data []byte, most uint8) (err error) {
	if err := p.codes.parse(p.arena, data, bits.Len8(most), p.Entries); err != nil {
		return err
	}
	if *dst, err = batch.Alloc[uint8](p.arena, p.Entries); err != nil {
		return err
	}
	if level, ok := p.codes.uniform(); ok && level <= int32(most) {
		kernels.Fill(*dst, uint8(level))
		return nil
	}
	var buffer [batch.DefaultRows + slack]int32
	for from := 0; from < p.Entries; from += batch.DefaultRows {
		levels := p.codes.unpack(buffer[:], from, min(batch.DefaultRows, p.Entries-from))
		if _, greatest := kernels.MinMax(levels, nil); greatest > int32(most) {
			return meta.Corrupt("a level is %d, where the schema allows %d", greatest, most)
		}
		kernels.Convert((*dst)[from:], levels)
	}
	return nil
}

func (p *Page) findRows() error {
	starts, err := batch.Alloc[uint64](p.arena, kernels.MaskWords(p.Entries))
	if err != nil {
		return err
	}
	defer batch.Free(p.arena, &starts)
	if kernels.InRange(starts, p.Repetition, 0, 0, nil); p.Entries > 0 {
		starts[0] |= 1
	}
	if p.RowStarts, err = batch.Alloc[int32](p.arena, kernels.Mask(starts).Count()+1); err != nil {
		return err
	}
	rows := 0
	for entry := range kernels.Mask(starts).Marked() {
		p.RowStarts[rows] = int32(entry)
		rows++
	}
	p.RowStarts[rows] = int32(p.Entries)
	return nil
}

func (p *Page) markDefined(data []byte, most uint8) (err error) {
	if err := p.expandLevels(&p.Definition, data, most); err != nil {
		return err
	}
	if p.valid, err = batch.Alloc[uint64](p.arena, kernels.MaskWords(p.Entries)); err == nil {
		kernels.InRange(p.valid, p.Definition, most, most, nil)
	}
	return err
}

// markValid reads the levels of a flat column. They are mostly one run, which needs no mask.
func (p *Page) markValid(data []byte) (err error) {
	if err := p.codes.parse(p.arena, data, 1, p.Entries); err != nil {
		return err
	}
	if level, ok := p.codes.uniform(); ok && level <= 1 {
		p.count *= int(level)
		return nil
	}
	p.valid, err = p.codes.mask(p.arena)
	return err
}

func (p *Page) rankValid() (err error) {
	if p.count = p.valid.Count(); p.count == 0 || p.count == p.Entries {
		batch.Free(p.arena, (*[]uint64)(&p.valid))
		return nil
	}
	if p.ranks, err = batch.Alloc[int32](p.arena, len(p.valid)); err != nil {
		return err
	}
	rank := 0
	for i, word := range p.valid {
		p.ranks[i] = int32(rank)
		rank += bits.OnesCount64(word)
	}
	return nil
}

// rank returns how many values come before an entry.
func (p *Page) rank(entry int) int32 {
	return p.ranks[entry>>6] + int32(bits.OnesCount64(p.valid[entry>>6]&(1<<(entry&63)-1)))
}
