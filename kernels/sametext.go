package kernels

import "encoding/binary"

// Same marks the rows in which another list has the same string.
func (t *Texts) Same(dst Mask, other *Texts) {
	const short = 64 // bytes; a longer one repays a call
	dataA, dataB := t.Data, other.Data
	for i, starts := range blocks(t.Starts, 0) {
		n, same := len(starts), marks(0)
		ends, otherStarts, otherEnds := t.Ends[i<<6:][:n], other.Starts[i<<6:][:n], other.Ends[i<<6:][:n]
		for j, start := range starts {
			a, b := dataA[start:ends[j]], dataB[otherStarts[j]:otherEnds[j]]
			if len(a) != len(b) || len(a) < 16 || len(a) > short {
				same = same.andIf(string(a) == string(b))
				continue
			}
			differs := differ16(a[len(a)-16:], b[len(a)-16:])
			for ; len(a) > 16 && len(b) > 16; a, b = a[16:], b[16:] {
				differs |= differ16(a, b)
			}
			same = same.andIf(differs == 0)
		}
		dst[i] = same.word(n)
	}
}

// differ16 returns 0 if the first 16 bytes are the same.
func differ16(a, b []byte) uint64 {
	order := binary.LittleEndian
	return (order.Uint64(a[8:16]) ^ order.Uint64(b[8:16])) | (order.Uint64(a) ^ order.Uint64(b))
}
