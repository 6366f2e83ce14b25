package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
	"github.com/volley-arrow/volley/internal/colops"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/profile"
	"github.com/volley-arrow/volley/internal/prune"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/scan"
)

// From reads a source.
type From struct{ Source scan.Source }

type scanNode struct {
	base
	source     scan.Source
	info       scan.Info
	all        []eval.Column // one for each field of the source
	conditions conditions
	filters    []*runtimeFilter

	sortedBy  sortKeys
	reversed  bool
	relied    bool     // on sortedBy
	preferred sortKeys // the order in which a TopN would like its rows
	checked   scanner.Order

	fields    []int // that are read: the node's columns, and then those that only tests use
	positions eval.Positions
}

func (f From) bind(b *binder) (relation, error) {
	if f.Source == nil {
		return relation{}, errors.New("From: the source is nil")
	}
	n := &scanNode{source: f.Source, info: f.Source.Info()}
	step := "From " + n.info.Name
	if n.info.Err != nil {
		return relation{}, in(step, n.info.Err)
	}
	if n.info.Schema == nil {
		return relation{}, in(step, errors.New("the source has no schema"))
	}
	for _, field := range uniquelyNamed(n.info.Schema.Fields()) {
		if _, err := batch.NewImporter(nil, field.Type); err != nil {
			return relation{}, in(step, fmt.Errorf("column %q: %w", field.Name, err))
		}
		if values := batch.ValueType(field.Type); values != field.Type {
			field.Type, field.Nullable = values, true
		}
		n.all = append(n.all, b.newColumn(field))
	}
	n.columns = n.all
	r, err := named(step, n, n.all)
	if err == nil && len(n.info.SortedBy) > 0 {
		err = in(step+": SortedBy", n.bindOrder(b, r))
	}
	return r, err
}

// bindOrder keeps the keys that the source promises, up to the first that is not a plain column.
func (n *scanNode) bindOrder(b *binder, r relation) error {
	var written []ast.SortKey
	for _, key := range n.info.SortedBy {
		written = append(written, ast.SortKey(key))
	}
	_, keys, err := b.sortKeys(r, written)
	if computed := slices.IndexFunc(keys, func(key sortKey) bool { return !idsOf(n.all)[key.ID] }); computed >= 0 {
		keys = keys[:computed]
	}
	n.sortedBy = keys.distinct()
	return err
}

// order returns the order in which the scan gives its rows.
func (n *scanNode) order() sortKeys {
	if n.reversed {
		return n.sortedBy.reversed()
	}
	return n.sortedBy
}

func (n *scanNode) fieldsOf(columns []eval.Column) (fields []int) {
	for _, c := range columns {
		fields = append(fields, c.ID-n.all[0].ID)
	}
	return fields
}

// uniquelyNamed adds _1, _2 and so on to repeated names, which a plan could not otherwise refer to.
func uniquelyNamed(fields []arrow.Field) []arrow.Field {
	taken, repeats := make(map[string]bool, len(fields)), map[string]int{}
	var repeated []*arrow.Field
	for i := range fields {
		if taken[fields[i].Name] {
			repeated = append(repeated, &fields[i])
		}
		taken[fields[i].Name] = true
	}
	for _, field := range repeated {
		for name := field.Name; taken[field.Name]; {
			repeats[name]++
			field.Name = fmt.Sprint(name, "_", repeats[name])
		}
		taken[field.Name] = true
	}
	return fields
}

func (n *scanNode) estimate() (rows, kept float64) {
	rows, kept = float64(n.info.Rows), n.conditions.selectivity()
	if n.info.Rows == scan.UnknownRows {
		rows = 1e12 // a stream may not fit memory, so it is better probed than built
	}
	return rows * kept, kept
}

func (*scanNode) ordered() bool { return true }

