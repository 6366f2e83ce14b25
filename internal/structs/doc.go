// Package structs converts between Arrow columns and Go structs, a column at a time.
//
// Reflection picks one function for each pair of a column and a field. That function then loops over
// [govalue.Cells], the addresses of the field in many structs:
//
//	array ─▶ dictionaries, runs, unions ─▶ NULLs left out ─▶ values ─▶ cells      a [Decoder]
//	cells ─▶ pointers followed ─▶ values, and NULL where absent ─▶ array          an [Encoder]
//
// The tags are those of Arrow's package arreflect. Its conversions are not used, since they reflect on
// each value, and silently turn a NULL or a missing column into a zero.
package structs
