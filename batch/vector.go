package batch

import (
	"fmt"
	"math"

	"github.com/volley-arrow/volley/kernels"
)

// A Vector is one column of a batch: Len values, flat or as codes into a dictionary.
//
// It is a view, of other memory or of buffers that it owns and reuses, and is valid until
// either it or its source is written again. Values under a NULL are arbitrary. A Vector
// caches what is derived from it, so even reading one is not safe for concurrent use.
type Vector struct {
	view
	arena *Arena
	own   buffers
}

type view struct {
	Kind  Kind
	Len   int
	Const bool         // every row holds the same value
	Valid kernels.Mask // the rows that are not NULL; nil if all are

	Data         []byte   // the values, bits or codes, or what Starts and Ends point into
	Starts, Ends []uint32 // for Bytes

	// Dict, if not nil, is a flat vector of the entries that the int32 codes in Data refer to.
	// Valid covers NULL entries too, and the codes under NULLs are in range.
	Dict *Vector

	// Ahead is where the column goes on after this batch, if Data is a view of memory that is cold.
	Ahead kernels.Ahead

	derived derivation
}

// A derivation is the set of forms that were computed since the vector was last written.
type derivation uint8

const (
	hasFlat derivation = 1 << iota
	hasHashes
	hasWord // and one more bit for each further word
)

type buffers struct {
	data, spare  []byte
	valid        []uint64
	starts, ends []uint32
	flat         *Vector
	words        *[MaxWords + 1][]int64 // nil in most vectors, which makes them a quarter smaller
	hashSeed     uint64
	version      uint64
}

// MaxBytes limits the text in one vector.
const MaxBytes = math.MaxUint32

// NewVector returns an empty vector whose buffers come from an arena.
func NewVector(arena *Arena) *Vector { return &Vector{arena: arena} }

// NewVectors returns n empty vectors.
func NewVectors(arena *Arena, n int) []*Vector {
	vectors, all := make([]*Vector, n), make([]Vector, n)
	for i := range vectors {
		all[i].arena, vectors[i] = arena, &all[i]
	}
	return vectors
}

// Free gives the vector's buffers back to its arena, and empties it.
func (v *Vector) Free() {
	own := &v.own
	Free(v.arena, &own.data)
	Free(v.arena, &own.spare)
	Free(v.arena, &own.valid)
	Free(v.arena, &own.starts)
	Free(v.arena, &own.ends)
	for k := 0; own.words != nil && k <= MaxWords; k++ {
		Free(v.arena, &own.words[k])
	}
	if own.flat != nil {
		own.flat.Free()
	}
	v.reset(v.Kind, 0)
}

func (v *Vector) words(k int) *[]int64 {
	if v.own.words == nil {
		v.own.words = new([MaxWords + 1][]int64)
	}
	return &v.own.words[k]
}

// Of returns a view of values, which must be of the given kind.
func Of[T kernels.Value](kind Kind, values []T) *Vector {
	return &Vector{view: view{Kind: kind, Len: len(values), Data: View[byte](values)}}
}

// OfStrings returns a vector that holds a copy of values.
func OfStrings(values []string) *Vector {
	v := &Vector{view: view{Kind: Bytes, Len: len(values)}}
	for _, s := range values {
		v.Starts = append(v.Starts, uint32(len(v.Data)))
		v.Data = append(v.Data, s...)
		v.Ends = append(v.Ends, uint32(len(v.Data)))
	}
	return v
}

// Values returns the values of a flat vector of fixed width.
func Values[T kernels.Value](v *Vector) []T { return View[T](v.Data)[:v.Len] }

// Bits returns the values of a flat Bool vector.
func (v *Vector) Bits() kernels.Mask { return View[uint64](v.Data) }

// Codes returns the codes of a dictionary vector.
func (v *Vector) Codes() []int32 { return Values[int32](v) }

// At returns a value of a flat Bytes vector.
func (v *Vector) At(row int) []byte { return v.Data[v.Starts[row]:v.Ends[row]] }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Valid != nil && !v.Valid.Has(row) }

// Version changes whenever the vector is written, so that work on a dictionary can be kept.
func (v *Vector) Version() uint64 { return v.own.version }

func (v *Vector) reset(kind Kind, n int) {
	v.view = view{Kind: kind, Len: n}
	v.own.version++
}

// Alias makes v a view of src.
func (v *Vector) Alias(src *Vector) {
	v.reset(src.Kind, src.Len)
	v.view, v.derived = src.view, 0
}

// Make gives v n values to be filled in, none of them NULL.
func Make[T kernels.Value](v *Vector, kind Kind, n int) []T {
	v.reset(kind, n)
	v.Data = Scratch(v.arena, &v.own.data, n*sizeOf[T]())
	return Values[T](v)
}

