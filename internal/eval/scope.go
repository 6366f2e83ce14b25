package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/apache/arrow-go/v18/arrow"
)

// A Column is a column somewhere in a plan. Its ID is unique in the plan.
type Column struct {
	ID int
	arrow.Field
}

// A Scope is the columns that an expression can name.
type Scope struct {
	columns []Column
	byName  map[string]int
}

// NewScope returns a scope, or an error if two columns have one name.
func NewScope(columns []Column) (*Scope, error) {
	s := &Scope{columns, make(map[string]int, len(columns))}
	for i, c := range columns {
		if _, taken := s.byName[c.Name]; taken {
			return nil, fmt.Errorf("two columns are named %q; rename one, with Rename or As", c.Name)
		}
		s.byName[c.Name] = i
	}
	return s, nil
}

// Columns returns the columns, in order.
func (s *Scope) Columns() []Column { return s.columns }

// Has reports whether a column has that name.
func (s *Scope) Has(name string) bool {
	_, ok := s.byName[name]
	return ok
}

// Find returns the column of that name, or an error that suggests the nearest one.
func (s *Scope) Find(name string) (Column, error) {
	if i, ok := s.byName[name]; ok {
		return s.columns[i], nil
	}
	if len(s.columns) == 0 {
		return Column{}, fmt.Errorf("no column %q: the input has none", name)
	}
	short := func(name string) string { return strings.ToLower(name[:min(len(name), 100)]) }
	distance := func(c Column) int { return levenshtein.ComputeDistance(short(name), short(c.Name)) }
	nearest := slices.MinFunc(s.columns, func(a, b Column) int { return distance(a) - distance(b) })
	return Column{}, fmt.Errorf("no column %q; did you mean %q?", name, nearest.Name)
}
