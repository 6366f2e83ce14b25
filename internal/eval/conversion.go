package eval

import (
	"errors"

	"github.com/volley-arrow/volley/kernels"
)

// A Conversion is what [Comparable] did to a value, in a form that another process can repeat.
// It has a fixed size. The zero Conversion does nothing.
type Conversion struct {
	ToFloat bool
	Scale   int32          // of the decimal that it is turned into,
	Factor  kernels.Int128 // by multiplying with this, unless it is zero
}

// Converted returns the column that e is, or is a conversion of.
func (e *Expr) Converted() (column int, c Conversion, ok bool) {
	if e.op != "" {
		column, ok = e.Column()
		return column, c, ok
	}
	if c.ToFloat = len(e.args) != 2; !c.ToFloat {
		c.Scale, c.Factor = int32(Scale(e.Type)), e.args[1].value.integer
	}
	column, ok = e.args[0].Column()
	repeated, err := c.Apply(e.args[0])
	return column, c, ok && err == nil && repeated.id == e.id
}

// Apply converts a value. It fails if Comparable would never do that to one of its type.
func (c Conversion) Apply(e *Expr) (*Expr, error) {
	const maxScale = 2 * MaxDigits
	switch f := familyOf(e.Type); {
	case c == Conversion{}:
		return e, nil
	case c == Conversion{ToFloat: true} && f == exact:
		return toFloat64(e), nil
	case !c.ToFloat && c.Factor.Compare(kernels.Int128{}) > 0 && -maxScale <= c.Scale && c.Scale <= maxScale &&
		(f == exact || f == instant || f == timeOfDay || f == duration):
		return rescale(e, DecimalType(MaxDigits, int(c.Scale)), c.Factor, saturating), nil
	}
	return nil, errors.New("its conversion does not suit its type")
}
