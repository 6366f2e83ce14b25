package ipcfile

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// A Stream reads messages one at a time, as Flight hands them over: the metadata and the body apart,
// without framing. It checks what a [File] does, and keeps only the dictionaries that are in force.
type Stream struct {
	file  File
	epoch int // how many messages it has read
}

// OpenStream starts a stream with the metadata of its first message.
func OpenStream(metadata []byte) (_ *Stream, err error) {
	defer catch(&err)
	s := &Stream{file: File{dictionaries: map[int64]*dictionary{}}}
	s.file.start(parseMessage(metadata), true)
	return s, nil
}

// ReadSchema returns the schema in a message that has its framing.
func ReadSchema(data []byte) (_ *arrow.Schema, err error) {
	defer catch(&err)
	f := File{dictionaries: map[int64]*dictionary{}}
	f.start(readMessage(data, nil))
	return f.schema, nil
}

// Schema is as [File.Schema].
func (s *Stream) Schema() *arrow.Schema { return s.file.schema }

// Read takes the next message. Of a record batch it returns the rows and the given columns, on the
// terms of [File.Read]. Of a dictionary it returns nothing, and holds the memory until that is replaced.
func (s *Stream) Read(metadata, body []byte, columns []int, owner Owner, mem memory.Allocator) (_ []arrow.ArrayData, rows int64, err error) {
	defer catch(&err)
	m := parseMessage(metadata)
	size := m.scalar(messageBodyLength, 8)
	if !within(0, size, int64(len(body))) {
		refuse("a message claims a body of %d bytes, and has %d", size, len(body))
	}
	m.body = body[:size]
	s.epoch++
	l := loader{owner: owner, mem: mem, foreign: s.file.foreign, since: s.epoch}
	defer l.release()

	if m.kind() == kindDictionary {
		l.absorb(s.file.addDictionary(m, s.epoch))
		return nil, 0, nil
	}
	l.batch = s.file.batchIn(m, s.epoch)
	return l.loadColumns(&s.file.layout, columns), l.batch.rows, nil
}

// absorb decodes the part that a dictionary has just gained, and forgets the messages before it.
func (l *loader) absorb(d *dictionary) {
	e, c := d.editions[len(d.editions)-1], d.layout.columns[0]
	if d.replaced() {
		d.editions[1].release()
		d.editions = append(d.editions[:1], e)
	}
	last := len(e.parts) - 1
	l.batch, l.since = e.parts[last], e.epoch
	var parts []arrow.ArrayData
	if e.values != nil {
		parts = append(parts, e.values)
	}
	values := l.join(c, append(parts, l.load(c)))
	values.Retain()
	e.release()
	e.values, e.parts, e.ends = values.(*array.Data), []*recordBatch{{epoch: l.batch.epoch}}, []int64{e.ends[last]}
}

// Close is as [File.Close].
func (s *Stream) Close() { s.file.Close() }
