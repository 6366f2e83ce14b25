package arrow17

// What the two versions have in common.
type (
	counted interface {
		Retain()
		Release()
	}
	buffer interface {
		comparable
		counted
		Bytes() []byte
	}
	arrayData[D, B any] interface {
		comparable
		counted
		extent
		Buffers() []B
		Children() []D
		Dictionary() D
	}
	extent interface {
		Len() int
		NullN() int
		Offset() int
	}
	allocator interface {
		Allocate(size int) []byte
		Reallocate(size int, b []byte) []byte
		Free(b []byte)
	}
)

// A converter makes arrays of one type from those of the other version.
type converter[FD, D any] interface {
	// convert returns an array that the caller releases, or false if it is not of the type.
	convert(FD) (D, bool)
	close()
}

// A column is the converter of an array at any depth. Its letters are the types of array data and buffer.
type column[FD arrayData[FD, FB], FB buffer, D counted, B buffer] struct {
	accepts  func(FD) bool
	wrap     func([]byte, allocator) B
	build    func(of extent, buffers []B, children []D) D // a dictionary is the one child, if there is one
	children []converter[FD, D]
	encoded  bool
	absent   FD // what an empty array that has no dictionary gives for one
}

func (c *column[FD, FB, D, B]) convert(from FD) (none D, _ bool) {
	parts, wanted := from.Children(), len(c.children)
	if c.encoded && from.Dictionary() != c.absent {
		parts = []FD{from.Dictionary()}
	} else if c.encoded && from.Len() == 0 {
		wanted = 0
	}
	if !c.accepts(from) || len(parts) != wanted {
		return none, false
	}
	var children []D
	defer func() { releaseAll(children) }()
	for i, part := range parts {
		child, ok := c.children[i].convert(part)
		if !ok {
			return none, false
		}
		children = append(children, child)
	}
	buffers := make([]B, len(from.Buffers()))
	for i, b := range from.Buffers() {
		if b != *new(FB) {
			b.Retain()
			buffers[i] = c.wrap(b.Bytes(), loan[FB]{b})
		}
	}
	data := c.build(from, buffers, children)
	for _, b := range buffers {
		if b != *new(B) {
			b.Release()
		}
	}
	return data, true
}

func (c *column[FD, FB, D, B]) close() {
	for _, child := range c.children {
		child.close()
	}
}

func releaseAll[T counted](all []T) {
	for _, one := range all {
		one.Release()
	}
}

// A dictionary is a converter that gives the same array for the same dictionary, since work on one is kept by its identity.
type dictionary[FD interface {
	comparable
	counted
}, D counted] struct {
	converter[FD, D]
	from FD
	to   D
}

func (d *dictionary[FD, D]) convert(from FD) (D, bool) {
	if from != d.from {
		to, ok := d.converter.convert(from)
		if !ok {
			return to, false
		}
		from.Retain()
		d.forget()
		d.from, d.to = from, to
	}
	d.to.Retain()
	return d.to, true
}

func (d *dictionary[FD, D]) forget() {
	if none := *new(FD); d.from != none {
		d.from.Release()
		d.to.Release()
		d.from = none
	}
}

func (d *dictionary[FD, D]) close() {
	d.forget()
	d.converter.close()
}

// A loan is the allocator of a buffer that wraps one of the other version. It only frees.
type loan[B buffer] struct{ lender B }

func (l loan[B]) Free([]byte)                       { l.lender.Release() }
func (loan[B]) Allocate(int) []byte                 { panic("arrow17: a borrowed buffer cannot be resized") }
func (l loan[B]) Reallocate(n int, _ []byte) []byte { return l.Allocate(n) }
