package ipcfile

import (
	"sort"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Slots of the DictionaryBatch table.
const (
	dictionaryID = iota
	dictionaryData
	dictionaryIsDelta
)

// beforeAll is the epoch of what is there before the first message.
const beforeAll = -1

// dictionary is the history of one dictionary id.
//
//	messages:  [a b]  batch 0  +[c]  batch 1  [x]  batch 2
//	editions:  └─────── [a b c] ───────────┘  └─── [x] ──┘
//
// Batches 0 and 1 share one array, of which batch 0 may use only two values.
// The first edition is always empty: it serves a column of NULLs that comes
// before its dictionary. In the file format all dictionaries have epoch 0.
type dictionary struct {
	layout   layout
	editions []*edition
}

// edition is a dictionary and the deltas that extend it.
type edition struct {
	epoch    int
	parts    []*recordBatch
	ends     []int64 // ends[i] counts the values in parts[:i+1]
	elements int64   // in all the arrays of all the parts

	mu     sync.Mutex
	values *array.Data // nil until first used
}

func newDictionary() *dictionary {
	return &dictionary{editions: []*edition{{epoch: beforeAll}}}
}

func (d *dictionary) replaced() bool { return len(d.editions) > 2 }

// at returns the edition in force at an epoch.
func (d *dictionary) at(epoch int) *edition {
	return d.editions[sort.Search(len(d.editions), func(i int) bool { return d.editions[i].epoch > epoch })-1]
}

// visible returns how many of the values have been sent by an epoch.
func (e *edition) visible(epoch int) int64 {
	n := sort.Search(len(e.parts), func(i int) bool { return e.parts[i].epoch > epoch })
	if n == 0 {
		return 0
	}
	return e.ends[n-1]
}

func (f *File) addDictionary(m message, epoch int) *dictionary {
	if m.kind() != kindDictionary {
		refuse("found another kind of message where a dictionary belongs")
	}
	header := m.child(messageHeader)
	id, delta := header.scalar(dictionaryID, 8), header.scalar(dictionaryIsDelta, 1) != 0
	d := f.dictionaries[id]
	if d == nil {
		refuse("no column uses dictionary %d", id)
	}
	if !delta {
		d.editions = append(d.editions, &edition{epoch: epoch})
	}
	e := d.at(epoch)
	if e.epoch == beforeAll {
		refuse("a delta comes before dictionary %d", id)
	}

	part := newBatch(m, header.child(dictionaryData), &d.layout, epoch)
	e.ends = append(e.ends, e.visible(epoch)+part.rows)
	e.parts = append(e.parts, part)

	// Joining may give a bitmap to arrays that take no room in the file.
	for i := range d.layout.end.nodes {
		length, _ := part.node(i)
		e.elements = min(e.elements+length, maxRows+1)
	}
	if delta && e.elements > maxRows {
		refuse("dictionary %d grows too large", id)
	}
	return d
}

// dictionaryOf returns the dictionary of a column in the current batch, and how
// many of its values the batch may use. The result lives until l is released.
func (l *loader) dictionaryOf(c *column) (values *array.Data, visible int64) {
	e := c.dictionary.at(l.batch.epoch)
	if e != c.dictionary.at(l.since) {
		c.refuse("a dictionary delta across the replacement of an inner dictionary")
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.values == nil {
		l.decode(e, &c.dictionary.layout)
	}
	e.values.Retain()
	l.hold(e.values)
	return e.values, e.visible(l.batch.epoch)
}

// decode sets the values of an edition.
func (l *loader) decode(e *edition, layout *layout) {
	inner := loader{owner: l.owner, mem: l.mem, foreign: l.foreign, since: e.epoch}
	defer inner.release()

	parts := e.parts
	if len(parts) == 0 {
		parts = []*recordBatch{emptyBatch(layout)}
	}
	arrays := make([]arrow.ArrayData, len(parts))
	for i, part := range parts {
		inner.batch = part
		arrays[i] = inner.load(layout.columns[0])
	}
	e.values = inner.join(layout.columns[0], arrays).(*array.Data)
	e.values.Retain()
	l.stored += inner.stored
}

func (e *edition) release() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.values != nil {
		e.values.Release()
		e.values = nil
	}
}
