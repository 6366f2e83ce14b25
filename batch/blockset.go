package batch

import "slices"

// A blockSet is the blocks of an arena. The first few need no map, which a small query would feel.
type blockSet struct {
	few     [16]*byte
	classes [16]sizeClass
	count   int
	more    map[*byte]sizeClass
}

func (s *blockSet) add(block *byte, class sizeClass) {
	if s.count < len(s.few) {
		s.few[s.count], s.classes[s.count] = block, class
		s.count++
		return
	}
	if s.more == nil {
		s.more = map[*byte]sizeClass{}
	}
	s.more[block] = class
}

func (s *blockSet) remove(block *byte) (class sizeClass, ok bool) {
	if i := slices.Index(s.few[:s.count], block); i >= 0 {
		s.count--
		class, s.classes[i] = s.classes[i], s.classes[s.count]
		s.few[i], s.few[s.count] = s.few[s.count], nil
		return class, true
	}
	class, ok = s.more[block]
	delete(s.more, block)
	return class, ok
}

// drain hands over every block, and empties the set.
func (s *blockSet) drain(put func(sizeClass, *byte)) {
	for i, block := range s.few[:s.count] {
		put(s.classes[i], block)
	}
	for block, class := range s.more {
		put(class, block)
	}
	*s = blockSet{}
}
