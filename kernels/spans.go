package kernels

// SpanSlack is how far past its limit [ListSpans] may write.
const SpanSlack = 4

// ListSpans lists up to limit of the places in some spans, from a span on, each beside the number of
// its span. It returns their count and the first span that is not done, and shortens that one.
func ListSpans(spans, places []int32, limit int, starts, counts []int32, from int) (n, next int) {
	starts = starts[:len(counts)]
	for next = from; next < len(counts); next++ {
		span, start, count := int32(next), starts[next], int(counts[next])
		if count <= SpanSlack && n+count <= limit { // most are short, and take no branch on their length
			s, p := spans[n:n+SpanSlack], places[n:n+SpanSlack]
			s[0], s[1], s[2], s[3] = span, span, span, span
			p[0], p[1], p[2], p[3] = start, start+1, start+2, start+3
			n += count
			continue
		}
		taken := min(count, limit-n)
		Fill(spans[n:n+taken], span)
		Count(places[n:n+taken], int(start))
		if n += taken; taken < count {
			starts[next], counts[next] = start+int32(taken), int32(count-taken)
			break
		}
	}
	return n, next
}

// NumberRuns gives each of one or more rows the number of its run, counting from first, and returns, in starts,
// the first row of each run. Bit i of tied says that rows i and i+1 are in one run.
func NumberRuns(numbers, starts []int32, tied Mask, first int32) []int32 {
	numbers[0], starts[0] = first, 0
	run := 0
	for i, block := range blocks(numbers[1:], 0) {
		differs := ^tied[i]
		for j := range block {
			starts[run+1] = int32(i<<6 + j + 1)
			run += int(differs & 1)
			block[j], differs = first+int32(run), differs>>1
		}
	}
	return starts[:run+1]
}
