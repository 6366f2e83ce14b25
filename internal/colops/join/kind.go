package join

// A Kind says which rows a join gives.
type Kind uint8

// The kinds. Package volley exports and describes them.
const (
	Inner Kind = iota
	Left
	Right
	Full
	Semi
	Anti
	NotIn
	Cross
	In

	Kinds // their number
)

func (k Kind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "not in", "cross", "in"}[k]
}

// Pairs reports whether the join gives pairs of rows, rather than only testing its left ones.
func (k Kind) Pairs() bool { return k <= Full || k == Cross }

// A Lone says which rows of one side come out by themselves, with NULLs for the other side.
type Lone uint8

// The choices of rows.
const (
	None Lone = iota
	Matched
	Unmatched
	All
)

// Lone returns the rows of the left and of the right side that come out by themselves.
func (k Kind) Lone(marked bool) [2]Lone {
	switch {
	case marked:
		return [2]Lone{All, None}
	case k == Left || k == Anti || k == NotIn:
		return [2]Lone{Unmatched, None}
	case k == Right:
		return [2]Lone{None, Unmatched}
	case k == Full:
		return [2]Lone{Unmatched, Unmatched}
	case k == Semi || k == In:
		return [2]Lone{Matched, None}
	}
	return [2]Lone{}
}

// NeedsUnmatched reports whether a row counts though it matches nothing.
func (l Lone) NeedsUnmatched() bool { return l == Unmatched || l == All }
