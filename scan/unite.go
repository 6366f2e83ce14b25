package scan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
)

// A unitedField is one column of several files.
type unitedField struct {
	arrow.Field
	files int
	types []typeIn // each once
}

type typeIn struct {
	arrow.DataType
	file string
}

// unite returns the schema of the table, and tells each part where its columns belong.
func (s *fileSource) unite(parts []*part) (*arrow.Schema, error) {
	var united []*unitedField
	places := map[string][]int{} // a name that a file repeats has several
	for i, p := range parts {
		repeats := map[string]int{}
		p.fields = map[int]int{}
		for own, field := range p.info.Schema.Fields() {
			if repeats[field.Name] == len(places[field.Name]) {
				places[field.Name] = append(places[field.Name], len(united))
				united = append(united, &unitedField{Field: field})
			}
			place := places[field.Name][repeats[field.Name]]
			repeats[field.Name]++
			if batch.ValueType(field.Type).ID() != arrow.NULL {
				p.fields[place] = own
			}
			if err := united[place].add(field, p.Name); err != nil {
				return nil, err
			}
		}
		if i > 0 && maps.Equal(p.fields, parts[i-1].fields) {
			p.fields = parts[i-1].fields
		}
	}
	fields := make([]arrow.Field, len(united))
	for i, u := range united {
		fields[i] = u.Field
		fields[i].Nullable = u.Nullable || u.files < len(parts)
	}
	fields, err := s.addPartitions(fields, parts)
	metadata := parts[0].info.Schema.Metadata()
	return arrow.NewSchema(fields, &metadata), err
}

func (u *unitedField) add(field arrow.Field, file string) error {
	u.files, u.Nullable = u.files+1, u.Nullable || field.Nullable || field.Type.ID() == arrow.NULL
	if slices.ContainsFunc(u.types, func(t typeIn) bool { return batch.SameType(t.DataType, field.Type) }) {
		return nil
	}
	for _, other := range u.types {
		if !widens(batch.ValueType(other.DataType), batch.ValueType(field.Type)) {
			return fmt.Errorf("%w: column %q has the type %s in %s, and %s in %s", batch.ErrCorrupt, u.Name, other.DataType, other.file, field.Type, file)
		}
	}
	if u.types = append(u.types, typeIn{field.Type, file}); len(u.types) > 1 {
		u.Type = eval.Common(batch.ValueType(u.Type), batch.ValueType(field.Type))
	}
	return nil
}
