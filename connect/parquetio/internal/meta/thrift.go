// Package meta decodes the Thrift structures of a Parquet file, as far as a reader uses them.
//
// The wire format and the enumerations are parquet-go's. Its structures are not used: they cannot
// tell an absent null count or checksum from zero, and its decoder allocates whatever length a
// list claims and recurses without a limit. Here a list grows only as its elements arrive.
//
// Decoded strings and byte slices point into the input.
package meta

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/parquet-go/parquet-go/encoding/thrift"

	"github.com/volley-arrow/volley/batch"
)

// Corrupt returns an error of the kind [batch.ErrCorrupt].
func Corrupt(format string, args ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{batch.ErrCorrupt}, args...)...)
}

// ErrCut means that a structure goes on past the bytes that were given.
var ErrCut = errors.New("it is cut short")

// maxDepth limits how deeply Thrift values nest. Those of the format reach 7.
const maxDepth = 32

var compact thrift.CompactProtocol

// A Decoder reads one structure at a time. The zero Decoder is ready to use.
//
// After its first error it reads zeros and empty lists, so callers check once, at the end.
type Decoder struct {
	in      thrift.BytesReader
	pending thrift.Type // of the value that comes next, or STOP once that has been read
	inList  bool
	depth   int
	err     error
}

func (d *Decoder) start(data []byte) {
	if d.in == nil {
		d.in = compact.NewReaderFromBytes(nil)
	}
	d.in.ResetBytes(data)
	d.pending, d.depth, d.err = thrift.STRUCT, 0, nil
}

func (d *Decoder) finish(what string) error {
	switch {
	case d.err == nil:
		return nil
	case errors.Is(d.err, io.EOF) || errors.Is(d.err, io.ErrUnexpectedEOF):
		d.err = ErrCut
	}
	return Corrupt("%s: %w", what, d.err)
}

func (d *Decoder) fail(err error) {
	if d.err == nil {
		d.err = err
	}
}

// take reports whether the next value has a type, and if so counts it as read. A field of another
// type is left to be skipped: some writers have put their own data under numbers that are now in use.
func (d *Decoder) take(t thrift.Type) bool {
	if d.err != nil || d.pending != t {
		return false
	}
	d.pending = thrift.STOP
	return true
}

func (d *Decoder) descend() {
	if d.depth++; d.depth > maxDepth {
		d.fail(fmt.Errorf("it nests more than %d levels deep", maxDepth))
	}
}

// fields yields the numbers of a structure's fields, and skips those that the caller does not read.
// The required ones, which are below 64, must be there.
func (d *Decoder) fields(required ...int16) iter.Seq[int16] {
	return func(yield func(int16) bool) {
		var seen uint64
		if d.take(thrift.STRUCT) {
			d.descend()
			for id := int16(0); d.nextField(&id) && yield(id); d.skip() {
				if d.pending == thrift.STOP {
					seen |= 1 << uint16(id)
				}
			}
			d.depth--
		}
		for _, id := range required {
			if seen>>id&1 == 0 && d.err == nil {
				d.err = fmt.Errorf("a structure lacks its field %d", id)
			}
		}
	}
}

func (d *Decoder) nextField(id *int16) bool {
	if d.err != nil {
		return false
	}
	field, err := d.in.ReadField()
	if d.fail(err); !field.Delta {
		*id = 0
	}
	*id += field.ID
	d.pending, d.inList = field.Type, false
	return d.err == nil && field.Type != thrift.STOP
}

// elements yields once for each element of a list, and skips those that the caller does not read.
func (d *Decoder) elements(yield func() bool) {
	if d.take(thrift.LIST) || d.take(thrift.SET) {
		list, err := d.in.ReadList()
		d.fail(err)
		d.repeat(int(list.Size), yield, list.Type)
	}
}

func (d *Decoder) repeat(times int, yield func() bool, types ...thrift.Type) {
	d.descend()
	for i := 0; i < times*len(types) && d.err == nil; i++ {
		if d.pending, d.inList = types[i%len(types)], true; d.pending == thrift.STOP {
			d.fail(errors.New("a list has elements of no type"))
		} else if yield() {
			d.skip()
		}
	}
	d.depth--
}

func (d *Decoder) skip() {
	switch d.pending {
	case thrift.STOP:
	case thrift.TRUE, thrift.FALSE:
		d.bool()
	case thrift.I8, thrift.I16, thrift.I32, thrift.I64:
		d.int()
	case thrift.DOUBLE:
		read(d, thrift.DOUBLE, thrift.BytesReader.ReadFloat64)
	case thrift.BINARY:
		d.bytes()
	case thrift.LIST, thrift.SET:
		for range d.elements {
		}
	case thrift.MAP:
		m := read(d, thrift.MAP, thrift.BytesReader.ReadMap)
		d.repeat(int(m.Size), func() bool { return true }, m.Key, m.Value)
	case thrift.STRUCT:
		for range d.fields() {
		}
	default:
		d.fail(fmt.Errorf("a value has the unknown Thrift type %d", d.pending))
	}
}

func read[T any](d *Decoder, t thrift.Type, method func(thrift.BytesReader) (T, error)) (value T) {
	if d.take(t) {
		value, d.err = method(d.in)
	}
	return value
}

func (d *Decoder) bool() bool {
	switch t := d.pending; {
	case t != thrift.TRUE && t != thrift.FALSE:
		return false
	case d.inList:
		return read(d, t, thrift.BytesReader.ReadBool)
	default:
		return d.take(t) && t == thrift.TRUE
	}
}

// int reads an integer of any size.
func (d *Decoder) int() int64 {
	switch d.pending {
	case thrift.I8:
		return int64(read(d, thrift.I8, thrift.BytesReader.ReadInt8))
	case thrift.I16, thrift.I32:
		return int64(read(d, d.pending, thrift.BytesReader.ReadInt32))
	}
	return read(d, thrift.I64, thrift.BytesReader.ReadInt64)
}

// bytes returns nil only if the value is not a byte string.
func (d *Decoder) bytes() []byte { return read(d, thrift.BINARY, thrift.BytesReader.ReadBytes) }

// size reads a number that cannot be negative, and that fits 31 bits.
func (d *Decoder) size() int {
	n := d.int()
	if n < 0 || n != int64(int32(n)) {
		d.fail(fmt.Errorf("a size or count is %d", n))
		return 0
	}
	return int(n)
}

// member returns the number of the field that a union of empty structures has, or 0.
func (d *Decoder) member() (member int16) {
	for id := range d.fields() {
		member = id
	}
	return member
}
