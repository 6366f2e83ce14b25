package ipcbatch

import (
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// A message is the metadata of an IPC message that holds a batch or a dictionary.
// Its lists follow the arrays depth first.
type message struct {
	dictionary int // its id, or noDictionary in a batch
	rows       int
	nodes      []int // pairs of an array's length and its count of NULLs
	buffers    []int // pairs of an offset from body and a length
	variadic   []int // the count of data buffers of each view array
	compressed bool
	body       int // where the body starts, once the message is parsed
}

const noDictionary = -1

// The fields of the tables in Arrow's Message.fbs.
const (
	messageVersion, messageType, messageHeader, messageBodyLength, messageFields      = 0, 1, 2, 3, 4
	batchRows, batchNodes, batchBuffers, batchCompression, batchVariadic, batchFields = 0, 1, 2, 3, 4, 5
	dictionaryID, dictionaryBatch, dictionaryFields                                   = 0, 1, 2
	compressionCodec, compressionFields                                               = 0, 1
)

const (
	codecZstd  = 1
	prefixSize = 8
)

// padded rounds a size up to the alignment of metadata and buffers.
func padded(size int) int { return (size + 7) &^ 7 }

func appendPadded(dst, data []byte) []byte {
	var zeros [7]byte
	return append(append(dst, data...), zeros[:padded(len(data))-len(data)]...)
}

// appendPrefix appends what goes before metadata of a size. A size of 0 ends a stream.
func appendPrefix(dst []byte, size int) []byte {
	return binary.LittleEndian.AppendUint32(append(dst, 0xff, 0xff, 0xff, 0xff), uint32(size))
}

// appendTo appends everything that goes before the message's body.
func (m *message) appendTo(dst []byte, b *flatbuffers.Builder, bodyLength int) []byte {
	b.Reset()
	nodes, buffers := buildVector(b, m.nodes, 2), buildVector(b, m.buffers, 2)
	var variadic, compression flatbuffers.UOffsetT
	if len(m.variadic) > 0 {
		variadic = buildVector(b, m.variadic, 1)
	}
	if m.compressed {
		b.StartObject(compressionFields)
		b.PrependInt8Slot(compressionCodec, codecZstd, 0)
		compression = b.EndObject()
	}
	b.StartObject(batchFields)
	b.PrependInt64Slot(batchRows, int64(m.rows), 0)
	b.PrependUOffsetTSlot(batchNodes, nodes, 0)
	b.PrependUOffsetTSlot(batchBuffers, buffers, 0)
	b.PrependUOffsetTSlot(batchCompression, compression, 0)
	b.PrependUOffsetTSlot(batchVariadic, variadic, 0)
	header, kind := b.EndObject(), ipc.MessageRecordBatch
	if m.dictionary != noDictionary {
		b.StartObject(dictionaryFields)
		b.PrependInt64Slot(dictionaryID, int64(m.dictionary), 0)
		b.PrependUOffsetTSlot(dictionaryBatch, header, 0)
		header, kind = b.EndObject(), ipc.MessageDictionaryBatch
	}
	b.StartObject(messageFields)
	b.PrependInt64Slot(messageBodyLength, int64(bodyLength), 0)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.PrependInt16Slot(messageVersion, int16(ipc.MetadataV5), 0)
	b.PrependByteSlot(messageType, byte(kind), 0)
	b.Finish(b.EndObject())
	metadata := b.FinishedBytes()
	return appendPadded(appendPrefix(dst, padded(len(metadata))), metadata)
}

// buildVector builds a vector whose elements are each so many int64 wide.
func buildVector(b *flatbuffers.Builder, values []int, width int) flatbuffers.UOffsetT {
	b.StartVector(8*width, len(values)/width, 8)
	for _, v := range slices.Backward(values) {
		b.PlaceInt64(int64(v))
	}
	return b.EndVector(len(values) / width)
}

// parseMessages parses the messages of one batch, and checks nothing.
func parseMessages(data []byte) []message {
	var messages []message
	for at := 0; at < len(data); {
		m := message{dictionary: noDictionary}
		m.body = at + prefixSize + int(binary.LittleEndian.Uint32(data[at+4:]))
		metadata := data[at+prefixSize : m.body]
		root := table{flatbuffers.Table{Bytes: metadata, Pos: flatbuffers.GetUOffsetT(metadata)}}
		header := root.child(messageHeader)
		if ipc.MessageType(root.GetByte(root.field(messageType))) == ipc.MessageDictionaryBatch {
			m.dictionary, header = header.number(dictionaryID), header.child(dictionaryBatch)
		}
		m.rows = header.number(batchRows)
		m.nodes, m.buffers = header.vector(batchNodes, 2), header.vector(batchBuffers, 2)
		m.variadic = header.vector(batchVariadic, 1)
		m.compressed = header.field(batchCompression) != 0
		messages = append(messages, m)
		at = m.body + root.number(messageBodyLength)
	}
	return messages
}

// A table reads a FlatBuffers table by the numbers of its fields.
type table struct{ flatbuffers.Table }

// field returns a field's position, or 0 if it is absent.
func (t table) field(i int) flatbuffers.UOffsetT {
	if offset := t.Offset(flatbuffers.VOffsetT(4 + 2*i)); offset != 0 {
		return t.Pos + flatbuffers.UOffsetT(offset)
	}
	return 0
}

func (t table) number(i int) int {
	if at := t.field(i); at != 0 {
		return int(t.GetInt64(at))
	}
	return 0
}

func (t table) child(i int) table {
	t.Pos = t.Indirect(t.field(i))
	return t
}

func (t table) vector(i, width int) []int {
	if t.field(i) == 0 {
		return nil
	}
	at := t.child(i).Pos
	values := make([]int, width*int(t.GetUint32(at)))
	for j := range values {
		values[j] = int(t.GetInt64(at + 4 + flatbuffers.UOffsetT(8*j)))
	}
	return values
}
