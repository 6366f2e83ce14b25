package parquetwrite

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// convert returns a compact copy of an array, on the Go heap, in its stored type.
func convert(data arrow.ArrayData, stored arrow.DataType) (arrow.ArrayData, error) {
	values := batch.ValueType(data.DataType())
	through := values // the type of the copy, whose children are converted afterwards
	switch list, _ := values.(arrow.ListLikeType); {
	case values.ID() == arrow.EXTENSION && stored.ID() != arrow.EXTENSION:
		copied, err := export(data, values)
		if err != nil {
			return nil, err
		}
		return convert(array.MakeFromData(copied).(array.ExtensionArray).Storage().Data(), stored)
	case values.ID() == arrow.LIST_VIEW:
		through = arrow.ListOfField(list.ElemField())
	case values.ID() == arrow.LARGE_LIST_VIEW:
		through = arrow.LargeListOfField(list.ElemField())
	case !arrow.IsNested(values.ID()):
		return export(data, stored)
	}
	copied, err := export(data, through)
	if err != nil {
		return nil, err
	}
	children := make([]arrow.ArrayData, len(copied.Children()))
	for i, field := range stored.(arrow.NestedType).Fields() {
		if children[i] = copied.Children()[i]; arrow.TypeEqual(children[i].DataType(), field.Type) {
			continue
		}
		if children[i], err = convert(children[i], field.Type); err != nil {
			return nil, err
		}
	}
	return array.NewData(stored, copied.Len(), copied.Buffers(), children, copied.NullN(), 0), nil
}

// export copies an array to a type whose vectors are of the same form.
func export(data arrow.ArrayData, to arrow.DataType) (arrow.ArrayData, error) {
	if data.Len() == 0 {
		return array.MakeArrayOfNull(memory.NewGoAllocator(), to, 0).Data(), nil
	}
	importer, err := batch.NewImporter(nil, data.DataType())
	if err != nil {
		return nil, err
	}
	defer importer.Close()
	arrays, v := []batch.Array{{Data: data, Rows: data.Len()}}, batch.NewVector(nil)
	batch.Resolve(arrays)
	if err := importer.Load(v, &arrays[0], 0, data.Len(), batch.Selection{}); err != nil {
		return nil, err
	}
	exporter, err := batch.NewExporter(to)
	if err != nil {
		return nil, err
	}
	return exporter.Export(memory.NewGoAllocator(), v)
}
