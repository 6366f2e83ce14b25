package meta

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"
)

// An Element is a node of a file's schema.
type Element struct {
	Name       string
	Repetition format.FieldRepetitionType
	Children   int
	HasType    bool
	Type       format.Type
	Length     int // of a FIXED_LEN_BYTE_ARRAY
	HasID      bool
	ID         int64
	Logical    Logical
}

// A Logical is an element's logical type, or the one that its converted type stands for.
type Logical struct {
	Kind             LogicalKind
	Precision, Scale int64          // of a decimal
	Bits             int            // of an integer
	Signed           bool           // likewise
	Unit             arrow.TimeUnit // of a time or timestamp
	UTC              bool           // likewise
}

// A LogicalKind is the number of a logical type in the format. Others than these may appear.
type LogicalKind int16

// The logical types.
const (
	None LogicalKind = iota
	String
	Map
	List
	Enum
	Decimal
	Date
	Time
	Timestamp
	Interval
	Integer
	Null
	JSON
	BSON
	UUID
	Float16

	Other LogicalKind = -1 // one that is read as it is stored, and whose order is unknown
)

var converted = map[deprecated.ConvertedType]Logical{
	deprecated.UTF8: {Kind: String}, deprecated.Enum: {Kind: Enum}, deprecated.Json: {Kind: JSON}, deprecated.Bson: {Kind: BSON},
	deprecated.Map: {Kind: Map}, deprecated.MapKeyValue: {Kind: Map}, deprecated.List: {Kind: List},
	deprecated.Decimal: {Kind: Decimal}, deprecated.Date: {Kind: Date}, deprecated.Interval: {Kind: Interval},

	deprecated.TimeMillis:      {Kind: Time, Unit: arrow.Millisecond, UTC: true},
	deprecated.TimeMicros:      {Kind: Time, Unit: arrow.Microsecond, UTC: true},
	deprecated.TimestampMillis: {Kind: Timestamp, Unit: arrow.Millisecond, UTC: true},
	deprecated.TimestampMicros: {Kind: Timestamp, Unit: arrow.Microsecond, UTC: true},

	deprecated.Uint8: {Kind: Integer, Bits: 8}, deprecated.Int8: {Kind: Integer, Bits: 8, Signed: true},
	deprecated.Uint16: {Kind: Integer, Bits: 16}, deprecated.Int16: {Kind: Integer, Bits: 16, Signed: true},
	deprecated.Uint32: {Kind: Integer, Bits: 32}, deprecated.Int32: {Kind: Integer, Bits: 32, Signed: true},
	deprecated.Uint64: {Kind: Integer, Bits: 64}, deprecated.Int64: {Kind: Integer, Bits: 64, Signed: true},
}

func (d *Decoder) element() (e Element) {
	var legacy Logical
	var precision, scale int64
	for id := range d.fields(4) {
		switch id {
		case 1:
			e.Type, e.HasType = format.Type(d.int()), true
		case 2:
			e.Length = int(d.int())
		case 3:
			e.Repetition = format.FieldRepetitionType(d.int())
		case 4:
			e.Name = string(d.bytes())
		case 5:
			e.Children = d.size()
		case 6:
			legacy = converted[deprecated.ConvertedType(d.int())]
		case 7:
			scale = d.int()
		case 8:
			precision = d.int()
		case 9:
			e.ID, e.HasID = d.int(), true
		case 10:
			e.Logical = d.logical()
		}
	}
	if e.Logical.Kind == None {
		e.Logical = legacy
		e.Logical.Precision, e.Logical.Scale = precision, scale
	}
	return e
}

func (d *Decoder) logical() (l Logical) {
	for member := range d.fields() {
		l.Kind = LogicalKind(member)
		for id := range d.fields() {
			switch timed := l.Kind == Time || l.Kind == Timestamp; {
			case l.Kind == Decimal && id == 1:
				l.Scale = d.int()
			case l.Kind == Decimal && id == 2:
				l.Precision = d.int()
			case l.Kind == Integer && id == 1:
				l.Bits = int(d.int())
			case l.Kind == Integer && id == 2:
				l.Signed = d.bool()
			case timed && id == 1:
				l.UTC = d.bool()
			case timed && id == 2:
				l.Unit = arrow.TimeUnit(d.member()) // both count milli, micro and nano from 1
			}
		}
	}
	return l
}
