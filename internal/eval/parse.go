package eval

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// The causes for which a cast rejects a value. One that is out of range is an overflow as well.
var (
	errSyntax    = fmt.Errorf("%w: the text cannot be read as that type", batch.ErrInvalidCast)
	errCastRange = fmt.Errorf("%w: %w", batch.ErrInvalidCast, errRange)
)

// A reader takes text apart from the left. After a mismatch it is bad, and what it gives is arbitrary.
type reader struct {
	text []byte
	bad  bool
}

// skip takes one byte, if it is the given one.
func (r *reader) skip(b byte) bool {
	found := len(r.text) > 0 && r.text[0] == b
	if found {
		r.text = r.text[1:]
	}
	return found
}

// digits takes all the digits that come next.
func (r *reader) digits() []byte {
	n := 0
	for n < len(r.text) && r.text[n]-'0' <= 9 {
		n++
	}
	digits := r.text[:n]
	r.text = r.text[n:]
	return digits
}

// number takes from least to most digits, whose value may not be above limit.
func (r *reader) number(least, most int, limit int64) (value int64) {
	n, text := 0, r.text
	for ; n < len(text) && n < most && text[n]-'0' <= 9; n++ {
		value = 10*value + int64(text[n]-'0')
	}
	r.text, r.bad = text[n:], r.bad || n < least || value > limit
	return value
}

// sign takes a sign, if there is one.
func (r *reader) sign() int64 {
	if r.skip('-') {
		return -1
	}
	r.skip('+')
	return 1
}

func (r *reader) done() bool { return !r.bad && len(r.text) == 0 }

// parseShort reads the usual number, of up to 18 digits with perhaps a minus and a point. It returns them, and how many follow the point.
func parseShort(text []byte) (digits int64, scale int, ok bool) {
	sign, point := int64(1), -1
	if len(text) > 1 && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	for i, b := range text {
		if b-'0' <= 9 {
			digits = 10*digits + int64(b-'0')
		} else if b != '.' || point >= 0 {
			return 0, 0, false
		} else {
			point, scale = i, len(text)-1-i
		}
	}
	return sign * digits, scale, len(text) <= 18 && len(text) > min(point+1, 1)
}

// parseScaled reads a number, which may have a point and an exponent, in steps of 10^-scale.
func parseScaled(text []byte, scale int) (kernels.Int128, error) {
	if digits, own, ok := parseShort(text); ok && own <= scale && scale <= 18 {
		return kernels.Product(digits, int64(powersOfTen[scale-own].Lo)), nil
	}
	r := reader{text: text}
	sign, whole := r.sign(), r.digits()
	var fraction []byte
	if r.skip('.') {
		fraction = r.digits()
	}
	kept := int64(len(whole) + scale) // the digits before the rounding
	if len(r.text) > 0 && (r.skip('e') || r.skip('E')) {
		kept += r.sign() * r.number(1, 18, 1e18)
	}
	if !r.done() || len(whole)+len(fraction) == 0 {
		return kernels.Int128{}, errSyntax
	}
	// The digits gather in 64 bits, and move on to 128 before those are full.
	var value kernels.Int128
	low, lowDigits, fits, roundsUp := uint64(0), 0, true, false
	flush := func(zeros int) {
		if value != (kernels.Int128{}) {
			shifted, ok := value.Mul(powersOfTen[zeros])
			value, fits = shifted, fits && ok
		}
		sum, ok := value.Add(kernels.Int128{Lo: low})
		value, fits, low, lowDigits = sum, fits && ok, 0, 0
	}
	for _, digits := range [2][]byte{whole, fraction} {
		if 0 <= kept && kept < int64(len(digits)) {
			roundsUp = digits[kept] >= '5'
		}
		for _, digit := range digits[:min(max(kept, 0), int64(len(digits)))] {
			if low, lowDigits = 10*low+uint64(digit-'0'), lowDigits+1; lowDigits == 18 {
				flush(lowDigits)
			}
		}
		kept -= int64(len(digits))
	}
	if roundsUp {
		low++
	}
	if flush(lowDigits); kept > 0 {
		fits = fits && (kept <= MaxDigits || value == kernels.Int128{})
		flush(int(min(kept, MaxDigits)))
	}
	switch {
	case !fits:
		return kernels.Int128{}, errCastRange
	case sign < 0:
		return value.Neg(), nil
	}
	return value, nil
}

func parseFloat(text []byte, bits int) (float64, error) {
	if digits, scale, ok := parseShort(text); ok && bits == 64 && digits != 0 && max(digits, -digits) <= 1<<53 {
		return float64(digits) / float64(powersOfTen[scale].Lo), nil // both are exact, so only the quotient is rounded
	}
	f, err := strconv.ParseFloat(string(text), bits)
	switch {
	case len(text) > 2 && (text[1]|0x20 == 'x' || text[2]|0x20 == 'x') || bytes.IndexByte(text, '_') >= 0: // Go's own forms
		return 0, errSyntax
	case err == nil:
		return f, nil
	case errors.Is(err, strconv.ErrRange):
		return 0, errCastRange
	}
	return 0, errSyntax
}

// parseBool gives 0 or 1.
func parseBool(text []byte) (int64, error) {
	for i, word := range [...]string{"false", "true", "f", "t", "0", "1", "no", "yes", "n", "y"} {
		if len(word) == len(text) && bytes.EqualFold(text, []byte(word)) {
			return int64(i % 2), nil
		}
	}
	return 0, errSyntax
}
