package bloom

import "github.com/volley-arrow/volley/batch"

// Folded returns a filter of at most so many bytes, but at least 4, that passes all that f does.
// It is f itself if that is small enough, and else takes memory from the arena, which may be nil.
func (f *Filter) Folded(arena *batch.Arena, bytes int) (*Filter, error) {
	shift := 0
	for len(f.words)>>shift > max(bytes/4, 1) {
		shift++
	}
	if shift == 0 {
		return f, nil
	}
	words, err := batch.Alloc[uint32](arena, len(f.words)>>shift)
	if err != nil {
		return nil, err
	}
	clear(words)
	for i, word := range f.words { // a key's word is given by the top bits of its hash
		words[i>>shift] |= word
	}
	return &Filter{f.seed, words}, nil
}
