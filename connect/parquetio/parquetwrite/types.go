package parquetwrite

import (
	"encoding/base64"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
)

// arrowSchemaKey is where Arrow's readers look for the types that Parquet's own do not tell apart.
const arrowSchemaKey = "ARROW:schema"

// storedSchema returns the schema with only such types as the library writes.
func storedSchema(schema *arrow.Schema) (*arrow.Schema, error) {
	if schema == nil || schema.NumFields() == 0 {
		return nil, errors.New("a Parquet file must have a column")
	}
	fields := schema.Fields()
	for i, field := range fields {
		_, err := batch.NewImporter(nil, field.Type) // limits the nesting
		fields[i].Type = rewrite(field.Type, func(t arrow.DataType) arrow.DataType {
			stored := storedType(t)
			if stored == nil {
				err = fmt.Errorf("%w: Parquet cannot hold %s; cast or drop it", errors.ErrUnsupported, t)
				return t
			}
			return stored
		})
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
		fields[i].Nullable = field.Nullable || fields[i].Type.ID() == arrow.NULL
	}
	metadata := schema.Metadata().ToMap()
	delete(metadata, arrowSchemaKey)
	own := arrow.MetadataFrom(metadata)
	return arrow.NewSchema(fields, &own), nil
}

// encodedSchema returns the value for arrowSchemaKey.
func encodedSchema(schema *arrow.Schema) string {
	fields, metadata := schema.Fields(), schema.Metadata()
	for i, field := range fields {
		fields[i].Type = rewrite(field.Type, func(t arrow.DataType) arrow.DataType { return t })
	}
	return base64.StdEncoding.EncodeToString(flight.SerializeSchema(arrow.NewSchema(fields, &metadata), memory.DefaultAllocator))
}

// rewrite returns a type without dictionaries, runs and list views, and with each other leaf replaced.
// What is nested is made nullable, since a child may be NULL under a parent that is, whatever its field says.
func rewrite(t arrow.DataType, leaf func(arrow.DataType) arrow.DataType) arrow.DataType {
	child := func(f arrow.Field) arrow.Field {
		f.Type, f.Nullable = rewrite(f.Type, leaf), true
		return f
	}
	element := func(list arrow.ListLikeType) arrow.Field {
		f := child(list.ElemField())
		f.Name = "element"
		return f
	}
	switch t := batch.ValueType(t).(type) {
	case *arrow.MapType:
		key := child(t.KeyField())
		key.Nullable = false
		return arrow.MapOfFields(key, child(t.ItemField()))
	case *arrow.StructType:
		fields := t.Fields()
		if len(fields) == 0 {
			return leaf(t)
		}
		for i := range fields {
			fields[i] = child(fields[i])
		}
		return arrow.StructOf(fields...)
	case *arrow.FixedSizeListType:
		return arrow.FixedSizeListOfField(t.Len(), element(t))
	case *arrow.LargeListType, *arrow.LargeListViewType:
		return arrow.LargeListOfField(element(t.(arrow.ListLikeType)))
	case arrow.ListLikeType:
		return arrow.ListOfField(element(t))
	case arrow.ExtensionType:
		if storage := rewrite(t.StorageType(), leaf); !batch.SameType(storage, t.StorageType()) {
			return storage
		}
		return t
	default:
		return leaf(t)
	}
}

// storedType returns the type in which a leaf is written, or nil.
func storedType(t arrow.DataType) arrow.DataType {
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.LargeString
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.LargeBinary
	case *arrow.DurationType:
		return arrow.PrimitiveTypes.Int64
	case arrow.DecimalType:
		if t.GetScale() < 0 || t.GetScale() > t.GetPrecision() {
			return nil
		} else if t.ID() != arrow.DECIMAL256 {
			return &arrow.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}
		}
	case *arrow.FixedSizeBinaryType:
		if t.ByteWidth == 0 {
			return nil
		}
	case *arrow.StructType, arrow.UnionType, *arrow.MonthIntervalType, *arrow.DayTimeIntervalType, *arrow.MonthDayNanoIntervalType:
		return nil
	}
	return t
}