func (n *scanNode) compile() {
	n.conditions = eval.FuseRanges(n.conditions)
	tested := columnSet{}
	tested.addUsedBy(n.conditions...)
	for _, f := range n.filters {
		tested.addUsedBy(f.keys...)
	}
	if n.relied {
		tested.add(n.sortedBy.columns())
	}
	read := distinct(slices.Concat(n.columns, tested.only(n.all)))
	n.positions, n.fields = eval.PositionsOf(read), n.fieldsOf(read)
	for _, key := range n.order() {
		position, ok := n.positions[key.ID]
		if !ok {
			break
		}
		n.checked.Columns, n.checked.Directions = append(n.checked.Columns, position), append(n.checked.Directions, key.Direction)
	}
}

func (n *scanNode) open(r *Run) (*colops.Pipeline, error) {
	s := r.start(n, "scan "+n.info.Name)
	s.tests = make([]scanner.TestStats, len(n.conditions)+len(n.filters))
	for _, f := range n.filters {
		s.filters = append(s.filters, f.source.publish(r.stateOf(f.source), f.columns))
	}
	if slices.ContainsFunc(s.filters, scanner.Filter.Empty) {
		s.notes = append(s.notes, "not read: a join's build side is empty")
		return r.From(colops.Nothing{}, s.meter), nil
	}
	direction, checked := scan.Forward, n.checked
	if n.reversed {
		direction = scan.Reverse
	} else if better, err := n.endIsBetter(r); err != nil {
		return nil, err
	} else if better {
		direction, checked = scan.LastSplitFirst, scanner.Order{}
		s.notes = append(s.notes, "the last splits, which look best, are read first")
	}
	s.scan = &scanner.Scan{
		Source: n.source, Columns: n.fields, BatchRows: r.BatchRows, Arena: s.meter.Arena,
		Direction: direction, Sorted: checked, Coalesce: r.Uses(colops.Coalescing), Flatten: !r.Uses(colops.DictionaryCodes),
		Pruner: n.pruner(r, s), Filters: n.serializeFilters(r, s), AheadBytes: r.aheadBytes(),
		NewSieve: func() *scanner.Sieve {
			compiler := r.compiler(s.meter, n.positions)
			tests := n.conditions.tests(&compiler, s.tests)
			for i, f := range n.filters {
				marker := s.filters[i].NewMarker(s.meter.Arena, f.keys.loader(&compiler))
				tests = append(tests, scanner.Test{Marker: marker, Hint: true, Stats: &s.tests[len(tests)]})
			}
			return scanner.NewSieve(s.meter.Arena, tests, r.Uses(colops.AdaptiveFilters))
		},
	}
	return r.From(r.Scan(s.scan, s.meter), s.meter), nil
}

func (n *scanNode) pruner(r *Run, s *state) scan.Pruner {
	if len(s.tests) == 0 || !r.Uses(colops.Pruning) {
		return nil
	}
	p := &prune.Pruner{Conditions: n.conditions, Positions: n.positions, Params: r.Params, Arena: s.meter.Arena, Rows: n.info.Rows, Spared: &s.meter.Pruned}
	for i, f := range n.filters {
		p.Filters = append(p.Filters, prune.Filter{Filter: s.filters[i], Keys: f.keys, Loader: f.keys.loader})
	}
	return p
}

func (n *scanNode) describe(r *Run) *profile.OperatorProfile {
	o := &profile.OperatorProfile{Name: "Scan", Detail: n.info.Name + " (" + list(n.columns, nameOf) + ")", Filters: n.conditions.describe()}
	switch {
	case n.reversed:
		o.Notes = []string{"read in reverse"}
	case n.relied:
		o.Notes = []string{"read in order"}
	}
	s := r.stateOf(n)
	for i, f := range n.filters {
		profile := f.keys.describe()
		if s != nil {
			profile.Form = s.filters[i].Form()
		}
		o.Filters = append(o.Filters, profile)
	}
	s.addCounts(o.Filters)
	if s == nil || s.scan == nil {
		return o
	}
	if p, ok := s.scan.Pruner.(*prune.Pruner); ok {
		for i := range o.Filters {
			zones, rows := p.Skipped(i)
			o.Filters[i].Pruned = profile.Pruned{Files: zones[scan.Files], RowGroups: zones[scan.RowGroups], Pages: zones[scan.Pages], Rows: rows}
		}
	}
	return o
}
