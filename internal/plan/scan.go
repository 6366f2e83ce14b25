package plan

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/colops"
	"github.com/volley-arrow/volley/internal/eval"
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

	fields    []int // that are read: the node's columns, and then those that only tests use
	positions eval.Positions
}

func (f From) bind(b *binder) (relation, error) {
	if f.Source == nil {
		return relation{}, errors.New("From: the source is nil")
	}
	n := &scanNode{source: f.Source, info: f.Source.Info()}
	step := "From " + n.info.Name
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
	return named(step, n, n.all)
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
	read := distinct(slices.Concat(n.columns, tested.only(n.all)))
	n.positions = eval.PositionsOf(read)
	for _, c := range read {
		n.fields = append(n.fields, c.ID-n.all[0].ID)
	}
}

func (n *scanNode) open(r *Run) (*colops.Pipeline, error) {
	s := r.start(n, "scan "+n.info.Name)
	s.tests = make([]scan.TestStats, len(n.conditions)+len(n.filters))
	for _, f := range n.filters {
		join := r.states[f.join]
		s.filters = append(s.filters, scan.NewJoinFilter(join.meter.Arena, join.table, f.columns, f.join.nullsEqual))
	}
	if slices.ContainsFunc(s.filters, (*scan.JoinFilter).Empty) {
		s.notes = append(s.notes, "not read: a join's build side is empty")
		return r.From(colops.Nothing{}, s.meter), nil
	}
	s.scan = &scan.Scan{
		Source: n.source, Columns: n.fields, BatchRows: r.BatchRows, Arena: s.meter.Arena,
		Coalesce: r.Uses(colops.Coalescing), Flatten: !r.Uses(colops.DictionaryCodes),
		NewSieve: func() *scan.Sieve {
			compiler := r.compiler(s.meter, n.positions)
			tests := n.conditions.tests(&compiler, s)
			for i, f := range n.filters {
				marker := s.filters[i].NewMarker(s.meter.Arena, f.loader(&compiler))
				tests = append(tests, scan.Test{Marker: marker, Hint: true, Stats: &s.tests[len(tests)]})
			}
			return scan.NewSieve(s.meter.Arena, tests, r.Uses(colops.AdaptiveFilters))
		},
	}
	return r.From(colops.Scan{Scan: s.scan}, s.meter), nil
}

func (n *scanNode) describe(r *Run) *colops.OperatorProfile {
	o := &colops.OperatorProfile{Name: "Scan", Detail: n.info.Name + " (" + list(n.columns, nameOf) + ")", Filters: n.conditions.describe()}
	s := r.stateOf(n)
	for i, f := range n.filters {
		profile := colops.FilterProfile{Test: "on " + list(f.keys, (*eval.Expr).String), Runtime: true}
		if s != nil {
			profile.Form = s.filters[i].Form()
		}
		o.Filters = append(o.Filters, profile)
	}
	s.addCounts(o.Filters)
	return o
}
