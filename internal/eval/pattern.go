package eval

import (
	"bytes"
	"fmt"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/ast"
)

// maxPattern limits the bytes of a pattern, and so the work for each byte of text.
const maxPattern = 1 << 16

// withPattern completes a function whose second argument is a constant that compile turns into a kernel.
// A literal is checked at once, and a parameter when a row first needs it.
func withPattern(e *Expr, compile func(pattern []byte) (kernel, error)) (*Expr, error) {
	checked := func(pattern []byte) (kernel, error) {
		if len(pattern) > maxPattern {
			return nil, fmt.Errorf("the pattern has more than %d bytes", maxPattern)
		}
		return compile(pattern)
	}
	switch pattern := e.args[1]; {
	case !pattern.constant:
		return nil, fmt.Errorf("%s is no constant, which a pattern must be", pattern)
	case pattern.op != ast.Literal:
		e.CanFail = true
	case !pattern.value.null:
		if _, err := checked([]byte(pattern.value.text)); err != nil {
			return nil, err
		}
	}
	e.slow, e.scalars = true, true
	e.newKernel = func() kernel {
		var compiled kernel
		return func(c *call) (err error) {
			if compiled == nil {
				if compiled, err = checked(bytes.Clone(c.inputs[1].At(0))); err != nil {
					return fmt.Errorf("%w: %w", batch.ErrInvalidPlan, err)
				}
			}
			return compiled(c)
		}
	}
	return e.seal(), nil
}
