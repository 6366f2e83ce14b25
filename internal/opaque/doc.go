// Package opaque converts the values of any Arrow type to self-contained byte
// strings and back, so that a column the engine does not compute on can pass
// through joins, sorts and spills as a binary column.
//
// # Encoding
//
// A span holds consecutive slots of one array, as alternating runs of NULLs
// and values. Its reader knows how many slots there are, and a span of no
// slots is empty. Numbers are unsigned varints.
//
//	row  = "" for a NULL, otherwise a span of one slot
//	span = run...
//	run  = 2n            n NULLs
//	     | 2n+1, values  n values
//	blob = length, bytes
//
// The form of n values depends on the physical layout of their type. An
// extension type has the layout of its storage.
//
//	null                  none: every run is of NULLs
//	boolean               n bits, padded with zeros to a whole byte
//	fixed width           n × width bytes, as in the array
//	string, binary, view  for each value, a blob
//	list, list view, map  for each value, its length and a span of its elements
//	fixed-size list       one span of n × size elements
//	struct                for each field, a span of n slots
//	union                 for each value, a child number and a span of one slot
//	dictionary            for each value, a blob holding a span of one slot
//	run-end encoded       for each maximal run of equal values, its length and
//	                      a blob holding a span of one slot
//
// The list<int16> value [7, 8, NULL] is therefore, on a little-endian machine:
//
//	03  03  05  07 00 08 00  02
//	│   │   │   │            └─ one NULL
//	│   │   │   └─ 7 and 8
//	│   │   └─ two values
//	│   └─ of length three
//	└─ one value
//
// Offsets, dictionary indices and whatever lies under a NULL leave no trace,
// so two values that are equal bit for bit have the same encoding. The bytes
// have no useful order, and are not a format for storage or exchange.
//
// # NULL rows
//
// A row is NULL if its validity bit is clear, or if it refers to a NULL: an
// entry of its dictionary, the value of its run, or a slot of its union's
// first child. The empty string decodes to a clear validity bit, in the run's
// value or the first child where the type has no bitmap. A union row that
// selects a NULL of a later child is a value, so that its type code survives.
//
// # Decoded arrays
//
// A dictionary holds each distinct value once, in order of first appearance,
// even if its type is marked as ordered. A child slot that holds no value, as
// under a NULL struct, is NULL if its field is nullable and otherwise a filler:
// zero, an empty string or list, or a dictionary's first entry.
package opaque
