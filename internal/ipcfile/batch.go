package ipcfile

import "strings"

// Slots of the RecordBatch table.
const (
	batchLength = iota
	batchNodes
	batchBuffers
	batchCompression
	batchVariadicCounts
)

// Slots of the BodyCompression table.
const (
	compressionCodec = iota
	compressionMethod
)

// pairSize is the size of a node (length, nulls) and a buffer (offset, length).
const pairSize = 16

// recordBatch is a RecordBatch table that fits a layout and lies within its body.
type recordBatch struct {
	epoch    int // how many record batches precede it
	rows     int64
	nodes    []byte
	buffers  []byte
	variadic []int // variadic[i] counts the string buffers of the first i view arrays
	legacy   bool  // version 4, in which a union has a validity bitmap
	codec    codec
	body     []byte
}

func (f *File) addBatch(m message) { f.batches = append(f.batches, f.batchIn(m, len(f.batches))) }

func (f *File) batchIn(m message, epoch int) *recordBatch {
	if m.kind() != kindBatch {
		refuse("found another kind of message where a record batch belongs")
	}
	return newBatch(m, m.child(messageHeader), &f.layout, epoch)
}

// newBatch checks t, the RecordBatch table in m, against a layout.
func newBatch(m message, t table, l *layout, epoch int) *recordBatch {
	b := &recordBatch{
		epoch:   epoch,
		rows:    t.scalar(batchLength, 8),
		nodes:   t.vector(batchNodes, pairSize),
		buffers: t.vector(batchBuffers, pairSize),
		legacy:  m.scalar(messageVersion, 2) == version4,
		codec:   codecOf(m, t),
		body:    m.body,
	}
	b.countVariadic(t.vector(batchVariadicCounts, 8), l.end.views)
	if len(b.nodes) != pairSize*l.end.nodes || len(b.buffers) != pairSize*b.firstBuffer(l.end) {
		refuse("a batch does not have the arrays that the schema describes")
	}
	if b.rows < 0 || b.rows > maxRows {
		refuse("a batch claims %d rows", b.rows)
	}
	for i := range l.end.nodes {
		if length, _ := b.node(i); length < 0 || length > maxLength {
			refuse("an array claims %d elements", length)
		}
	}
	for _, c := range l.columns {
		if length, _ := b.node(c.at.nodes); length != b.rows {
			c.refuse("wrong number of rows")
		}
	}
	b.checkBuffers()
	return b
}

// emptyBatch returns a batch with no rows.
func emptyBatch(l *layout) *recordBatch {
	return &recordBatch{
		epoch:    beforeAll,
		nodes:    make([]byte, pairSize*l.end.nodes),
		buffers:  make([]byte, pairSize*l.end.buffers),
		variadic: make([]int, l.end.views+1),
	}
}

var noViews = []int{0}

func (b *recordBatch) countVariadic(counts []byte, views int) {
	if len(counts) < 8*views {
		refuse("a batch lacks the buffer counts of its view arrays")
	}
	if b.variadic = noViews; views > 0 {
		b.variadic = make([]int, views+1)
	}
	for i := range views {
		n := int64At(counts, i)
		if !within(int64(b.variadic[i]), n, int64(len(b.buffers)/pairSize)) {
			refuse("a view array claims %d buffers", n)
		}
		b.variadic[i+1] = b.variadic[i] + int(n)
	}
}

// checkBuffers checks that the buffers fit the body, each and all together.
// Without the second rule a small file could ask for a great deal of work.
func (b *recordBatch) checkBuffers() {
	size, total := int64(len(b.body)), int64(0)
	for i := range len(b.buffers) / pairSize {
		offset, length := int64At(b.buffers, 2*i), int64At(b.buffers, 2*i+1)
		if length != 0 && !within(offset, length, size) {
			refuse("a buffer lies outside its batch")
		}
		if total += length; total > size {
			refuse("the buffers of a batch overlap")
		}
	}
}

// firstBuffer returns the index of the first buffer of the array at a position.
func (b *recordBatch) firstBuffer(at position) int {
	i := at.buffers + b.variadic[at.views]
	if b.legacy {
		i += at.unions
	}
	return i
}

func (b *recordBatch) node(i int) (length, nulls int64) {
	return int64At(b.nodes, 2*i), int64At(b.nodes, 2*i+1)
}

// buffer returns a buffer as the file stores it.
func (b *recordBatch) buffer(i int) []byte {
	offset, length := int64At(b.buffers, 2*i), int64At(b.buffers, 2*i+1)
	if length == 0 {
		return nil
	}
	return b.body[offset : offset+length]
}

// codecOf finds how the RecordBatch table t in m is compressed.
func codecOf(m message, t table) codec {
	if t.has(batchCompression) {
		compression := t.child(batchCompression)
		c := lz4Frame + codec(compression.scalar(compressionCodec, 1))
		if c > zstandard || compression.scalar(compressionMethod, 1) != 0 {
			refuse("unknown compression")
		}
		return c
	}
	// Arrow 0.17, the first to write Feather v2, names the codec in the metadata.
	for i := range m.count(messageMetadata) {
		entry := m.element(messageMetadata, i)
		if string(entry.vector(entryKey, 1)) != "ARROW:experimental_compression" {
			continue
		}
		switch strings.ToLower(string(entry.vector(entryValue, 1))) {
		case "lz4":
			return lz4Frame
		case "zstd":
			return zstandard
		}
		refuse("unknown compression")
	}
	return uncompressed
}
