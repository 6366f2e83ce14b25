package expr

// Like matches all of e with a pattern in which % is any text, _ is one code point, and \ escapes what follows it.
func (e Expr) Like(pattern string) Expr { return call("like", e, pattern) }

// Substr is up to so many code points of e, from a position that counts from 1 at the start, or from -1 at the end.
// A negative number of them is taken before that position.
func (e Expr) Substr(from1, runes int) Expr { return call("substr", e, from1, runes) }
