package flightio

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// An inbox is the codec of one call, and holds the body of its latest message. It copies that from gRPC's
// frames straight into memory of the budget, where the usual codec copies it twice, into memory of its own.
type inbox struct {
	arena *batch.Arena

	body    *memory.Buffer
	memory  *batch.Reservation // of the body, and of what is decompressed from it
	refusal error              // of memory, of which gRPC would keep only the text

	reader mem.Reader
	frames [][]byte
	others []byte // the fields but for the body
}

const (
	bodyField = 1000    // the number of FlightData's data_body
	keptBytes = 4 << 10 // the most scratch that is kept for the next message
)

// Name is empty, so that the content type stays the usual one.
func (*inbox) Name() string { return "" }

func (*inbox) Marshal(ticket any) (mem.BufferSlice, error) {
	return encoding.GetCodecV2(grpcproto.Name).Marshal(ticket)
}

// Unmarshal takes out the body, and leaves the other fields, and whatever looks wrong, to protobuf.
func (in *inbox) Unmarshal(frames mem.BufferSlice, message any) error {
	r, others := &in.reader, in.others[:0]
	r.Reset(frames)
	defer func() { _ = r.Close() }() // it cannot fail
	for in.drop(); r.Remaining() > 0; {
		tag, length, header := peekField(r)
		switch {
		case header == 0 || length > uint64(r.Remaining()-header):
			others = appendFrom(others, r, r.Remaining())
		case tag != protowire.EncodeTag(bodyField, protowire.BytesType):
			others = appendFrom(others, r, header+int(length))
		default:
			if in.refusal = in.allocate(int(length)); in.refusal != nil {
				return in.refusal
			}
			_, _ = r.Discard(header) // these bytes remain
			in.fill(r)
		}
	}
	if cap(others) <= keptBytes {
		in.others = others
	}
	data := message.(*flight.FlightData)
	err := proto.Unmarshal(others, data)
	if data.DataBody != nil {
		in.drop()
	} else if in.body != nil {
		data.DataBody = in.body.Bytes()
	}
	return err
}

// fill copies the body from frames that have mostly left the cache while they waited.
func (in *inbox) fill(r *mem.Reader) {
	body := in.body.Bytes()
	in.frames, _ = r.Peek(len(body), in.frames[:0]) // these bytes remain
	for i, frame := range in.frames {
		var next []byte
		if i+1 < len(in.frames) {
			next = in.frames[i+1]
		}
		body = body[kernels.Copy(body, frame, next):]
	}
	clear(in.frames)
	_, _ = r.Discard(in.body.Len())
}

// peekField returns the tag and the length of the next field, and the bytes of those two, or 0 if it has no length.
func peekField(r *mem.Reader) (tag, length uint64, header int) {
	start := make([]byte, 0, 2*binary.MaxVarintLen64)
	parts, _ := r.Peek(min(r.Remaining(), cap(start)), make([][]byte, 0, 2))
	for _, part := range parts {
		start = append(start, part...)
	}
	tag, n := protowire.ConsumeVarint(start)
	if _, kind := protowire.DecodeTag(tag); n < 0 || kind != protowire.BytesType {
		return 0, 0, 0
	}
	length, m := protowire.ConsumeVarint(start[n:])
	if m < 0 {
		return 0, 0, 0
	}
	return tag, length, n + m
}

func appendFrom(data []byte, r *mem.Reader, n int) []byte {
	data = slices.Grow(data, n)[:len(data)+n]
	_, _ = io.ReadFull(r, data[len(data)-n:]) // these bytes remain
	return data
}

func (in *inbox) allocate(size int) error {
	in.drop()
	in.memory = &batch.Reservation{Arena: in.arena, Recycles: true}
	body, err := in.memory.TryAllocate(size)
	if err == nil {
		in.body = memory.NewBufferWithAllocator(body, in.memory)
	}
	return err
}

// adopt makes sure that the inbox has a message's body, which it lacks if there is none or a client has used another codec.
func (in *inbox) adopt(data *flight.FlightData) error {
	if in.body != nil {
		return nil
	}
	err := in.allocate(len(data.DataBody))
	if err == nil {
		copy(in.body.Bytes(), data.DataBody)
	}
	return err
}

// drop lets go of the body, which lives on while arrays point into it.
func (in *inbox) drop() {
	if in.body != nil {
		in.body.Release()
		in.body = nil
	}
}
