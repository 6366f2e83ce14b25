package scan

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/fault"
)

// nullPartition is the value in the name of a folder that stands for NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// maxKeys limits the partition columns, each of which has a value for every file.
const maxKeys = 256

// PartitionType sets the type of a column that folders give, as in month=01. Without it, the type is the first
// of int64, date32 and boolean that would write every value just as it stands, or else string (or binary).
func PartitionType(key string, t arrow.DataType) Option {
	return func(info *Info) {
		types := map[string]arrow.DataType{}
		maps.Copy(types, info.partitionTypes)
		types[key], info.partitionTypes = t, types
	}
}

// addPartitions adds a field for each key in the files' folders, unless the files have a column of that name.
func (s *fileSource) addPartitions(fields []arrow.Field, parts []*part) ([]arrow.Field, error) {
	keys, texts, err := partitionsOf(parts)
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(s.info.partitionTypes)) {
		if t := s.info.partitionTypes[key]; texts[key] == nil {
			return nil, fmt.Errorf("%s: PartitionType: no folder's name starts with %q", s.info.Name, key+"=")
		} else if t == nil || batch.IsOpaque(t) || t.ID() == arrow.NULL {
			return nil, fmt.Errorf("%s: PartitionType: %q cannot have the type %v", s.info.Name, key, t)
		}
	}
	s.folders = map[int]*batch.Vector{}
	for _, key := range keys {
		field := slices.IndexFunc(fields, func(f arrow.Field) bool { return f.Name == key })
		if field < 0 {
			field, fields = len(fields), append(fields, arrow.Field{Name: key, Type: arrow.Null, Nullable: true})
		}
		f := &fields[field]
		if f.Type.ID() == arrow.NULL {
			if f.Type = s.info.partitionTypes[key]; f.Type == nil {
				f.Type = inferType(texts[key])
			}
		}
		for i, p := range parts {
			if p.field(field) != absent {
				texts[key][i] = nullPartition // the file's own column counts
			}
		}
		if s.folders[field], err = parsePartitions(*f, texts[key], parts); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// partitionsOf returns the keys in the order in which they first appear, and each one's value for each file.
func partitionsOf(parts []*part) (keys []string, texts map[string][]string, err error) {
	unescape := func(text string) string {
		if plain, err := url.PathUnescape(text); err == nil {
			return plain
		}
		return text
	}
	texts = map[string][]string{}
	for i, p := range parts {
		for folder := range strings.SplitSeq(p.Folders, "/") {
			key, value, ok := strings.Cut(folder, "=")
			if key = unescape(key); !ok || key == "" {
				continue
			}
			if texts[key] == nil {
				if len(keys) == maxKeys {
					return nil, nil, p.named(fmt.Errorf("folders of the form key=value have more than %d different keys", maxKeys))
				}
				keys, texts[key] = append(keys, key), slices.Repeat([]string{nullPartition}, len(parts))
			}
			texts[key][i] = unescape(value)
		}
	}
	return keys, texts, nil
}

func inferType(texts []string) arrow.DataType {
	texts = slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return text == nullPartition })
	all := func(rewrite func(string) string) bool {
		return len(texts) > 0 && !slices.ContainsFunc(texts, func(text string) bool { return rewrite(text) != text })
	}
	switch { // a text that does not parse is written as some other value
	case all(func(text string) string { n, _ := strconv.ParseInt(text, 10, 64); return strconv.FormatInt(n, 10) }):
		return arrow.PrimitiveTypes.Int64
	case all(func(text string) string { day, _ := time.Parse(time.DateOnly, text); return day.Format(time.DateOnly) }):
		return arrow.FixedWidthTypes.Date32
	case all(func(text string) string { return strconv.FormatBool(text == "true") }):
		return arrow.FixedWidthTypes.Boolean
	case slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }):
		return arrow.BinaryTypes.Binary
	}
	return arrow.BinaryTypes.String
}

// parsePartitions returns a vector on the Go heap, with a row for each file.
func parsePartitions(field arrow.Field, texts []string, parts []*part) (*batch.Vector, error) {
	t := batch.ValueType(field.Type)
	b := array.NewBuilder(memory.NewGoAllocator(), t)
	for i, text := range texts {
		var err error
		if text == nullPartition {
			b.AppendNull()
		} else if plain, ok := b.(interface{ AppendString(string) }); ok { // text is not base64, nor Arrow's word for NULL
			plain.AppendString(text)
		} else if fault.Guard(&err, nil, func() error { return b.AppendValueFromString(text) }); err != nil {
			return nil, parts[i].named(fmt.Errorf("%w: %q in its folder's name is no value for column %q of type %s", batch.ErrInvalidCast, text, field.Name, t))
		}
	}
	if _, err := batch.NewImporter(nil, t); err != nil {
		return nil, fmt.Errorf("column %q: %w", field.Name, err)
	}
	return vectorOf(b.NewArray())
}
