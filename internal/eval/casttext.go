package eval

import (
	"bytes"
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

var (
	errNotUTF8 = fmt.Errorf("%w: the bytes are not UTF-8", batch.ErrInvalidCast)
	errWidth   = fmt.Errorf("%w: the type has another width", batch.ErrInvalidCast)
)

func betweenTexts(from, to arrow.DataType) *Expr {
	fixed, isFixed := to.(*arrow.FixedSizeBinaryType)
	if !isFixed && (isString(from) || !isString(to)) {
		return &Expr{kernel: passOn}
	}
	return &Expr{CanFail: true, slow: true, kernel: func(c *call) error {
		v := c.inputs[0]
		for i := range c.n {
			if isFixed && len(v.At(i)) != fixed.ByteWidth {
				c.reject(i, errWidth)
			} else if !isFixed && !utf8.Valid(v.At(i)) {
				c.reject(i, errNotUTF8)
			}
		}
		return passOn(c)
	}}
}

func toText(from arrow.DataType) (e *Expr, err error) {
	if familyOf(from) == instant {
		_, err = newClock(from)
	}
	return &Expr{slow: true, newKernel: func() kernel {
		format, most := formatterOf(from)
		return func(c *call) error {
			c.out.StartText(c.n)
			for row := range c.counting(c.mask()).Marked() {
				if err := c.out.Grow(most); err != nil {
					return err
				}
				c.out.EndText(row, format(c.out.Data, c.inputs[0], row))
			}
			return nil
		}
	}}, err
}

func fromText(to arrow.DataType) (e *Expr, err error) {
	e = &Expr{CanFail: true, slow: true}
	switch familyOf(to) {
	case boolean:
		e.kernel = func(c *call) error {
			kernels.InRange(c.out.MakeBits(c.n), parseEach(c, batch.Scratch(c.arena, &c.integers, c.n), parseBool), 1, 1, nil)
			return nil
		}
	case float:
		bits := bitWidth(to)
		e.kernel = func(c *call) error {
			parseEach(c, c.floats(bits), func(text []byte) (float64, error) { return parseFloat(text, max(bits, 32)) })
			c.settleFloats(bits)
			return nil
		}
	case exact:
		scale := Scale(to)
		e.kernel = parseIntegers(to, func(text []byte) (kernels.Int128, error) { return parseScaled(text, scale) })
	case timeOfDay:
		tick := int64(tick(to))
		e.kernel = parseIntegers(to, func(text []byte) (kernels.Int128, error) {
			nanos, ok := parseTimeOfDay(text)
			return kernels.Wide(nanos / tick), unless(ok, errSyntax)
		})
	case duration:
		tick := tick(to)
		e.kernel = parseIntegers(to, func(text []byte) (kernels.Int128, error) {
			d, err := time.ParseDuration(string(text))
			return kernels.Wide(d.Round(tick) / tick), unless(err == nil, errSyntax)
		})
	default:
		var k clock
		k, err = newClock(to)
		e.newKernel = func() kernel {
			k, isDate := k, to.ID() != arrow.TIMESTAMP
			return parseIntegers(to, func(text []byte) (kernels.Int128, error) {
				m, ok := parseMoment(text)
				if !ok {
					return kernels.Int128{}, errSyntax
				}
				ticks, fits := k.ticksOf(m, isDate)
				return kernels.Wide(ticks), unless(fits, errCastRange)
			})
		}
	}
	return e, err
}

// ticksOf returns the value of a moment, or of its date as it was written.
func (k *clock) ticksOf(m moment, dateOnly bool) (int64, bool) {
	switch {
	case dateOnly:
		return k.ticks(m.days, 0)
	case m.local:
		return k.join(m.days, m.nanos)
	}
	return k.ticks(m.days, m.nanos-m.offset*second)
}

func unless(ok bool, cause error) error {
	if ok {
		return nil
	}
	return cause
}

// parseIntegers returns the kernel that reads a type which is held in integers.
func parseIntegers(to arrow.DataType, parse func([]byte) (kernels.Int128, error)) kernel {
	kind := batch.KindOf(to)
	lo, hi := Limits(to)
	return func(c *call) error {
		for i, value := range parseEach(c, c.wide(), parse) {
			if !within(value, lo, hi) {
				c.reject(i, errCastRange)
			}
		}
		c.settleWide(kind)
		return nil
	}
}

// parseEach reads the rows that count, without the spaces around them, into dst.
func parseEach[T kernels.Value](c *call, dst []T, parse func([]byte) (T, error)) []T {
	clear(dst)
	for row := range c.counting(c.mask()).Marked() {
		text := c.inputs[0].At(row)
		if len(text) > 0 && (text[0] <= ' ' || text[len(text)-1] <= ' ') {
			text = bytes.Trim(text, " \t\r\n")
		}
		var err error
		if dst[row], err = parse(text); err != nil {
			c.reject(row, err)
		}
	}
	return dst
}
