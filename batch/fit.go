package batch

// Fit returns how many rows of some flat vectors, from a row on and up to most, take about so many bytes.
// It is at least 1.
func Fit(vectors []*Vector, from, most, bytes int) int {
	rowBytes := 1
	for _, v := range vectors {
		rowBytes += max(v.Kind.Width(), 1)
	}
	most = min(most, max(bytes/rowBytes, 1))
	for _, v := range vectors {
		if v.Kind != Bytes {
			continue
		}
		left, starts := bytes, v.Starts[from:from+most]
		for i, end := range v.Ends[from : from+most] {
			if left -= int(end - starts[i]); left < 0 {
				most = max(i, 1)
				break
			}
		}
	}
	return most
}

// FitRows returns how many of the first listed rows of some vectors a [Store] holds in so many bytes,
// and their size. If that is none, it returns the size of the first.
func FitRows(vectors []*Vector, rows []int32, bytes int) (count, size int) {
	fixed, hasText := 0, false
	for _, v := range vectors {
		if fixed += max(v.Kind.Width(), 1); v.Kind == Bytes {
			fixed, hasText = fixed+7, true
		}
	}
	if fixed = max(fixed, 1); !hasText {
		count = min(len(rows), max(bytes, 0)/fixed)
		return count, max(count, 1) * fixed
	}
	for _, row := range rows {
		next := fixed
		for _, v := range vectors {
			if v.Kind == Bytes && !v.IsNull(int(row)) {
				next += len(v.Flat().At(int(row)))
			}
		}
		if size+next > bytes {
			return count, max(size, next*(1-min(count, 1)))
		}
		count, size = count+1, size+next
	}
	return count, size
}
