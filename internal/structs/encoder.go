package structs

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/govalue"
)

// An Encoder makes Arrow columns of structs. It is safe for concurrent use.
type Encoder struct {
	Schema *arrow.Schema

	pointers bool // the rows are pointers to structs
	fields   []field
	encodes  []encode
}

// An encode returns an array of the cells, with a NULL for each that is absent.
type encode func(memory.Allocator, govalue.Cells) (arrow.ArrayData, error)

// NewEncoder returns an encoder of a struct type, or of pointers to one.
func NewEncoder(t reflect.Type) (*Encoder, error) {
	e := &Encoder{pointers: t.Kind() == reflect.Pointer}
	if e.pointers {
		t = t.Elem()
	}
	if !isRecord(t) {
		return nil, fmt.Errorf("%v is not a struct of columns", t)
	}
	columns, err := e.bind(target{Type: t})
	if err != nil {
		return nil, err
	}
	e.Schema = arrow.NewSchema(columns, nil)
	return e, nil
}

func (e *Encoder) bind(t target) (columns []arrow.Field, err error) {
	if e.fields, err = fieldsOf(t.Type); err != nil {
		return nil, err
	}
	taken := map[string]bool{}
	for _, f := range e.fields {
		if taken[f.column] {
			return nil, fmt.Errorf("%v has two fields for the column %q", t.Type, f.column)
		}
		typ, encode, err := newEncode(target{f.Type, f.tag, t.depth + 1})
		if err != nil {
			return nil, inField(f, err)
		}
		kind := f.Type.Kind()
		nullable := t.depth > 0 || kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || isSQLNull(f.Type)
		columns, e.encodes, taken[f.column] = append(columns, arrow.Field{Name: f.column, Type: typ, Nullable: nullable}), append(e.encodes, encode), true
	}
	return columns, nil
}

func inField(f field, err error) error {
	if err == errTooDeep { //nolint:errorlint // its path would be the same fields over and over
		return err
	}
	return fmt.Errorf("field %s: %w", f.Name, err)
}

var spareCells = sync.Pool{New: func() any { return new(govalue.Cells) }}

// withCells lends f an empty list.
func withCells(f func(*govalue.Cells) (arrow.ArrayData, error)) (arrow.ArrayData, error) {
	cells := spareCells.Get().(*govalue.Cells)
	defer spareCells.Put(cells)
	return f(cells)
}

// Column returns one column of the selected elements of a slice.
func (e *Encoder) Column(mem memory.Allocator, column int, slice reflect.Value, sel batch.Selection) (arrow.Array, error) {
	data, err := withCells(func(rows *govalue.Cells) (arrow.ArrayData, error) {
		if rows.SetSlice(slice, sel); e.pointers {
			if rows.SetTargets(*rows); rows.AnyAbsent() {
				return nil, fmt.Errorf("%w: a row is a nil pointer", batch.ErrCorrupt)
			}
		}
		return e.encodes[column](mem, e.fields[column].of(*rows))
	})
	if err != nil {
		return nil, err
	}
	defer data.Release()
	return array.MakeFromData(data), nil
}

func newEncode(from target) (arrow.DataType, encode, error) {
	switch kind := from.Kind(); {
	case from.depth > maxDepth:
		return nil, nil, errTooDeep
	case kind == reflect.Pointer:
		return encodeThrough(from.inner(from.Elem()), (*govalue.Cells).SetTargets)
	case isSQLNull(from.Type):
		return encodeThrough(from.inner(from.Field(0).Type), setValid)
	case isBytes(from.Type):
	case kind == reflect.Slice || kind == reflect.Array:
		return encodeLists(from)
	case kind == reflect.Map:
		return encodeMaps(from)
	case isRecord(from.Type) && from.tag == tag{}:
		return encodeStructs(from)
	}
	return encodeValues(from)
}

// encodeThrough encodes the cells that others lead to.
func encodeThrough(inner target, follow func(to *govalue.Cells, from govalue.Cells)) (arrow.DataType, encode, error) {
	typ, values, err := newEncode(inner)
	return typ, func(mem memory.Allocator, cells govalue.Cells) (arrow.ArrayData, error) {
		return withCells(func(inner *govalue.Cells) (arrow.ArrayData, error) {
			follow(inner, cells)
			return values(mem, *inner)
		})
	}, err
}

func setValid(values *govalue.Cells, sqlNulls govalue.Cells) {
	values.SetAll(sqlNulls.Field(0))
	valid := govalue.ViewCells[bool](sqlNulls.Field(1))
	for i := range sqlNulls.Len() {
		if p := valid.At(i); p != nil && !*p {
			values.Drop(i)
		}
	}
}

// A building is an array whose buffers and children are being made.
type building struct {
	mem      memory.Allocator
	rows     int
	nulls    int
	buffers  []*memory.Buffer
	children []arrow.ArrayData
}

// build returns an encode whose validity is that of the cells, and whose other parts come from fill.
func build(typ arrow.DataType, fill func(*building, govalue.Cells) error) (arrow.DataType, encode, error) {
	return typ, func(mem memory.Allocator, cells govalue.Cells) (arrow.ArrayData, error) {
		b := &building{mem: mem, rows: cells.Len(), buffers: make([]*memory.Buffer, 1, 3)}
		defer b.release()
		if cells.AnyAbsent() {
			for i := range b.rows {
				if cells.Absent(i) {
					b.setNull(i)
				}
			}
		}
		if err := fill(b, cells); err != nil {
			return nil, err
		}
		return array.NewData(typ, b.rows, b.buffers, b.children, b.nulls, 0), nil
	}, nil
}

func (b *building) allocate(bytes int) *memory.Buffer {
	buffer := memory.NewResizableBuffer(b.mem)
	buffer.Resize(bytes)
	return buffer
}

// add adds a buffer, which may be dirty.
func (b *building) add(bytes int) []byte {
	b.buffers = append(b.buffers, b.allocate(bytes))
	return b.buffers[len(b.buffers)-1].Bytes()
}

func addValues[T arrow.FixedWidthType](b *building, n int) []T {
	return arrow.GetData[T](b.add(n * int(reflect.TypeFor[T]().Size())))
}

func (b *building) addChild(values encode, cells govalue.Cells) error {
	child, err := values(b.mem, cells)
	if err == nil {
		b.children = append(b.children, child)
	}
	return err
}

// setNull must be called at most once for a row.
func (b *building) setNull(row int) {
	if b.nulls++; b.buffers[0] == nil {
		b.buffers[0] = b.allocate(int(bitutil.BytesForBits(int64(b.rows))))
		memory.Set(b.buffers[0].Bytes(), 0xff)
	}
	bitutil.ClearBit(b.buffers[0].Bytes(), row)
}

func (b *building) release() {
	for _, buffer := range b.buffers {
		if buffer != nil {
			buffer.Release()
		}
	}
	for _, child := range b.children {
		child.Release()
	}
}
