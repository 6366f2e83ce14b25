package native

import (
	"fmt"
	"reflect"
	"strings"
)

// maxStateBytes limits a state of fixed size, or one element of a state that is a slice.
const maxStateBytes = 4 << 10

// A Shape is the layout of an aggregate's state: one element, or a slice of any number.
// An element holds no pointers, so that it can lie in the budget's memory and be written to disk.
type Shape struct {
	Slice bool
	Size  int    // of an element in memory
	Spans []Span // its bytes without the padding, which differs among machines
	Bools []int  // its bytes that must be 0 or 1
	Text  string // such as []{int64 float64}
}

// A Span is some bytes of an element.
type Span struct{ From, To int }

func shapeOf(state reflect.Type) (s Shape, err error) {
	element := state
	if s.Slice = state.Kind() == reflect.Slice; s.Slice {
		element, s.Text = state.Elem(), "[]"
	}
	if s.Size = int(element.Size()); s.Size == 0 || s.Size > maxStateBytes {
		return s, fmt.Errorf("%s in its state has %d bytes, and must have from 1 to %d", element, s.Size, maxStateBytes)
	}
	text, refused := s.add(element, 0)
	if s.Text += text; refused != nil {
		return s, fmt.Errorf("its state %s cannot hold a %s: a state is made of numbers, bools, arrays and structs, "+
			"or is one slice of such values", state, refused)
	}
	return s, nil
}

// add adds a part of the element, and returns its text, or else the first type in it that is not allowed.
func (s *Shape) add(t reflect.Type, offset int) (text string, refused reflect.Type) {
	switch kind := t.Kind(); {
	case t.Size() == 0:
		return "{}", nil
	case t == timeType:
		return "", t
	case kind == reflect.Array:
		for i := 0; i < t.Len() && refused == nil; i++ {
			text, refused = s.add(t.Elem(), offset+i*int(t.Elem().Size()))
		}
		return fmt.Sprintf("[%d]%s", t.Len(), text), refused
	case kind == reflect.Struct:
		fields := make([]string, t.NumField())
		for i := 0; i < len(fields) && refused == nil; i++ {
			fields[i], refused = s.add(t.Field(i).Type, offset+int(t.Field(i).Offset))
		}
		return "{" + strings.Join(fields, " ") + "}", refused
	case kind == reflect.Bool:
		s.Bools, text = append(s.Bools, offset), "bool"
	case reflect.Int <= kind && kind <= reflect.Complex128 && kind != reflect.Uintptr:
		text = fmt.Sprint(strings.TrimRight(kind.String(), "0123456789"), t.Bits())
	default:
		return "", t
	}
	if last := len(s.Spans) - 1; last < 0 || s.Spans[last].To != offset {
		s.Spans = append(s.Spans, Span{From: offset})
	}
	s.Spans[len(s.Spans)-1].To = offset + int(t.Size())
	return text, nil
}

// Words returns how many words so many elements take.
func (s *Shape) Words(elements int) int { return (elements*s.Size + 7) / 8 }
