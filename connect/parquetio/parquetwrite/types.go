package parquetwrite

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/metadata"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ipcbatch"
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
		var err error
		if fields[i], err = storedField(field); err != nil {
			return nil, fmt.Errorf("column %q: %w", field.Name, err)
		}
	}
	return arrow.NewSchema(fields, nil), ipcbatch.Check(schema)
}

// storedField keeps an extension type only if its storage is flat, and is written as it is.
func storedField(field arrow.Field) (_ arrow.Field, err error) {
	if _, err := batch.NewImporter(nil, field.Type); err != nil { // which limits the nesting
		return field, err
	}
	var stored func(arrow.DataType) arrow.DataType
	stored = func(t arrow.DataType) arrow.DataType {
		if extension, ok := t.(arrow.ExtensionType); ok {
			storage := rewrite(arrow.Field{Type: extension.StorageType()}, stored).Type
			if arrow.IsNested(storage.ID()) || !batch.SameType(storage, extension.StorageType()) {
				return storage
			}
		} else if t, ok = storedType(t); !ok {
			err = fmt.Errorf("%w: Parquet cannot hold %s; cast or drop it", errors.ErrUnsupported, t)
		}
		return t
	}
	field = rewrite(field, stored)
	return field, err
}

// metadataOf returns a schema's own metadata, and the schema for Arrow's readers.
func metadataOf(schema *arrow.Schema) (pairs metadata.KeyValueMetadata) {
	fields, own := schema.Fields(), schema.Metadata()
	for i, field := range fields {
		fields[i] = rewrite(field, func(t arrow.DataType) arrow.DataType { return t })
	}
	for i, key := range own.Keys() {
		if key != arrowSchemaKey {
			_ = pairs.Append(key, own.Values()[i]) // a pair that is not UTF-8 is only in the encoded schema
		}
	}
	encoded := flight.SerializeSchema(arrow.NewSchema(fields, &own), memory.DefaultAllocator)
	_ = pairs.Append(arrowSchemaKey, base64.StdEncoding.EncodeToString(encoded))
	return pairs
}

// rewrite returns a field without dictionaries, runs and list views, and with each other leaf's type replaced.
func rewrite(field arrow.Field, leaf func(arrow.DataType) arrow.DataType) arrow.Field {
	element := func(list arrow.DataType) arrow.Field {
		f := rewrite(list.(arrow.ListLikeType).ElemField(), leaf)
		f.Name = "element"
		return f
	}
	given := field.Type
	switch t := batch.ValueType(given).(type) {
	case *arrow.MapType:
		key := rewrite(t.KeyField(), leaf)
		key.Nullable = false
		field.Type = arrow.MapOfFields(key, rewrite(t.ItemField(), leaf))
	case *arrow.StructType:
		children := t.Fields()
		for i := range children {
			children[i] = rewrite(children[i], leaf)
		}
		if field.Type = arrow.StructOf(children...); len(children) == 0 {
			field.Type = leaf(t)
		}
	case *arrow.FixedSizeListType:
		field.Type = arrow.FixedSizeListOfField(t.Len(), element(t))
	case *arrow.LargeListType, *arrow.LargeListViewType:
		field.Type = arrow.LargeListOfField(element(t))
	case arrow.ListLikeType:
		field.Type = arrow.ListOfField(element(t))
	default:
		field.Type = leaf(t)
	}
	field.Nullable = field.Nullable || field.Type.ID() == arrow.NULL || batch.ValueType(given) != given
	return field
}

// storedType returns the type in which a leaf is written, and whether it can be.
func storedType(t arrow.DataType) (arrow.DataType, bool) {
	switch t := t.(type) {
	case *arrow.StringViewType:
		return arrow.BinaryTypes.LargeString, true
	case *arrow.BinaryViewType:
		return arrow.BinaryTypes.LargeBinary, true
	case *arrow.DurationType:
		return arrow.PrimitiveTypes.Int64, true
	case arrow.DecimalType:
		ok := 0 <= t.GetScale() && t.GetScale() <= t.GetPrecision()
		if ok && t.ID() != arrow.DECIMAL256 {
			return &arrow.Decimal128Type{Precision: t.GetPrecision(), Scale: t.GetScale()}, true
		}
		return t, ok
	case *arrow.FixedSizeBinaryType:
		return t, t.ByteWidth > 0
	case *arrow.StructType, arrow.UnionType, *arrow.MonthIntervalType, *arrow.DayTimeIntervalType, *arrow.MonthDayNanoIntervalType:
		return t, false
	}
	return t, true
}

// checkRange refuses the values that the library would wrap around, as it converts them to a unit of
// Parquet's in 32 bits. It checks timestamps itself.
func checkRange(values arrow.Array) error {
	const millisPerDay = 86400_000
	switch a := values.(type) {
	case array.ExtensionArray:
		return checkRange(a.Storage())
	case *array.Date64:
		return checkWithin(a, a.Date64Values(), math.MinInt32*millisPerDay, math.MaxInt32*millisPerDay)
	case *array.Time32:
		if a.DataType().(*arrow.Time32Type).Unit == arrow.Second {
			return checkWithin(a, a.Time32Values(), math.MinInt32/1000, math.MaxInt32/1000)
		}
	}
	return nil
}

func checkWithin[T arrow.Date64 | arrow.Time32](a arrow.Array, values []T, least, most T) error {
	for i, value := range values {
		if (value < least || value > most) && a.IsValid(i) {
			return fmt.Errorf("%w: the %s %d does not fit Parquet's 32 bits", batch.ErrOverflow, a.DataType(), value)
		}
	}
	return nil
}
