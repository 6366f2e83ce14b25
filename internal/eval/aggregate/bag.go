package aggregate

import (
	"iter"
	"math"

	"github.com/volley-arrow/volley/batch"
)

// A bag is every value of a group, in a chain of chunks that grow in size. The state is the addresses
// of the last chunk, of its first free word and of its end. A chunk starts with the address of the one
// before, with how often each of its values counts, and with its length once it is closed.
// A value is its word, and then the address of its whole if the domain has those.
// Only a chunk whose values count once has room left.
type bag struct {
	domain
	scattered
}

const (
	lastChunk, nextWord, endOfChunk = 0, 1, 2 // the words of the state
	before, weightOf, lengthOf      = 0, 1, 2 // the words that a chunk starts with
	chunkHeader                     = 3

	smallestChunk, largestChunk = 8, 1024 // values
)

func (bag) Empty() []uint64 { return make([]uint64, 3) }

// stride returns the words of one value.
func (a bag) stride() int { return 1 + a.wholes() }

// chunks yields the words of each chunk, and their weight.
func (bag) chunks(s Column, state []uint64) iter.Seq2[[]uint64, *uint64] {
	return func(yield func([]uint64, *uint64) bool) {
		for at := state[lastChunk]; at != 0; {
			chunk := s.all.heap.at(at)
			length := chunk[lengthOf]
			if at == state[lastChunk] {
				length = state[nextWord] - at - chunkHeader
			}
			if at = chunk[before]; !yield(chunk[chunkHeader:][:length], &chunk[weightOf]) {
				return
			}
		}
	}
}

// extend starts a chunk, with room for twice the values of the last one, or for those that are wanted.
func (a bag) extend(s Column, state []uint64, weight uint64, wanted int) error {
	if last := state[lastChunk]; last != 0 {
		chunk := s.all.heap.at(last)
		if chunk[lengthOf] = state[nextWord] - last - chunkHeader; weight == 1 {
			wanted = max(wanted, 2*int(chunk[lengthOf])/a.stride())
		}
	}
	size := chunkHeader + min(wanted, largestChunk)*a.stride()
	at, err := s.all.alloc(size)
	if err == nil {
		chunk := s.all.heap.at(at)
		chunk[before], chunk[weightOf] = state[lastChunk], weight
		state[lastChunk], state[nextWord], state[endOfChunk] = at, at+chunkHeader, at+uint64(size)
	}
	return err
}

// claim returns room for one or more of the values that are wanted.
func (a bag) claim(s Column, state []uint64, weight uint64, wanted int) ([]uint64, error) {
	if state[nextWord] == state[endOfChunk] || weight != 1 {
		if err := a.extend(s, state, weight, wanted); err != nil {
			return nil, err
		}
	}
	words := min(uint64(wanted*a.stride()), state[endOfChunk]-state[nextWord])
	room := s.all.heap.at(state[nextWord])[:words]
	state[nextWord] += words
	return room, nil
}

// append adds n values of one weight.
func (a bag) append(s Column, state []uint64, weight uint64, n int, at func(i int) value) error {
	for i := 0; i < n; {
		room, err := a.claim(s, state, weight, n-i)
		for ; len(room) > 0 && err == nil; room, i = room[a.stride():], i+1 {
			v := at(i)
			if room[0] = uint64(v.word); a.continues(v.word) {
				room[1] = 0
				err = s.all.setText(&room[1], v.whole)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendWords is append for a domain without wholes.
func (a bag) appendWords(s Column, state []uint64, weight uint64, words []uint64) error {
	for len(words) > 0 {
		room, err := a.claim(s, state, weight, len(words))
		if err != nil {
			return err
		}
		words = words[copy(room, words):]
	}
	return nil
}

func (a bag) valueAt(s Column, words []uint64, i int) value {
	v := value{word: int64(words[i*a.stride()])}
	if a.continues(v.word) {
		v.whole = s.all.heap.text(words[2*i+1])
	}
	return v
}

func (a bag) Add(s Column, ids []int32, args []*batch.Vector) error {
	all, h := a.split(args[0], s.all.arena, &s.all.work.words), &s.all.heap
	if id := commonID(ids); id != Skip && a.wholes() == 0 {
		return a.appendWords(s, s.Of(id), 1, batch.View[uint64](all.words))
	}
	stride := uint64(a.stride())
	for row, id := range ids {
		if id == Skip {
			continue
		}
		state := s.Of(id)[:3]
		if state[nextWord] == state[endOfChunk] {
			if err := a.extend(s, state, 1, smallestChunk-chunkHeader); err != nil {
				return err
			}
		}
		room := h.at(state[nextWord])
		state[nextWord] += stride
		if room[0] = uint64(all.words[row]); stride > 1 && a.continues(all.words[row]) {
			room[1] = 0
			if err := s.all.setText(&room[1], all.at(row).whole); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a bag) Merge(dst Column, ids []int32, src Column, from []int32) (err error) {
	for i, id := range ids {
		for words, weight := range a.chunks(src, src.Of(from[i])) {
			if a.wholes() == 0 {
				err = a.appendWords(dst, dst.Of(id), *weight, words)
			} else {
				err = a.append(dst, dst.Of(id), *weight, len(words)/2, func(j int) value { return a.valueAt(src, words, j) })
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (a bag) Repeat(s Column, from int, times []int64) error {
	for i, factor := range times {
		state := s.Of(int32(from + i))
		state[endOfChunk] = state[nextWord]
		for _, weight := range a.chunks(s, state) {
			if err := repeatRows(weight, factor); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a bag) write(w *writer, s Column, state []uint64) {
	for words, weight := range a.chunks(s, state) {
		w.number(uint64(len(words) / a.stride()))
		if w.number(*weight); a.wholes() == 0 {
			w.words(words)
			continue
		}
		for i := range len(words) / 2 {
			w.value(a.domain, a.valueAt(s, words, i))
		}
	}
}

func (a bag) read(s Column, r *reader) error {
	return r.each(func(id int32) (err error) {
		for r.more() && err == nil {
			n, weight := r.number(1, largestChunk), r.number(1, math.MaxInt64)
			err = a.append(s, s.Of(id), weight, int(n), func(int) value { return r.value(a.domain, 0) })
		}
		return err
	})
}
