package hashtable

import (
	"errors"
	"iter"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/kernels"
)

// chunkRows is the work of one task while keys are encoded. A table of one chunk has one partition.
const chunkRows = 1 << 15

// BuildBytes is about the most memory that [Build] takes for each row, beside the rows themselves.
const BuildBytes = 64

var (
	errRepeats = errors.New("hashtable: a key repeats")
	errUnlucky = errors.New("hashtable: the seed does not suit the keys")
)

// Build indexes the rows of a store by its first columns, and takes the store over.
// The table can only be searched.
//
// Chunks of rows are encoded and sorted by partition, in parallel. Then each partition fills
// its own region of the table, in parallel too, while that region is in the cache.
func Build(config Config, rows *batch.Store, run batch.Runner) (*Table, error) {
	t, arena := newTable(config, rows), config.Arena
	if rows.Len() == 0 {
		return t, nil
	}
	b := &builder{Table: t, run: run, chunks: make([]chunk, (rows.Len()+chunkRows-1)/chunkRows)}
	err := b.plan()
	if err != nil {
		return nil, err
	}
	if b.entries, err = batch.Alloc[kernels.Entry](arena, rows.Len()); err != nil {
		return nil, err
	}
	defer batch.Free(arena, &b.entries)
	for err = errUnlucky; errors.Is(err, errUnlucky); {
		err = b.index()
	}
	return t, err
}

type builder struct {
	*Table
	run        batch.Runner
	partitions int
	shift      int // a code's partition is code>>shift
	entries    []kernels.Entry
	chunks     []chunk
}

// A chunk says where each partition's entries start among those of its rows.
type chunk [Partitions + 1]int32

// eachChunk runs a task, with a cursor of its own, for the rows [from, to) of each chunk.
func (b *builder) eachChunk(task func(c *Cursor, from, to int) error) error {
	return b.run(len(b.chunks), func(i int) error {
		c := NewCursor(b.arena)
		defer c.Free()
		return task(c, i*chunkRows, min((i+1)*chunkRows, b.Len()))
	})
}

func (b *builder) plan() error {
	var mu sync.Mutex
	l := &b.layout
	err := b.eachChunk(func(c *Cursor, from, to int) error {
		seen := newLayout(b.Columns())
		err := c.eachStored(b.Table, from, to, func(_ int, keys []*batch.Vector) { c.observe(&seen, keys) })
		mu.Lock()
		defer mu.Unlock()
		for i, f := range seen.fields {
			l.fields[i].see(f.lo, f.hi)
		}
		l.tooLong = l.tooLong || seen.tooLong
		return err
	})
	l.plan(b.Len(), false, false)
	b.partitions, b.shift = Partitions, 64-partitionBits
	if l.form == array {
		b.shift = max(l.bits-partitionBits, 0)
	}
	if len(b.chunks) == 1 {
		b.partitions = 1
	}
	return err
}

// index tries a new seed. It hopes that no key repeats, and starts again on the first that does.
func (b *builder) index() error {
	b.freeIndex()
	b.seed = rand.Uint64()
	err := b.eachChunk(b.encodeChunk)
	if err == nil {
		err = b.allocate()
	}
	if err == nil {
		err = b.run(b.partitions, b.fillUnique)
	}
	if !errors.Is(err, errRepeats) {
		return err
	}
	if b.rows, err = batch.Alloc[int32](b.arena, b.Len()+1); err != nil {
		return err
	}
	if b.starts, err = batch.Alloc[int32](b.arena, b.Len()+1); err != nil {
		return err
	}
	b.rows[0], b.starts[0] = Absent, 1
	return b.run(b.partitions, b.fillRepeated)
}

func (b *builder) encodeChunk(c *Cursor, from, to int) error {
	codes, err := batch.Alloc[uint64](b.arena, to-from)
	if err != nil {
		return err
	}
	defer batch.Free(b.arena, &codes)
	extras, err := batch.Alloc[uint32](b.arena, to-from)
	if err != nil {
		return err
	}
	defer batch.Free(b.arena, &extras)
	err = c.eachStored(b.Table, from, to, func(at int, keys []*batch.Vector) {
		c.encode(b.Table, keys, false)
		copy(codes[at-from:], c.hashes)
		kernels.Convert(extras[at-from:], c.extra)
	})
	if err != nil {
		return err
	}
	entries, starts := b.entries[from:to], &b.chunks[from/chunkRows]
	if b.partitions == 1 {
		starts[1] = int32(len(entries))
		for i, code := range codes {
			entries[i] = kernels.Entry{Hash: code, ID: int32(i), Extra: extras[i]}
		}
		return nil
	}
	order := batch.Scratch(b.arena, &c.rows, len(codes))
	*starts = sortByPartition(order, codes, b.shift)
	for i, row := range order {
		entries[i] = kernels.Entry{Hash: codes[row], ID: int32(from) + row, Extra: extras[row]}
	}
	return nil
}

func (b *builder) entriesOf(chunk, p int) []kernels.Entry {
	return b.entries[chunk*chunkRows:][b.chunks[chunk][p]:b.chunks[chunk][p+1]]
}