// MakeBits is like [Make], for Bool.
func (v *Vector) MakeBits(n int) kernels.Mask {
	v.reset(Bool, n)
	v.Data = Scratch(v.arena, &v.own.data, 8*kernels.MaskWords(n))
	return v.Bits()
}

// MakeRanges is like [Make], for Bytes whose Starts and Ends will point into data.
func (v *Vector) MakeRanges(n int, data []byte) {
	v.reset(Bytes, n)
	v.Data, v.Starts, v.Ends = data, Scratch(v.arena, &v.own.starts, n), Scratch(v.arena, &v.own.ends, n)
}

// MakeBytes is like MakeRanges, with room in Data for size bytes.
func (v *Vector) MakeBytes(n, size int) error {
	if int64(size) > MaxBytes {
		return tooMuchText(n, size)
	}
	v.own.spare = v.own.spare[:0]
	if err := Resize(v.arena, &v.own.spare, size); err != nil {
		return err
	}
	v.MakeRanges(n, v.own.spare)
	return nil
}

func tooMuchText(rows, size int) error {
	return fmt.Errorf("%w: %d rows hold %s of text, and one batch may hold %s; lower BatchRows", ErrMemoryLimit, rows, Size(size), Size(MaxBytes))
}

// MakeValid gives v a Valid mask of its own, to be filled in.
func (v *Vector) MakeValid() kernels.Mask {
	v.Valid = Scratch(v.arena, &v.own.valid, kernels.MaskWords(v.Len))
	return v.Valid
}

// MakeNulls gives v n NULLs.
func (v *Vector) MakeNulls(kind Kind, n int) {
	switch kind {
	case Bool:
		clear(v.MakeBits(n))
	case Bytes:
		v.MakeRanges(n, nil)
		clear(v.Starts)
		clear(v.Ends)
	default:
		clear(Make[uint8](v, kind, n*kind.Width()))
		v.Len = n
	}
	clear(v.MakeValid())
}

// Repeat sets v to n copies of the first value of a flat vector.
func (v *Vector) Repeat(src *Vector, n int) {
	switch width := src.Kind.Width(); {
	case src.IsNull(0):
		v.MakeNulls(src.Kind, n)
	case src.Kind == Bool:
		if clear(v.MakeBits(n)); src.Bits().Has(0) {
			v.Bits().Not(n)
		}
	case src.Kind == Bytes:
		v.MakeRanges(n, src.Data)
		kernels.Fill(v.Starts, src.Starts[0])
		kernels.Fill(v.Ends, src.Ends[0])
	case width == 1:
		kernels.Fill(Make[uint8](v, src.Kind, n), src.Data[0])
	case width == 2:
		kernels.Fill(Make[uint16](v, src.Kind, n), View[uint16](src.Data)[0])
	case width == 4:
		kernels.Fill(Make[uint32](v, src.Kind, n), View[uint32](src.Data)[0])
	case width == 8:
		kernels.Fill(Make[uint64](v, src.Kind, n), View[uint64](src.Data)[0])
	default:
		kernels.Fill(Make[kernels.Int128](v, src.Kind, n), View[kernels.Int128](src.Data)[0])
	}
	v.Const = true
}

// Restrict makes NULL the rows that valid lacks. A nil mask lacks none. v may go on to refer to it.
func (v *Vector) Restrict(valid kernels.Mask) {
	switch old := v.Valid; {
	case valid == nil:
	case old == nil:
		v.Valid = valid
	default:
		copy(v.MakeValid(), old)
		v.Valid.And(valid)
	}
}

// SettleValid drops a Valid mask that marks every row.
func (v *Vector) SettleValid() {
	if v.Valid.Count() == v.Len {
		v.Valid = nil
	}
}

// Encode makes v a dictionary vector, with the codes of another one and the given entries.
func (v *Vector) Encode(coded, entries *Vector) {
	codes, valid := coded.Data, coded.Valid
	v.reset(entries.Kind, coded.Len)
	v.Data, v.Dict = codes, entries
	if entries.Valid != nil {
		v.MakeValid().Gather(View[byte](entries.Valid), 0, v.Codes())
	}
	v.Restrict(valid)
}

// Flat returns v without its dictionary, if it has one.
func (v *Vector) Flat() *Vector {
	if v.Dict == nil {
		return v
	}
	if v.derived&hasFlat == 0 {
		if v.own.flat == nil {
			v.own.flat = NewVector(v.arena)
		}
		entries := v.Dict.layout()
		entries.valid = nil
		v.own.flat.take(entries, Selection{Rows: v.Codes()})
		v.own.flat.Valid = v.Valid
		v.derived |= hasFlat
	}
	return v.own.flat
}
