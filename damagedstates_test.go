package volley_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/volley-arrow/volley"
	"github.com/volley-arrow/volley/expr"
	tt "github.com/volley-arrow/volley/internal/testtable"
)

// A sample is the stored state of one aggregate.
type sample struct {
	agg   expr.Agg
	field arrow.Field
	state []byte
}

// samples returns the states of version 1, but for those with a second column.
func samples(t testing.TB) (all []sample) {
	stored, err := os.ReadFile("testdata/states-v1.arrows")
	if err != nil {
		t.Fatal(err)
	}
	r, err := ipc.NewReader(bytes.NewReader(stored))
	if err != nil || !r.Next() {
		t.Fatal(err)
	}
	defer r.Release()
	for _, agg := range everyState {
		if i := r.Schema().FieldIndices(agg.String())[0]; !r.Schema().HasField(agg.String() + ".value") {
			for row := range int(r.RecordBatch().NumRows()) {
				all = append(all, sample{agg, r.Schema().Field(i), bytes.Clone(r.RecordBatch().Column(i).(*array.Binary).Value(row))})
			}
		}
	}
	return all
}

// with returns the plan of a column like the sample's, with the given states.
func (s sample) with(states ...[]byte) volley.Grouped {
	b := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	b.AppendValues(states, nil)
	return fromBatches(array.NewRecordBatch(arrow.NewSchema([]arrow.Field{s.field}, nil), []arrow.Array{b.NewArray()}, int64(len(states)))).GroupBy()
}

func (s sample) payload() []byte { return bytes.Clone(s.state[5 : len(s.state)-4]) }

// sealed returns a state with the sample's version and tag, and a checksum that matches.
func (s sample) sealed(payload []byte) []byte {
	state := slices.Concat(s.state[:5], payload)
	return binary.LittleEndian.AppendUint32(state, crc32.Checksum(state, crc32.MakeTable(crc32.Castagnoli)))
}

func TestDamagedStates(t *testing.T) {
	engine := newEngine(t, volley.Config{})
	for _, s := range samples(t) {
		refused := func(state []byte, text string) {
			_, err := tt.Read(t, engine.Run(t.Context(), s.with(s.state, state).Final(s.agg)))
			checkError(t, err, volley.ErrCorrupt, text)
		}
		for at := 1; at < len(s.state); at += 1 + at/8 {
			flipped := bytes.Clone(s.state)
			flipped[at] ^= 1 << (at % 8)
			refused(flipped, "damaged")
			refused(s.state[:at-1], "damaged")
		}
		refused(append([]byte{2}, s.state[1:]...), "has the version 2")
		refused(s.sealed(append(s.payload(), 0)), "malformed")
	}
}

func TestDamagedMetadata(t *testing.T) {
	engine, r, all := newEngine(t, volley.Config{}), rand.New(rand.NewPCG(5, 6)), samples(t)
	for i := range 500 {
		s := all[i%len(all)]
		right, _ := tt.Read(t, engine.Run(t.Context(), s.with(s.state).Final(s.agg)))
		values := slices.Clone(s.field.Metadata.Values())
		text := []byte(values[i%2])
		text[r.IntN(len(text))] = "ABCQgw19"[r.IntN(8)]
		values[i%2] = string(text)
		s.field.Metadata = arrow.NewMetadata(s.field.Metadata.Keys(), values)
		if lines, err := tt.Read(t, engine.Run(t.Context(), s.with(s.state).Final(s.agg))); !errors.Is(err, volley.ErrInvalidPlan) && !slices.Equal(lines, right) {
			t.Fatalf("%s with %q: got %v and the error %v, want %v", s.agg, values, lines, err, right)
		}
	}
}

// checkPayload checks that any payload under a right checksum is refused, or else is a state that can be stored again.
func checkPayload(t *testing.T, engine *volley.Engine, s sample, payload []byte) {
	states := s.with(s.sealed(payload), s.state, s.sealed(payload))
	direct, err := tt.Read(t, engine.Run(t.Context(), states.Final(s.agg)))
	if errors.Is(err, volley.ErrCorrupt) || errors.Is(err, volley.ErrOverflow) {
		return
	}
	again, errAgain := tt.Read(t, engine.Run(t.Context(), states.Combine(s.agg).GroupBy().Final(s.agg)))
	ordered := strings.HasPrefix(s.agg.String(), "covar") // its last digits follow the order of the set
	if err != nil || errAgain != nil || !slices.Equal(direct, again) && !ordered {
		t.Fatalf("%s of %x: got %v and the error %v, and once stored again %v and %v", s.agg, payload, direct, err, again, errAgain)
	}
}

func TestMalformedStates(t *testing.T) {
	engine, r := newEngine(t, volley.Config{}), rand.New(rand.NewPCG(7, 8))
	for _, s := range samples(t) {
		for range 40 {
			payload := s.payload()
			for i := r.IntN(4); i > 0 && len(payload) > 0; i-- {
				payload[r.IntN(len(payload))] = []byte{0, 1, 0x7f, 0x80, 0xff, byte(r.Uint32())}[r.IntN(6)]
			}
			checkPayload(t, engine, s, payload[:len(payload)-r.IntN(2)*r.IntN(2)*r.IntN(len(payload)+1)])
		}
	}
}

func FuzzStates(f *testing.F) {
	all := samples(f)
	for i, s := range all {
		f.Add(uint8(i), s.payload())
	}
	f.Fuzz(func(t *testing.T, i uint8, payload []byte) {
		checkPayload(t, newEngine(t, volley.Config{}), all[int(i)%len(all)], payload)
	})
}
