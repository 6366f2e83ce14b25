package plan

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
)

// Join filters travel in this form, little-endian. A string is its length, as a uvarint, and its bytes.
// The frame around the filters is the same in every version. The version also covers [batch.Fingerprints].
//
//	"VJFL"  uint32 version  filter...  uint32 CRC-32C of all before it
//
//	filter:  uint8 keys  key...  string, from scanner.JoinFilter.Serialize
//	key:     string column  string type  eval.Conversion
const (
	filtersMagic   = "VJFL"
	filtersVersion = 1

	maxSentFilters, maxSentKeys = 16, 32
	leastFilterRoom             = 4 << 10 // however small the budget
	frameBytes                  = len(filtersMagic) + 4 + 4
	filterBytes, keyBytes       = 64, 32 // more than a filter and each key take in Serialize, besides the set
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// A sentFilter is a filter that another process can test, since its keys are plain or converted columns.
type sentFilter struct {
	keys   []sentKey
	filter []byte
}

type sentKey struct {
	column, typ string
	eval.Conversion
}

// wireType names a type in the same way whether or not a process has registered its extension.
func wireType(t arrow.DataType) string {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return wireType(extension.StorageType())
	}
	return t.String()
}

// serializeFilters returns the scan's join filters, for a source that sends them, or nil if none can go.
func (n *scanNode) serializeFilters(r *Run, s *state) []byte {
	if n.info.FilterBytes <= 0 {
		return nil
	}
	arena := batch.NewArena(r.Budget, "runtime filter")
	defer arena.Close()
	data, sent := binary.LittleEndian.AppendUint32([]byte(filtersMagic), filtersVersion), 0
	for i, f := range n.filters {
		filter, isJoin := s.filters[i].(*scanner.JoinFilter)
		keys, columns := n.sentKeys(f)
		if !isJoin || len(keys) == 0 || sent == maxSentFilters {
			continue
		}
		if len(keys) < len(f.keys) {
			filter = f.source.publish(r.stateOf(f.source), columns).(*scanner.JoinFilter)
		}
		longer := appendKeys(data, keys)
		room := min(n.info.FilterBytes, max(r.Allowance()/(2*max(r.plan.streams, 1)), leastFilterRoom)) - len(longer) - frameBytes - filterBytes - keyBytes*len(keys)
		if room < 0 {
			continue
		}
		if serialized, err := filter.Serialize(arena, room); err == nil { // it can only lack memory
			data, sent = appendString(longer, serialized), sent+1
		}
	}
	data = binary.LittleEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
	if sent == 0 || s.meter.Arena.Reserve(int64(len(data))) != nil {
		return nil
	}
	s.notes = append(s.notes, fmt.Sprintf("sent %d of %d runtime filters, in %s", sent, len(n.filters), batch.Size(len(data))))
	return data
}

// sentKeys returns those of a filter's keys that can travel, and which columns of the operator's key they are.
func (n *scanNode) sentKeys(f *runtimeFilter) (keys []sentKey, columns []int) {
	for i, key := range f.keys {
		if id, conversion, ok := key.Converted(); ok && len(keys) < maxSentKeys {
			c := n.all[id-n.all[0].ID]
			keys, columns = append(keys, sentKey{c.Name, wireType(c.Type), conversion}), append(columns, f.columns[i])
		}
	}
	return keys, columns
}

func appendKeys(data []byte, keys []sentKey) []byte {
	data = append(data, byte(len(keys)))
	for _, key := range keys {
		data = appendString(appendString(data, key.column), key.typ)
		data, _ = binary.Append(data, binary.LittleEndian, key.Conversion) // it has a fixed size
	}
	return data
}

func appendString[T string | []byte](data []byte, s T) []byte {
	return append(binary.AppendUvarint(data, uint64(len(s))), s...)
}

// parseFilters returns no filters for a version that it does not know, since they are only hints.
func parseFilters(data []byte) (filters []sentFilter, err error) {
	end := len(data) - 4
	if len(data) < frameBytes || string(data[:4]) != filtersMagic || crc32.Checksum(data[:end], castagnoli) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, errors.New("they are cut short or altered")
	}
	if binary.LittleEndian.Uint32(data[4:]) != filtersVersion {
		return nil, nil
	}
	for p := (parser{rest: data[8:end]}); len(p.rest) > 0; {
		f := sentFilter{keys: make([]sentKey, p.take(1)[0])}
		for i := 0; i < len(f.keys) && !p.failed; i++ {
			key := &f.keys[i]
			key.column, key.typ = string(p.string()), string(p.string())
			_, err := binary.Decode(p.take(uint64(binary.Size(key.Conversion))), binary.LittleEndian, &key.Conversion)
			p.failed = p.failed || err != nil
		}
		f.filter = p.string()
		if filters = append(filters, f); p.failed || len(f.keys) > maxSentKeys || len(filters) > maxSentFilters {
			return nil, errors.New("they are malformed")
		}
	}
	return filters, nil
}

type parser struct {
	rest   []byte
	failed bool
}

func (p *parser) take(n uint64) (taken []byte) {
	if p.failed = p.failed || n > uint64(len(p.rest)); !p.failed {
		taken, p.rest = p.rest[:n], p.rest[n:]
	}
	return taken
}

func (p *parser) string() []byte {
	length, n := binary.Uvarint(p.rest)
	p.failed = p.failed || n <= 0
	p.take(uint64(n))
	return p.take(length)
}
