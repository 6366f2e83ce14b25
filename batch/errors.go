package batch

import (
	"errors"
)

// The kinds of failure, for [errors.Is]. Package volley exports the same values.
var (
	ErrInvalidPlan  = errors.New("invalid plan")
	ErrOverflow     = errors.New("overflow")
	ErrDivideByZero = errors.New("division by zero")
	ErrInvalidCast  = errors.New("invalid cast")
	ErrUnsorted     = errors.New("input is not sorted")
	ErrCorrupt      = errors.New("corrupt data")
	ErrMemoryLimit  = errors.New("memory limit exceeded")
	ErrSpillLimit   = errors.New("spill limit exceeded")
)
