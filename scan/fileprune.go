package scan

import (
	"slices"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// prune drops from a list the files that cannot match, going by their partitions and by the columns that they lack.
func (f *fileSplits) prune(parts []*part) []*part {
	if f.request.Pruner == nil {
		return parts
	}
	rows, keep := make([]int64, len(parts)), make(kernels.Mask, kernels.MaskWords(len(parts)))
	for i, p := range parts {
		rows[i] = max(p.info.Rows, 0)
	}
	keep.Fill(len(parts))
	f.request.Pruner.Prune(Zones{Level: Files, Rows: rows, Stats: func(column int) Stats {
		return f.statsOf(parts, f.request.Columns[column])
	}}, keep)
	kept := parts[:0]
	for i, p := range parts {
		if keep.Has(i) {
			kept = append(kept, p)
		}
	}
	return kept
}

// statsOf returns what is known of a field in some files, without their own statistics.
func (s *fileSource) statsOf(parts []*part, field int) Stats {
	words, values := kernels.MaskWords(len(parts)), s.folders[field]
	stats, numbers := Stats{NoNulls: make(kernels.Mask, words), AllNull: make(kernels.Mask, words)}, make([]int32, len(parts))
	for i, p := range parts {
		numbers[i] = int32(p.number)
		switch {
		case p.field(field) != absent:
		case values == nil || values.IsNull(p.number):
			stats.AllNull.Set(i)
		default:
			stats.NoNulls.Set(i)
		}
	}
	if values != nil {
		stats.Min = batch.NewVector(nil)
		stats.Min.Take(values, batch.Selection{Rows: numbers})
		stats.Max = stats.Min
	}
	return stats
}

// A filePruner is the table's pruner, for the columns and types of one file.
type filePruner struct {
	Pruner
	all  *fileSplits
	file *reading
}

func (p filePruner) Columns() (columns []int) {
	for _, column := range p.Pruner.Columns() {
		if place := p.file.places[column]; place != absent {
			columns = append(columns, place)
		}
	}
	return columns
}

func (p filePruner) Prune(zones Zones, keep kernels.Mask) {
	own := zones.Stats
	zones.Stats = func(column int) Stats {
		from, to := p.all.types(p.file, column)
		switch {
		case from == nil:
			return p.all.statsOf(slices.Repeat([]*part{p.file.part}, len(zones.Rows)), p.all.request.Columns[column])
		case own == nil:
			return Stats{}
		}
		stats := own(p.file.places[column])
		if needsWidening(from, to) {
			w := newWidener(nil, from, to)
			stats.Min, stats.Max, stats.MayHold, stats.Entries = w.bound(stats.Min), w.bound(stats.Max), nil, nil
		}
		return stats
	}
	p.Pruner.Prune(zones, keep)
}
