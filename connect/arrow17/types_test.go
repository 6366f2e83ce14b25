package arrow17_test

import (
	"reflect"
	"strings"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"
)

// tagType is an extension type that only v17 knows.
type (
	tagType  struct{ arrow.ExtensionBase }
	tagArray struct{ array.ExtensionArrayBase }
)

var tag = &tagType{arrow.ExtensionBase{Storage: arrow.BinaryTypes.String}}

func init() { must(0, arrow.RegisterExtensionType(tag)) }

func (*tagType) ArrayType() reflect.Type { return reflect.TypeFor[tagArray]() }
func (*tagType) ExtensionName() string   { return "tag" }
func (*tagType) Serialize() string       { return "colours" }
func (*tagType) ExtensionEquals(other arrow.ExtensionType) bool {
	return other.ExtensionName() == "tag"
}

func (t *tagType) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) { return t, nil }

func (a *tagArray) ValueStr(row int) string { return a.Storage().ValueStr(row) }

func fromJSON(mem memory.Allocator, t arrow.DataType, values string) arrow.Array {
	a, _, err := array.FromJSON(mem, t, strings.NewReader("["+strings.ReplaceAll(values, "'", `"`)+"]"))
	return must(a, err)
}

// specimens has four values of each type.
func specimens() map[arrow.DataType]string {
	const numbers, texts, lists = "1, 2, null, 4", "'a', 'more than twelve bytes', null, ''", "[1], [2, null], null, []"
	p, f, b := arrow.PrimitiveTypes, arrow.FixedWidthTypes, arrow.BinaryTypes
	members := []arrow.Field{{Name: "i", Type: p.Int32, Nullable: true}, {Name: "s", Type: b.String, Nullable: true}}
	words := &arrow.DictionaryType{IndexType: p.Int8, ValueType: b.String}
	all := map[arrow.DataType]string{
		arrow.Null: "null, null, null, null", f.Boolean: "true, false, null, true",
		b.String: texts, b.LargeString: texts, b.StringView: texts, tag: texts, words: texts,
		&arrow.FixedSizeBinaryType{ByteWidth: 2}: "'YWI=', 'Y2Q=', null, 'ZWY='",
		f.MonthInterval:                          "{'months': 1}, {'months': 2}, null, {'months': 4}",
		f.DayTimeInterval:                        "{'days': 1}, {'days': 2, 'milliseconds': 3}, null, {'days': 4}",
		f.MonthDayNanoInterval:                   "{'days': 1}, {'months': 2, 'nanoseconds': 3}, null, {'days': 4}",
		arrow.ListOf(p.Int32):                    lists, arrow.LargeListOf(p.Int32): lists, arrow.ListViewOf(p.Int32): lists, arrow.LargeListViewOf(p.Int32): lists,
		arrow.ListOf(words):                      "['a'], ['b', 'a'], null, []",
		arrow.ListOf(tag):                        "['a'], ['b', 'a'], null, []",
		arrow.FixedSizeListOf(2, p.Int32):        "[1, 2], [3, null], null, [5, 6]",
		arrow.StructOf(members...):               "{'i': 1, 's': 'a'}, {'i': null, 's': 'b'}, null, {'i': 4, 's': null}",
		arrow.MapOf(b.String, p.Int32):           "[{'key': 'a', 'value': 1}], [{'key': 'b', 'value': null}], null, []",
		arrow.RunEndEncodedOf(p.Int16, b.String): "'a', 'a', null, 'b'",

		arrow.SparseUnionOf(members, []int8{3, 7}): "[3, 1], [7, 'a'], [3, null], [7, 'b']",
		arrow.DenseUnionOf(members, []int8{3, 7}):  "[3, 1], [7, 'a'], [3, null], [7, 'b']",
	}
	for _, t := range []arrow.DataType{b.Binary, b.LargeBinary, b.BinaryView} {
		all[t] = "'YQ==', 'bW9yZSB0aGFuIHR3ZWx2ZSBieXRlcw==', null, ''"
	}
	for _, t := range []arrow.DataType{
		p.Int8, p.Int16, p.Int32, p.Int64, p.Uint8, p.Uint16, p.Uint32, p.Uint64, f.Float16, p.Float32, p.Float64,
		&arrow.Decimal128Type{Precision: 20, Scale: 2}, &arrow.Decimal256Type{Precision: 50, Scale: 3},
		p.Date32, p.Date64, f.Time32ms, f.Time64ns, f.Duration_us, f.Timestamp_s, &arrow.TimestampType{Unit: arrow.Nanosecond},
	} {
		all[t] = numbers
	}
	return all
}
