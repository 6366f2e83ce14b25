package eval

import (
	"bytes"
	"unicode/utf8"
)

// This file holds the functions that cut text off at some other text.

func trimLeft(s []byte, r *row) (from, to int) { return trimmed(s, r, false), len(s) }

func trimRight(s []byte, r *row) (from, to int) { return 0, len(s) - trimmed(s, r, true) }

func trim(s []byte, r *row) (from, to int) {
	from = trimmed(s, r, false)
	return from, len(s) - trimmed(s[from:], r, true)
}

// trimmed returns how many bytes at the start of s, or at its end, are among those to trim: spaces, or the second argument.
func trimmed(s []byte, r *row, fromEnd bool) (size int) {
	for size < len(s) {
		unit := s[size : size+1]
		if fromEnd {
			unit = s[len(s)-size-1 : len(s)-size]
		}
		switch {
		case len(r.args) == 1 && unit[0] != ' ':
			return size
		case len(r.args) == 1:
			size++
			continue
		case unit[0] < utf8.RuneSelf || !r.runes:
		case fromEnd:
			at, _ := backward(s[:len(s)-size], 1, true)
			unit = s[at : len(s)-size]
		default:
			width, _ := forward(s[size:], 1, true)
			unit = s[size : size+width]
		}
		if !bytes.Contains(r.text(1), unit) {
			break
		}
		size += len(unit)
	}
	return size
}

// splitPart counts the parts between separators from 1 at the start, or from -1 at the end. One that is not there is empty.
func splitPart(s []byte, r *row) (from, to int) {
	separator, n := r.text(1), r.integer(2)
	if len(separator) == 0 && (n == 1 || n == -1) {
		return 0, len(s)
	} else if len(separator) == 0 {
		return 0, 0
	}
	if n < 0 {
		n += int64(bytes.Count(s, separator)) + 2
	}
	for ; n > 0; n-- {
		switch at := bytes.Index(s[from:], separator); {
		case n == 1 && at < 0:
			return from, len(s)
		case n == 1:
			return from, from + at
		case at < 0:
			return 0, 0
		default:
			from += at + len(separator)
		}
	}
	return 0, 0
}
