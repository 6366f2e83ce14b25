package ipcfile

import "encoding/binary"

// table is a FlatBuffers table whose every access is checked against the
// buffer. A field is named by its slot: its position in the table's definition.
type table struct {
	buf []byte
	pos int64
}

// root returns the table at the top of a flatbuffer.
func root(buf []byte) table { return table{buf: buf}.follow(0) }

// follow returns the table that the offset stored at pos points to.
func (t table) follow(pos int64) table { return table{t.buf, pos + t.unsigned(pos, 4)} }

func (t table) span(pos, size int64) []byte {
	if !within(pos, size, int64(len(t.buf))) {
		refuse("metadata points outside itself")
	}
	return t.buf[pos : pos+size]
}

// unsigned reads a little-endian integer of 1, 2, 4 or 8 bytes.
func (t table) unsigned(pos, width int64) int64 {
	switch b := t.span(pos, width); width {
	case 1:
		return int64(b[0])
	case 2:
		return int64(binary.LittleEndian.Uint16(b))
	case 4:
		return int64(binary.LittleEndian.Uint32(b))
	default:
		return int64At(b, 0)
	}
}

// locate returns the position of a field, if it is present.
func (t table) locate(slot int64) (pos int64, ok bool) {
	vtable := t.pos - int64(int32(t.unsigned(t.pos, 4)))
	entry := 4 + 2*slot
	if entry >= t.unsigned(vtable, 2) {
		return 0, false
	}
	offset := t.unsigned(vtable+entry, 2)
	return t.pos + offset, offset != 0
}

func (t table) has(slot int64) bool {
	_, ok := t.locate(slot)
	return ok
}

// scalar returns an integer field whose default is zero.
func (t table) scalar(slot, width int64) int64 {
	pos, ok := t.locate(slot)
	if !ok {
		return 0
	}
	return t.unsigned(pos, width)
}

// child returns a required field that is a table.
func (t table) child(slot int64) table {
	pos, ok := t.locate(slot)
	if !ok {
		refuse("metadata lacks a required part")
	}
	return t.follow(pos)
}

// vector returns the bytes of a string, or of a vector with elements of the
// given width.
func (t table) vector(slot, width int64) []byte {
	pos, ok := t.locate(slot)
	if !ok {
		return nil
	}
	pos = t.follow(pos).pos
	return t.span(pos+4, t.unsigned(pos, 4)*width)
}

// count returns the length of a vector of tables.
func (t table) count(slot int64) int { return len(t.vector(slot, 4)) / 4 }

// element returns one table from a vector of them.
func (t table) element(slot int64, i int) table {
	if i >= t.count(slot) {
		refuse("metadata lacks a required part")
	}
	return t.follow(t.child(slot).pos + 4 + 4*int64(i))
}

// int64At returns the ith little-endian 64-bit integer in b.
func int64At(b []byte, i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }

// int32At returns the ith little-endian 32-bit integer in b.
func int32At(b []byte, i int) int64 { return int64(int32(binary.LittleEndian.Uint32(b[4*i:]))) }

// within reports, without overflow, whether a range lies inside [0, limit].
func within(start, size, limit int64) bool {
	return start >= 0 && size >= 0 && size <= limit-start
}
