package parquetfile_test

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// fields is a Thrift structure. Its values are bool, int8, int32, int64, string, fields and list.
type (
	fields map[int16]any
	list   []any
)

// at follows the numbers of fields, and places in lists, to a structure.
func (f fields) at(path ...int) fields {
	var value any = f
	for _, step := range path {
		if l, ok := value.(list); ok {
			value = l[step]
		} else {
			value = value.(fields)[int16(step)]
		}
	}
	return value.(fields)
}

// chunk and statistics return those of a footer.
func (f fields) chunk(group, column int) fields      { return f.at(4, group, 1, column) }
func (f fields) statistics(group, column int) fields { return f.chunk(group, column).at(3, 12) }

func decodeThrift(data []byte) (f fields, size int) {
	r := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	return decodeValue(r, thrift.STRUCT).(fields), r.BytesRead()
}

func decodeValue(r thrift.Reader, t thrift.Type) any {
	switch t {
	case thrift.TRUE, thrift.FALSE:
		return must(r.ReadBool())
	case thrift.I8:
		return must(r.ReadInt8())
	case thrift.I16, thrift.I32:
		return must(r.ReadInt32())
	case thrift.I64:
		return must(r.ReadInt64())
	case thrift.BINARY:
		return string(must(r.ReadBytes()))
	case thrift.LIST:
		header := must(r.ReadList())
		l := make(list, header.Size)
		for i := range l {
			l[i] = decodeValue(r, header.Type)
		}
		return l
	}
	f, id := fields{}, int16(0)
	for field := must(r.ReadField()); field.Type != thrift.STOP; field = must(r.ReadField()) {
		if !field.Delta {
			id = 0
		}
		if id += field.ID; field.Type > thrift.FALSE {
			f[id] = decodeValue(r, field.Type)
		} else {
			f[id] = field.Type == thrift.TRUE
		}
	}
	return f
}

func encodeThrift(value any) (t thrift.Type, data []byte) {
	switch v := value.(type) {
	case bool:
		if v {
			return thrift.TRUE, nil
		}
		return thrift.FALSE, nil
	case int8:
		return thrift.I8, []byte{byte(v)}
	case int:
		return thrift.I32, binary.AppendVarint(nil, int64(v))
	case int32:
		return encodeThrift(int(v))
	case int64:
		return thrift.I64, binary.AppendVarint(nil, v)
	case string:
		return thrift.BINARY, append(binary.AppendUvarint(nil, uint64(len(v))), v...)
	case list:
		data = binary.AppendUvarint([]byte{0xf0 | byte(thrift.STRUCT)}, uint64(len(v)))
		for _, element := range v {
			t, encoded := encodeThrift(element)
			if data[0] = 0xf0 | byte(t); t <= thrift.FALSE {
				encoded = []byte{byte(t)}
			}
			data = append(data, encoded...)
		}
		return thrift.LIST, data
	}
	for _, id := range slices.Sorted(maps.Keys(value.(fields))) {
		t, encoded := encodeThrift(value.(fields)[id])
		data = append(binary.AppendVarint(append(data, byte(t)), int64(id)), encoded...)
	}
	return thrift.STRUCT, append(data, 0)
}

func (f fields) bytes() []byte {
	_, data := encodeThrift(f)
	return data
}

// A crafted file is one whose footer, and what that points to, can be changed.
type crafted struct {
	body   []byte
	footer fields
}

func takeApart(file []byte) *crafted {
	start := len(file) - 8 - int(binary.LittleEndian.Uint32(file[len(file)-8:]))
	footer, _ := decodeThrift(file[start:])
	return &crafted{slices.Clone(file[:start]), footer}
}

func (c *crafted) bytes() []byte { return withFooter(c.body, c.footer.bytes()) }

func withFooter(body, footer []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(slices.Concat(body, footer), uint32(len(footer))), "PAR1"...)
}

// The fields of a column chunk that hold the offsets of its indexes. Their sizes follow.
const offsetIndex, columnIndex = 4, 6

func (c *crafted) changeIndex(chunk fields, which int16, change func(index fields)) {
	index, _ := decodeThrift(c.body[chunk[which].(int64):])
	change(index)
	c.setIndex(chunk, which, index)
}

func (c *crafted) setIndex(chunk fields, which int16, index fields) {
	chunk[which], chunk[which+1] = int64(len(c.body)), len(index.bytes())
	c.body = append(c.body, index.bytes()...)
}

// Numbers of the format.
const (
	int32Type, int96Type, byteArrayType                = 1, 3, 6
	required, optionalField, repeated                  = 0, 1, 2
	plainEncoding, rle, bitPacked, deltas, rleAndCodes = 0, 3, 4, 5, 8
)

// dataPage returns a page of version 1, with changes to its header.
func dataPage(entries, encoding int, body string, changes ...func(header fields)) []byte {
	header := fields{1: 0, 2: len(body), 3: len(body), 5: fields{1: entries, 2: encoding, 3: rle, 4: rle}}
	for _, change := range changes {
		change(header)
	}
	return append(header.bytes(), body...)
}

func dictionaryPage(entries int, body string) []byte {
	return append(fields{1: 2, 2: len(body), 3: len(body), 7: fields{1: entries, 2: plainEncoding}}.bytes(), body...)
}

// levels returns a run of one for each digit, after their size.
func levels(digits string) string {
	data := binary.LittleEndian.AppendUint32(nil, uint32(2*len(digits)))
	for _, digit := range digits {
		data = append(data, 2, byte(digit-'0'))
	}
	return string(data)
}

func int32s(values ...int32) string {
	return string(must(binary.Append(nil, binary.LittleEndian, values)))
}

// craft returns a file with one column, v, in one row group.
func craft(physical, repetition int, rows, entries int64, pages ...[]byte) *crafted {
	body := slices.Concat(pages...)
	chunk := fields{1: physical, 2: list{plainEncoding}, 3: list{"v"}, 4: 0, 5: entries, 6: int64(len(body)), 7: int64(len(body)), 9: int64(4)}
	return &crafted{append([]byte("PAR1"), body...), fields{
		1: 1, 2: list{fields{4: "root", 5: 1}, fields{1: physical, 3: repetition, 4: "v"}}, 3: rows,
		4: list{fields{1: list{fields{2: int64(0), 3: chunk}}, 2: int64(len(body)), 3: rows}},
	}}
}
