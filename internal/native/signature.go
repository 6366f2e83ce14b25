package native

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
)

// A Declaration is what the user says of a function or an aggregate, besides its Go types.
type Declaration struct {
	Name       string
	Takes      []arrow.DataType
	Returns    arrow.DataType
	NeverFails bool
	Version    uint32
	Funcs      []any // the user's, to be checked for nil
}

// A Signature is a declaration with its types.
type Signature struct {
	Declaration
	Params []Type
	Result Type
	Err    error // why it cannot be used; building an expression cannot fail, so binding reports it
}

func (d Declaration) sign(result Type, params ...Type) Signature {
	s := Signature{Declaration: d, Params: params, Result: result}
	s.Err = s.settle()
	return s
}

func (s *Signature) settle() error {
	switch {
	case s.Name == "":
		return errors.New("it needs a name")
	case slices.ContainsFunc(s.Funcs, func(f any) bool { return reflect.ValueOf(f).IsNil() }):
		return errors.New("a Go function that it was given is nil")
	case len(s.Takes) > 0 && len(s.Takes) != len(s.Params):
		return fmt.Errorf("expr.Takes has %d types, for %d arguments", len(s.Takes), len(s.Params))
	}
	takes := make([]arrow.DataType, len(s.Params))
	copy(takes, s.Takes)
	for i := range s.Params {
		if err := s.Params[i].declare(takes[i], "Takes"); err != nil {
			return fmt.Errorf("argument %d: %w", i+1, err)
		}
	}
	if err := s.Result.declare(s.Returns, "Returns"); err != nil {
		return fmt.Errorf("the result: %w", err)
	}
	return nil
}
