package ipcfile

import (
	"bytes"
	"slices"
)

const (
	fileMagic    = "ARROW1"
	continuation = "\xff\xff\xff\xff" // starts each message since Arrow 0.15

	blockSize = 24     // a footer's entry for one message
	footerGap = 8 + 64 // the end marker and padding that may precede a footer
)

// Slots of the Footer table.
const (
	footerSchema       = 1
	footerDictionaries = 2
	footerBatches      = 3
)

// Slots of the Message table.
const (
	messageVersion = iota
	messageKind
	messageHeader
	messageBodyLength
	messageMetadata
)

// Kinds of message.
const (
	kindSchema = iota + 1
	kindDictionary
	kindBatch
)

// Metadata versions.
const (
	version4 = 3
	version5 = 4
)

// lookalikes names, by their first bytes, the files most often taken for ours.
var lookalikes = map[string]string{
	"PAR1":             "a Parquet file",
	"PARE":             "an encrypted Parquet file",
	"FEA1":             "a Feather v1 file",
	"\x1f\x8b":         "compressed as a whole with gzip",
	"\x28\xb5\x2f\xfd": "compressed as a whole with Zstandard",
	"\x04\x22\x4d\x18": "compressed as a whole with LZ4",
}

// index finds the format of data, then its schema, dictionaries and batches.
func (f *File) index(data []byte) {
	for magic, what := range lookalikes {
		if bytes.HasPrefix(data, []byte(magic)) {
			refuse("it is %s", what)
		}
	}
	switch {
	case len(data) == 0:
		refuse("empty file")
	case startsLike(data, fileMagic):
		f.indexFile(data)
	case startsLike(data, continuation) || startsWithSchema(data):
		f.indexStream(data)
	default:
		refuse("not an Arrow IPC file or stream")
	}
}

// startsLike reports whether data agrees with magic for as far as both go.
func startsLike(data []byte, magic string) bool {
	n := min(len(data), len(magic))
	return string(data[:n]) == magic[:n]
}

// startsWithSchema recognizes a stream from before Arrow 0.15, which has no magic.
func startsWithSchema(data []byte) bool {
	var err error
	defer catch(&err)
	m, ok := readMessage(data, nil)
	return ok && m.kind() == kindSchema
}

// start takes a stream's first message, if it has one.
func (f *File) start(m message, ok bool) {
	if !ok || m.kind() != kindSchema {
		refuse("the stream does not start with a schema")
	}
	f.setSchema(m.child(messageHeader))
}

func (f *File) indexStream(data []byte) {
	m, ok := f.mapping.next(data)
	f.start(m, ok)
	for {
		data = data[m.size:]
		if len(data) == 0 {
			refuse("cut short: the stream has no end marker")
		}
		if m, ok = f.mapping.next(data); !ok {
			break
		}
		if m.kind() == kindDictionary {
			f.addDictionary(m, len(f.batches))
		} else {
			f.addBatch(m)
		}
	}
	if extra := int64(len(data)) - m.size; extra > 0 {
		refuse("%d bytes follow the end of the stream", extra)
	}
}

func (f *File) indexFile(data []byte) {
	tail := int64(len(data) - len(fileMagic) - 4)
	if tail < 8 || !bytes.HasSuffix(data, []byte(fileMagic)) {
		refuse("cut short, or followed by other bytes: the file does not end with a footer")
	}
	size := int32At(data[tail:], 0)
	if size <= 0 || size > tail-8 {
		refuse("bad footer size")
	}
	footer := root(data[tail-size : tail])
	f.setSchema(footer.child(footerSchema))

	blocks := blockReader{mapping: &f.mapping, data: data[:tail-size]}
	for block := range slices.Chunk(footer.vector(footerDictionaries, blockSize), blockSize) {
		f.addDictionary(blocks.read(block), 0)
	}
	for block := range slices.Chunk(footer.vector(footerBatches, blockSize), blockSize) {
		f.addBatch(blocks.read(block))
	}
	for id, d := range f.dictionaries {
		if d.replaced() {
			refuse("dictionary %d is replaced, which only a stream may do", id)
		}
	}

	// Files joined end to end look like one whose footer leaves messages out.
	if blocks.total == 0 {
		blocks.end = 2 * (size + footerGap) // room for the magic and the footer's schema
	}
	if extra := tail - size - blocks.end; extra > footerGap {
		refuse("the footer does not account for the %d bytes before it", extra)
	}
}

// blockReader reads the messages that a footer lists.
type blockReader struct {
	mapping *mapping
	data    []byte // the file up to its footer
	total   int64  // the size of the messages read
	end     int64  // where the furthest of them ends
}

func (r *blockReader) read(block []byte) message {
	offset, metadata, body := int64At(block, 0), int32At(block, 2), int64At(block, 2)
	if !within(offset, metadata, int64(len(r.data))) {
		refuse("the footer points outside the file")
	}
	m, ok := r.mapping.next(r.data[offset:])
	if !ok || int64(len(m.body)) != body || m.size != metadata+body {
		refuse("the footer disagrees with the message at byte %d", offset)
	}
	r.end = max(r.end, offset+m.size)
	if r.total += m.size; r.total > int64(len(r.data)) {
		refuse("the footer lists messages that overlap")
	}
	return m
}

// message is a Message table and its body.
type message struct {
	table
	body []byte
	size int64 // with its framing
}

func (m message) kind() int64 { return m.scalar(messageKind, 1) }

// readMessage reads the message at the start of data. At an end marker it
// reports false, and sets only the size. head is a passing copy of the first
// bytes of data, and spares them from being touched.
//
//	continuation (optional)  metadata length  metadata  body
func readMessage(data, head []byte) (m message, ok bool) {
	take := func(n int64) []byte {
		if n < 0 {
			refuse("a message has a negative length")
		}
		if !within(m.size, n, int64(len(data))) {
			refuse("cut short inside a message")
		}
		m.size += n
		return data[m.size-n : m.size]
	}
	read := func(n int64) []byte {
		if part := take(n); m.size > int64(len(head)) {
			return part
		}
		return bytes.Clone(head[m.size-n : m.size])
	}
	length := read(4)
	if string(length) == continuation {
		length = read(4)
	}
	metadata := read(int32At(length, 0))
	if len(metadata) == 0 {
		return m, false
	}
	m.table = parseMessage(metadata).table
	m.body = take(m.scalar(messageBodyLength, 8))
	return m, true
}

// parseMessage returns a message that lacks its body.
func parseMessage(metadata []byte) message {
	m := message{table: root(metadata)}
	if v := m.scalar(messageVersion, 2); v != version4 && v != version5 {
		refuse("metadata version %d is not supported", v+1)
	}
	return m
}