// partition yields the entries of a partition, in the order of their rows.
func (b *builder) partition(p int) iter.Seq[*kernels.Entry] {
	return func(yield func(*kernels.Entry) bool) {
		for i := range b.chunks {
			entries := b.entriesOf(i, p)
			for j := range entries {
				if !yield(&entries[j]) {
					return
				}
			}
		}
	}
}

// before returns the number of rows in the partitions before p.
func (b *builder) before(p int) int {
	rows := 0
	for i := range b.chunks {
		rows += int(b.chunks[i][p])
	}
	return rows
}

func (b *builder) allocate() (err error) {
	if b.layout.form == array {
		last := 0
		for _, f := range b.layout.fields {
			if f.bits > 0 {
				last += int(f.hi-f.base) << f.shift
			}
		}
		b.cells, err = batch.Alloc[int32](b.arena, last+1)
		return err
	}
	keys, err := b.estimateKeys()
	if err != nil {
		return err
	}
	b.region = bucketsFor(keys)/b.partitions + 1
	b.buckets, err = batch.Alloc[kernels.Bucket](b.arena, b.region*b.partitions)
	return err
}

// estimateKeys counts the keys of one partition, so that rows which repeat keys do not swell the table.
func (b *builder) estimateKeys() (int, error) {
	if b.partitions == 1 {
		return b.Len(), nil
	}
	sample, err := batch.Alloc[kernels.Bucket](b.arena, bucketsFor(min(b.before(1), 2*b.Len()/Partitions)))
	if err != nil {
		return 0, err
	}
	defer batch.Free(b.arena, &sample)
	clear(sample)
	keys := int32(0)
	for e := range b.partition(0) {
		if int(keys) >= 3*len(sample) {
			return b.Len(), nil
		}
		if kernels.FindBucket(sample, len(sample), e.Hash<<partitionBits|e.Hash>>(64-partitionBits), int64(e.Extra), keys) == keys {
			keys++
		}
	}
	return min(b.Len(), Partitions*(int(keys)+4*int(math.Sqrt(float64(keys)))+16)), nil
}

// clearRegion empties a partition's part of the table, and returns how many keys it can take.
func (b *builder) clearRegion(p int) int {
	if b.layout.form != array {
		clear(b.buckets[p*b.region:][:b.region])
		return 4*b.region - 1
	}
	cells := b.cells
	if b.partitions > 1 {
		cells = cells[min(p<<b.shift, len(cells)):min((p+1)<<b.shift, len(cells))]
	}
	kernels.Fill(cells, Absent)
	return math.MaxInt
}

func (b *builder) fillUnique(p int) error {
	room := b.clearRegion(p)
	for i := range b.chunks {
		entries := b.entriesOf(i, p)
		if b.layout.form == array {
			for _, e := range entries {
				if b.cells[e.Hash] != Absent {
					return errRepeats
				}
				b.cells[e.Hash] = e.ID
			}
			continue
		}
		added, _ := kernels.AddEntries(b.buckets, b.region, entries[:min(room, len(entries))], 0)
		switch room -= added; {
		case added == len(entries):
		case room == 0:
			return errUnlucky
		default:
			return errRepeats
		}
	}
	return nil
}

// fillRepeated numbers a partition's keys from the count of rows before it, and lists the rows of each.
func (b *builder) fillRepeated(p int) error {
	room, first, end := b.clearRegion(p), b.before(p), b.before(p+1)
	ends, next := b.starts[1:], int32(first)
	clear(ends[first:end])
	for e := range b.partition(p) {
		if int(next)-first >= room {
			return errUnlucky
		}
		id := b.claim(e.Hash, int64(e.Extra), next)
		if id == next {
			next++
		}
		e.Hash = uint64(id)
		ends[id]++
	}
	// Each count becomes a start, and then, as rows are placed, an end.
	at := int32(first + 1)
	for id := first; id < end; id++ {
		at, ends[id] = at+ends[id], at
	}
	for e := range b.partition(p) {
		b.rows[ends[e.Hash]] = e.ID
		ends[e.Hash]++
	}
	if b.layout.form == hashed {
		return b.confirmRepeats(first, end)
	}
	return nil
}

// confirmRepeats checks, for the ids [first, end), that rows with one hash have one key.
func (b *builder) confirmRepeats(first, end int) error {
	left, right := NewCursor(b.arena), NewCursor(b.arena)
	defer left.Free()
	defer right.Free()
	var rows, previous []int32
	for at, id := first+1, first; at <= end; at++ {
		if at == int(b.starts[id+1]) {
			id++
		} else if at > first+1 {
			rows, previous = append(rows, b.rows[at]), append(previous, b.rows[at-1])
		}
		if len(rows) == batch.DefaultRows || at == end && len(rows) > 0 {
			keys, err := left.load(b.Table, 0, b.Len(), batch.Selection{Rows: rows})
			if err != nil {
				return err
			}
			same, err := right.match(b.Table, previous, keys)
			if err != nil {
				return err
			}
			if same.Count() < len(rows) {
				return errUnlucky
			}
			rows, previous = rows[:0], previous[:0]
		}
	}
	return nil
}
