package expr

// Neg is -e, of a number or a duration. An integer gives int64.
func (e Expr) Neg() Expr { return call("neg", e) }

// Abs is e without its sign, with the types of Neg. An unsigned integer gives uint64.
func (e Expr) Abs() Expr { return call("abs", e) }

// Sign is -1, 0 or 1: an int64, or a float64 for a float.
func (e Expr) Sign() Expr { return call("sign", e) }

// Round rounds half away from zero, to so many digits after the point, or before it if they are negative.
// Integers and decimals round exactly, and a decimal's scale shrinks to those digits.
func (e Expr) Round(digits int) Expr { return call("round", e, digits) }

// Floor rounds down to a whole number, with the types of Round.
func (e Expr) Floor() Expr { return call("floor", e) }

// Ceil rounds up to a whole number, with the types of Round.
func (e Expr) Ceil() Expr { return call("ceil", e) }

// Trunc rounds toward zero to a whole number, with the types of Round.
func (e Expr) Trunc() Expr { return call("trunc", e) }

// Sqrt is the square root. That of a negative number is NaN.
func (e Expr) Sqrt() Expr { return call("sqrt", e) }

// Cbrt is the cube root.
func (e Expr) Cbrt() Expr { return call("cbrt", e) }

// Pow is e to a power.
func (e Expr) Pow(exponent any) Expr { return call("pow", e, exponent) }

// Exp is the exponential function.
func (e Expr) Exp() Expr { return call("exp", e) }

// Ln is the natural logarithm.
func (e Expr) Ln() Expr { return call("ln", e) }

// Log2 is the binary logarithm.
func (e Expr) Log2() Expr { return call("log2", e) }

// Log10 is the decimal logarithm.
func (e Expr) Log10() Expr { return call("log10", e) }

// Sin is the sine of an angle in radians.
func (e Expr) Sin() Expr { return call("sin", e) }

// Cos is the cosine of an angle in radians.
func (e Expr) Cos() Expr { return call("cos", e) }

// Tan is the tangent of an angle in radians.
func (e Expr) Tan() Expr { return call("tan", e) }

// Asin is the inverse of Sin.
func (e Expr) Asin() Expr { return call("asin", e) }

// Acos is the inverse of Cos.
func (e Expr) Acos() Expr { return call("acos", e) }

// Atan is the inverse of Tan.
func (e Expr) Atan() Expr { return call("atan", e) }

// Atan2 is the angle of the point (x, e).
func (e Expr) Atan2(x any) Expr { return call("atan2", e, x) }

// Sinh is the hyperbolic sine.
func (e Expr) Sinh() Expr { return call("sinh", e) }

// Cosh is the hyperbolic cosine.
func (e Expr) Cosh() Expr { return call("cosh", e) }

// Tanh is the hyperbolic tangent.
func (e Expr) Tanh() Expr { return call("tanh", e) }

// Degrees converts from radians.
func (e Expr) Degrees() Expr { return call("degrees", e) }

// Radians converts from degrees.
func (e Expr) Radians() Expr { return call("radians", e) }

// IsNaN is true where e is not a number.
func (e Expr) IsNaN() Expr { return call("is_nan", e) }

// IsFinite is true where e is neither NaN nor an infinity.
func (e Expr) IsFinite() Expr { return call("is_finite", e) }

// BitAnd is e & v, on 64 bits of two's complement. It gives int64, or uint64 if both are unsigned.
func (e Expr) BitAnd(v any) Expr { return call("bit_and", e, v) }

// BitOr is e | v, with the types of BitAnd.
func (e Expr) BitOr(v any) Expr { return call("bit_or", e, v) }

// BitXor is e ^ v, with the types of BitAnd.
func (e Expr) BitXor(v any) Expr { return call("bit_xor", e, v) }

// BitNot inverts all 64 bits.
func (e Expr) BitNot() Expr { return call("bit_not", e) }

// ShiftLeft is e << bits, which drops the bits that leave the 64. A negative count drops them all.
func (e Expr) ShiftLeft(bits any) Expr { return call("shift_left", e, bits) }

// ShiftRight is like ShiftLeft, for e >> bits. It keeps the sign.
func (e Expr) ShiftRight(bits any) Expr { return call("shift_right", e, bits) }
