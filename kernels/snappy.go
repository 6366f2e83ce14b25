package kernels

import (
	"encoding/binary"
	"unsafe"
)

// Snappy is a sequence of elements, each a literal or a copy of earlier output, and on columns of
// numbers they are only a few bytes long. A decoder that takes them one by one waits for each tag
// to learn where the next is. This one goes over a stretch of input three times instead: it finds
// all the tags, computes all the addresses, and then only moves bytes. On Zen 4 that takes 1.4 ns
// for an element, against 3 to 5.

const (
	snappyStretch = 2048 // bytes of input
	snappyListed  = snappyStretch/2 + 64
	snappyReach   = 128 // how far an element may go past the stretch that it starts in
	snappyGroup   = 16  // elements
	snappyHistory = 64  // bytes of output that the assembly keeps in a register
)

// snappyLists describe the elements of a stretch. The generator has their offsets.
type snappyLists struct {
	tags, lows, highs, tops [snappyListed]uint8  // the first four bytes of each
	places                  [snappyListed]uint16 // in the stretch
	starts, sources, orders [snappyListed]uint32 // in the output, and in snappyOrders
	hard                    [snappyListed]uint8  // for the first of each group

	input [snappyStretch + 2*snappyReach]byte // a copy, which 32 bits can address from the output
}

// SnappyScratch is the spare capacity that [DecodeSnappy] needs to be fast.
const SnappyScratch = int(unsafe.Sizeof(snappyLists{})) + 2*snappyHistory

// snappyOrders has a row for each offset into the history, and row 0 for bytes from memory. From
// an element's length on, its row is the permutation that shifts that element into the history.
var snappyOrders = func() (rows [snappyHistory + 1][2 * snappyHistory]byte) {
	for offset := range rows {
		for i := range rows[offset] {
			if rows[offset][i] = byte(i); offset > 0 && i >= snappyHistory {
				rows[offset][i] = byte(snappyHistory - offset + (i-snappyHistory)%offset)
			}
		}
	}
	return rows
}()

// FastSnappy reports whether [DecodeSnappy] has assembly here. Without that, a library is faster.
func FastSnappy() bool { return active.Load().snappyFind != nil }

// DecodeSnappy fills dst from the elements of a Snappy block, which follow its length. It reports
// whether they are valid, and just fill it. It may overwrite all of dst's spare capacity.
func DecodeSnappy(dst, src []byte) bool {
	var lists *snappyLists
	var inputAt int
	r, room := active.Load(), dst[:cap(dst)]
	if r.snappyFind != nil && len(room)-len(dst) >= SnappyScratch && len(dst) < 1<<30 {
		at := len(dst) + snappyHistory
		at += int(-uintptr(unsafe.Pointer(&room[at])) & 63)
		lists, inputAt = (*snappyLists)(unsafe.Pointer(&room[at])), at+int(unsafe.Offsetof(lists.input))
	}
	orders, done := &snappyOrders[0][0], 0
	for len(src) > 0 {
		count := 0
		if n := min(snappyStretch, len(src)-snappyReach) &^ 63; lists != nil && n > 0 && done >= snappyHistory {
			found, used := r.snappyFind(nil, &src[0], &lists.tags[0], orders, n, 0, 0)
			if count = int(found); count >= snappyGroup {
				if count%snappyGroup != 0 {
					count -= count % snappyGroup
					used = uint64(lists.places[count])
				}
				end, wrong := r.snappyPlan(nil, nil, &lists.tags[0], nil, count, uint64(done), uint64(inputAt))
				if wrong != 0 || end > uint64(len(dst)) {
					return false
				}
				copy(lists.input[:], src[:used])
				r.snappyCopy(&dst[0], nil, &lists.tags[0], orders, count, 0, 0)
				done, src = int(end), src[used:]
				continue
			}
		}
		for ; count >= 0 && len(src) > 0; count-- {
			length, size := snappyElement(dst, done, src)
			if length == 0 {
				return false
			}
			done, src = done+length, src[size:]
		}
	}
	return done == len(dst)
}

// snappyElement decodes the element that src starts with to dst[at:], and returns its length there
// and its size in src. The length is 0 if it is not valid.
func snappyElement(dst []byte, at int, src []byte) (length, size int) {
	var head [8]byte
	copy(head[:], src)
	tag, word := uint64(head[0]), binary.LittleEndian.Uint64(head[:])>>8
	n, header := tag>>2+1, uint64(1)
	var offset uint64
	switch tag & 3 {
	case 0:
		if n > 60 {
			header += n - 60
			n = word&(1<<(8*(n-60))-1) + 1
		}
		if header+n > uint64(len(src)) || n > uint64(len(dst)-at) {
			return 0, 0
		}
		return copy(dst[at:], src[header:header+n]), int(header + n)
	case 1:
		n, offset, size = tag>>2&7+4, tag>>5<<8|word&0xff, 2
	case 2:
		offset, size = word&0xffff, 3
	default:
		offset, size = word&0xffffffff, 5
	}
	if size > len(src) || offset-1 >= uint64(at) || n > uint64(len(dst)-at) {
		return 0, 0
	}
	for from, end := at-int(offset), at+int(n); at < end; {
		at += copy(dst[at:end], dst[from:at])
	}
	return int(n), size
}
