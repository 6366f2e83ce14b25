package expr

import "github.com/volley-arrow/volley/internal/ast"

// Like matches all of e with a pattern in which % is any text, _ is one code point, and \ escapes what follows it.
func (e Expr) Like(pattern string) Expr { return e.LikeExpr(Lit(pattern)) }

// ILike is [Expr.Like], ignoring case.
func (e Expr) ILike(pattern string) Expr { return e.ILikeExpr(Lit(pattern)) }

// LikeExpr is Like with a pattern that reads no column, such as a [Param].
func (e Expr) LikeExpr(pattern Expr) Expr { return call("like", e, pattern) }

// ILikeExpr is ILike with a pattern that reads no column, such as a [Param].
func (e Expr) ILikeExpr(pattern Expr) Expr { return call("ilike", e, pattern) }

// StartsWith is true where e has a prefix.
func (e Expr) StartsWith(prefix any) Expr { return call("starts_with", e, prefix) }

// EndsWith is true where e has a suffix.
func (e Expr) EndsWith(suffix any) Expr { return call("ends_with", e, suffix) }

// Contains is true where part occurs in e.
func (e Expr) Contains(part any) Expr { return call("contains", e, part) }

// Position is where part first occurs in e, counted from 1, or 0 if it does not.
func (e Expr) Position(part any) Expr { return call("position", e, part) }

// RegexpMatches is true where a part of e matches a pattern of package regexp, which reads no column.
func (e Expr) RegexpMatches(pattern any) Expr { return call("regexp_matches", e, pattern) }

// RegexpExtract is a group of the first match, 0 being all of it. It is NULL without a match, or if the group has no part in it.
func (e Expr) RegexpExtract(pattern any, group int) Expr {
	return call("regexp_extract", e, pattern, group)
}

// RegexpReplace replaces every match. In the replacement, $1 and ${name} stand for groups, as in package regexp.
func (e Expr) RegexpReplace(pattern, replacement any) Expr {
	return call("regexp_replace", e, pattern, replacement)
}

// Substr is up to so many code points of e, from a position that counts from 1 at the start, or from -1 at the end.
// A negative number of them is taken before that position.
func (e Expr) Substr(from1, runes int) Expr { return e.SubstrExpr(from1, runes) }

// SubstrExpr is Substr with integers that may be computed.
func (e Expr) SubstrExpr(from1, runes any) Expr { return call("substr", e, from1, runes) }

// Length counts the code points of a string, the bytes of a binary value, or the elements of a list or a map.
func (e Expr) Length() Expr { return call("length", e) }

// ByteLength counts the bytes of a string or a binary value.
func (e Expr) ByteLength() Expr { return call("byte_length", e) }

// Upper changes each code point to its upper case.
func (e Expr) Upper() Expr { return call("upper", e) }

// Lower changes each code point to its lower case.
func (e Expr) Lower() Expr { return call("lower", e) }

// Trim removes spaces from both ends, or else the code points that are in the given texts.
func (e Expr) Trim(cutset ...any) Expr { return e.trim("trim", cutset) }

// TrimLeft is like Trim, for the start.
func (e Expr) TrimLeft(cutset ...any) Expr { return e.trim("ltrim", cutset) }

// TrimRight is like Trim, for the end.
func (e Expr) TrimRight(cutset ...any) Expr { return e.trim("rtrim", cutset) }

func (e Expr) trim(op string, cutset []any) Expr {
	if cutset = ast.Spread(cutset); len(cutset) == 0 {
		return call(op, e)
	}
	return call(op, e, Lit(cutset[0]).Concat(cutset[1:]...))
}

// Replace replaces each occurrence of old, from the left. An empty one never occurs.
func (e Expr) Replace(old, replacement any) Expr { return call("replace", e, old, replacement) }

// SplitPart is one of the parts between separators, counted from 1 at the start or from -1 at the end.
// It is empty if there is no such part.
func (e Expr) SplitPart(separator, part any) Expr { return call("split_part", e, separator, part) }

// Concat is e followed by the values, or NULL if any is.
func (e Expr) Concat(values ...any) Expr {
	if values = ast.Spread(values); len(values) == 0 {
		return e
	}
	return call("||", append([]any{e}, values...)...)
}

// ConcatWith joins the values that are not NULL, with a separator between them.
func ConcatWith(separator any, values ...any) Expr {
	return call("concat_ws", append([]any{separator}, ast.Spread(values)...)...)
}
