// Package hashtable maps batches of keys to dense ids. One table serves grouping and joining,
// on keys of any number of columns and any flat type. NULL is a key like any other.
//
// A table finds the smallest form that holds the keys that it has seen, and moves to a wider
// one when a key stops fitting. Each column is encoded as a few words ([batch.Vector.Word]),
// and each word keeps only the bits in which its values differ:
//
//	few bits       an array, indexed by the packed key
//	up to 96 bits  buckets that hold the packed key itself, scrambled reversibly
//	anything else  buckets that hold a hash; a hit is compared with the stored key
//
// A bucket is one cache line. A probe encodes a whole batch, then prefetches and compares
// without branching. Every table has its own random seed, so neither strided keys nor the
// order of another table's keys can cluster.
//
// A [Table] holds the keys, and a [Cursor] holds one goroutine's scratch. [New] gives a table
// that grows; [Build] indexes stored rows in parallel; and a [Partitioner] cuts keys into
// disjoint sets, for tables that are filled or merged in parallel.
package hashtable

import (
	"math/rand/v2"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// Absent is the id of a key that the table lacks.
const Absent = kernels.Absent

// A Table maps keys to ids. Any number of cursors may search it while none inserts.
// After an error it is only fit to be freed.
type Table struct {
	arena  *batch.Arena
	keys   *batch.Store // the key is in its first columns
	layout layout
	seed   uint64
	cold   bool

	cells   []int32 // the array form
	buckets []kernels.Bucket
	region  int // buckets in each region

	// A built table in which keys repeat has the rows of an id in rows[starts[id]:starts[id+1]].
	// The first of rows is Absent.
	// In any other table, the id is the row.
	starts, rows []int32
}

// A Config describes a table.
type Config struct {
	Columns    int          // of a key
	Arena      *batch.Arena // or nil, for the Go heap
	Cold       bool         // the table is one of many, and leaves the cache between uses however small it is
	AlwaysHash bool         // use neither an array nor packed keys
}

// New returns an empty table.
func New(config Config) *Table { return newTable(config, batch.NewStore(config.Arena, config.Columns)) }

func newTable(config Config, keys *batch.Store) *Table {
	t := &Table{arena: config.Arena, keys: keys, layout: newLayout(config.Columns), seed: rand.Uint64(), cold: config.Cold}
	t.layout.tooLong = config.AlwaysHash
	return t
}

// Len returns the number of stored rows, which every id is below.
// For a table from [New], that is the number of keys.
func (t *Table) Len() int { return t.keys.Len() }

// Keys returns the stored rows. For a table from [New], those are its keys, in the order of their ids.
func (t *Table) Keys() *batch.Store { return t.keys }

// Unique reports whether no key repeats, so that an id is its key's row.
func (t *Table) Unique() bool { return t.rows == nil }

// Rows returns, in ascending order, the rows that have an id's key. The table must not be Unique.
func (t *Table) Rows(id int32) []int32 { return t.rows[t.starts[id]:t.starts[id+1]] }

// Spans sets, for each id, the count of its rows and the place of the first, which the others follow.
// An id below 0 has no rows, and the place 0, of the row [Absent].
func (t *Table) Spans(places, counts, ids []int32) {
	places, counts = places[:len(ids)], counts[:len(ids)]
	if t.Unique() {
		for i, id := range ids {
			places[i], counts[i] = max(id, Absent)+1, 1+id>>31
		}
		return
	}
	for i, id := range ids {
		counts[i] = max(id, 0)
	}
	kernels.Gather(places, t.starts, counts)
	for i, id := range ids {
		present := ^(id >> 31)
		places[i], counts[i] = places[i]&present, (t.starts[counts[i]+1]-places[i])&present
	}
}

// RowsAt sets rows to those at some places, as [Table.Spans] gives them. Places 1 to Len have every row.
func (t *Table) RowsAt(rows, places []int32) {
	if !t.Unique() {
		kernels.Gather(rows, t.rows, places)
		return
	}
	for i, place := range places {
		rows[i] = place - 1
	}
}

// Range returns the least and the greatest first word of a column's keys, NULLs aside, for a table
// from [Build]. It reports false for text, and for values that take further words.
func (t *Table) Range(column int) (lo, hi int64, ok bool) {
	first, second := t.layout.fields[column*fieldsPerColumn], t.layout.fields[column*fieldsPerColumn+1]
	return first.lo, first.hi, t.keys.Kind(column) != batch.Bytes && second.lo >= 0 && second.hi <= 0
}

// Columns returns the number of columns in a key.
func (t *Table) Columns() int { return len(t.layout.fields) / fieldsPerColumn }

// IsArray reports whether the keys are dense enough to need no hashing.
func (t *Table) IsArray() bool { return t.layout.form == array }

// Form names the table's present form.
func (t *Table) Form() string { return [...]string{"array", "packed", "hashed"}[t.layout.form] }

// Free frees the table and its stored rows.
func (t *Table) Free() {
	t.keys.Free()
	t.freeIndex()
}

func (t *Table) freeIndex() {
	batch.Free(t.arena, &t.cells)
	batch.Free(t.arena, &t.buckets)
	batch.Free(t.arena, &t.starts)
	batch.Free(t.arena, &t.rows)
}

// bucketsFor returns how many buckets suit a number of keys. A table that fits the cache
// is kept sparser, since it then pays more for a second look than for its size.
func bucketsFor(keys int) int { return max(keys*5/8, min(keys, 1<<13), 1) }

// full reports whether the buckets would be over 65% full with that many keys.
func (t *Table) full(keys int) bool { return 5*keys > 13*len(t.buckets) }

// claim returns the id of an encoded key, which becomes add if the key is new.
func (t *Table) claim(code uint64, extra int64, add int32) int32 {
	if t.layout.form != array {
		return kernels.FindBucket(t.buckets, t.region, code, extra, add)
	}
	if t.cells[code] == Absent {
		t.cells[code] = add
	}
	return t.cells[code]
}
