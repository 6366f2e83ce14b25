package eval

import (
	"bytes"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// This file holds the functions that build text from other texts.

func concat(out *batch.Vector, r *row) ([]byte, error) {
	size := 0
	for arg := range r.args {
		size += len(r.text(arg))
	}
	if err := out.Grow(size); err != nil {
		return nil, err
	}
	data := out.Data
	for arg := range r.args {
		data = append(data, r.text(arg)...)
	}
	return data, nil
}

// bindConcatWith joins the arguments that are not NULL, after the first, with that between them.
func bindConcatWith(op string, args []*Expr) (*Expr, error) {
	if err := accept(args, aText); err != nil {
		return nil, err
	}
	return (&Expr{Type: resultText(args), op: op, args: args, seesNulls: true, slow: true, kernel: func(c *call) error {
		c.out.StartText(c.n)
		separator, values := c.inputs[0].Flat(), c.inputs[1:]
		for row := range c.n {
			size := 0
			for _, v := range values {
				if !v.IsNull(row) {
					size += len(separator.At(row)) + len(v.Flat().At(row))
				}
			}
			if err := c.out.Grow(size); err != nil {
				return err
			}
			data, between := c.out.Data, []byte(nil)
			for _, v := range values {
				if !v.IsNull(row) {
					data, between = append(append(data, between...), v.Flat().At(row)...), separator.At(row)
				}
			}
			c.out.EndText(row, data)
		}
		c.out.Restrict(separator.Valid)
		return nil
	}}).seal(), nil
}

func replace(out *batch.Vector, r *row) ([]byte, error) {
	s, old, replacement := r.text(0), r.text(1), r.text(2)
	size := int64(len(s))
	if len(old) > 0 && len(replacement) > len(old) {
		size += int64(bytes.Count(s, old)) * int64(len(replacement)-len(old))
	}
	if err := out.Grow(int(min(size, math.MaxInt))); err != nil {
		return nil, err
	}
	data := out.Data
	for len(old) > 0 {
		at := bytes.Index(s, old)
		if at < 0 {
			break
		}
		data, s = append(append(data, s[:at]...), replacement...), s[at+len(old):]
	}
	return append(data, s...), nil
}
