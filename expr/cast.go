package expr

import (
	"github.com/apache/arrow-go/v18/arrow"
)

// Cast converts e to another flat type. Numbers and durations round half away from zero, and
// times round down. A value that does not convert is ErrInvalidCast, and if it is out of range also ErrOverflow.
func (e Expr) Cast(t arrow.DataType) Expr { return e.cast("cast", t) }

// TryCast is like Cast, but gives NULL for a value that does not convert.
func (e Expr) TryCast(t arrow.DataType) Expr { return e.cast("try_cast", t) }

func (e Expr) cast(op string, t arrow.DataType) Expr {
	cast := call(op, e)
	cast.node().Type = t
	return cast
}
