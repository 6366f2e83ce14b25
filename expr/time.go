package expr

// Year is the year of a date, or of a timestamp in its zone, as an int64.
func (e Expr) Year() Expr { return call("year", e) }
