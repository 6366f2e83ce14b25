package page

import (
	"encoding/binary"
	"math"
	"sort"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/connect/parquetio/internal/meta"
	"github.com/volley-arrow/volley/kernels"
)

// runs are values in the format's hybrid of repeats and bit packing, listed so that any is at hand.
type runs struct {
	data  []byte
	width int
	list  []run // and then one that starts at the end
}

type run struct {
	first int32 // the number of its first value
	at    int32 // where its packed values start or, if negative, the complement of its one value
}

func (r run) repeats() bool { return r.at < 0 }

// parse lists the runs of the first count values, which have width bits.
func (r *runs) parse(arena *batch.Arena, data []byte, width, count int) error {
	if width > 32 {
		return meta.Corrupt("packed values have %d bits", width)
	}
	r.data, r.width, r.list = data, width, r.list[:0]
	for first, at := 0, 0; ; {
		n := len(r.list)
		if n == cap(r.list) {
			if err := batch.Resize(arena, &r.list, max(n+1, min(count/128, len(data)))); err != nil {
				return err
			}
		}
		if r.list = r.list[:n+1]; first == count {
			r.list[n] = run{first: int32(count)}
			return nil
		}
		header, size := binary.Uvarint(data[at:])
		if at += size; size <= 0 || header < 2 || header > math.MaxUint32 {
			return meta.Corrupt("runs end after %d of %d values", first, count)
		}
		length, bits := int(min(header>>1, uint64(count-first))), int64(width)
		if header&1 == 0 {
			size = (width + 7) / 8
			r.list[n] = run{int32(first), ^int32(min(kernels.BitsAt(data[at:], 0, 8*size), math.MaxInt32))}
		} else { // the last run may lack its padding
			length = min(8*length, count-first)
			bits *= int64(length)
			r.list[n], size = run{int32(first), int32(at)}, int(min((bits+7)/8, math.MaxInt32))
		}
		if size > len(data)-at {
			return meta.Corrupt("a run of %d values is cut short", length)
		}
		first, at = first+length, at+size
	}
}

// find returns the run that has a value.
func (r *runs) find(value int) int {
	return sort.Search(len(r.list), func(i int) bool { return int(r.list[i].first) > value }) - 1
}

// uniform returns the value that all are, if the runs show that there is one.
func (r *runs) uniform() (value int32, ok bool) {
	list := r.list[:len(r.list)-1]
	for _, run := range list {
		if !run.repeats() || run.at != list[0].at {
			return 0, false
		}
		value = ^run.at
	}
	return value, true
}

// slack is the room that unpack needs beyond the values: it starts at a whole byte, and writes whole vectors.
const slack = 8 + 16

// unpack returns n values from one on, in a part of buffer, which has room for slack more.
func (r *runs) unpack(buffer []int32, from, n int) []int32 {
	i := r.find(from)
	skew := (from - int(r.list[i].first)) & 7
	dst := buffer
	for next, end := from-skew, from+n; next < end; i++ {
		run, count := r.list[i], min(int(r.list[i+1].first), end)-next
		if run.repeats() {
			kernels.Fill(dst[:count], ^run.at)
		} else {
			kernels.Unpack(dst[:(count+15)&^15], r.data[int(run.at)+(next-int(run.first))/8*r.width:], r.width)
		}
		dst, next = dst[count:], next+count
	}
	return buffer[skew : skew+n]
}

// pick sets dst to the values at some places after from, which do not descend.
func (r *runs) pick(dst []int32, from int, places []int32) {
	list := r.list[r.find(from+int(places[0])):]
	for i, place := range places {
		place += int32(from)
		for list[1].first <= place {
			list = list[1:]
		}
		if run := list[0]; run.repeats() {
			dst[i] = ^run.at
		} else {
			dst[i] = int32(kernels.BitsAt(r.data[run.at:], int(place-run.first)*r.width, r.width))
		}
	}
}

// mask returns values of one bit as a mask, in a buffer of the arena.
func (r *runs) mask(arena *batch.Arena) (kernels.Mask, error) {
	count := int(r.list[len(r.list)-1].first)
	words, err := batch.Alloc[uint64](arena, kernels.MaskWords(count)+1)
	if err != nil {
		return nil, err
	}
	clear(words)
	const step = 56
	for i, run := range r.list[:len(r.list)-1] {
		if run.at < ^1 {
			return words, meta.Corrupt("a value of one bit is %d", ^run.at)
		}
		for at, end := int(run.first), int(r.list[i+1].first); at < end && run.at != ^0; at += step {
			n := min(step, end-at)
			bits := uint64(1)<<n - 1
			if !run.repeats() {
				bits = kernels.BitsAt(r.data[run.at:], at-int(run.first), n)
			}
			words[at>>6] |= bits << (at & 63)
			words[at>>6+1] |= bits >> (64 - at&63)
		}
	}
	return words[:kernels.MaskWords(count)], nil
}
