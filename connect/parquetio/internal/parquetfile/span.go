package parquetfile

// A span is the rows from first up to, but not with, end.
type span struct{ first, end int64 }

func (s span) rows() int64              { return s.end - s.first }
func (s span) overlaps(other span) bool { return s.within(other).rows() > 0 }
func (s span) within(other span) span   { return span{max(s.first, other.first), min(s.end, other.end)} }
func (s span) plus(rows int64) span     { return span{s.first + rows, s.end + rows} }
