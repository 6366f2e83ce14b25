package parquetfile

import "regexp"

// faults are the known mistakes of the program that wrote a file.
type faults struct {
	// Before 1.2.9, parquet-mr left the header of a dictionary out of its chunk's size.
	overrun int64
	// Before version 4, Arrow's C++ writer compared the bytes of decimals wrongly.
	decimalBounds bool
	// arrow-go loses the bounds of a page that has an empty string when it merges them into those
	// of the chunk, and may miss that string in the page's own minimum.
	textBounds bool
}

var (
	earlyJava = regexp.MustCompile(`^parquet-mr($| version 1\.[0-2]\.)`)
	earlyCPP  = regexp.MustCompile(`^parquet-cpp(-arrow)? version [0-3]\.`)
	arrowGo   = regexp.MustCompile(`^parquet-go version `)
)

func faultsOf(createdBy string) faults {
	f := faults{decimalBounds: earlyCPP.MatchString(createdBy), textBounds: arrowGo.MatchString(createdBy)}
	if earlyJava.MatchString(createdBy) {
		f.overrun = 100
	}
	return f
}
