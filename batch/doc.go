// Package batch holds the data that flows through a query, and the memory that it lives in.
//
//	Arrow array ──Importer──▶ Vector ──Exporter──▶ Arrow array
//	                          │    ▲
//	                   Append ▼    │ Load
//	                           Store
//
// Arrow's variety ends at the [Importer]. A [Vector] has one of a few physical kinds and no
// offset, and is a view of the array wherever the layouts agree. Types that the engine does
// not compute on, such as lists and structs, travel as one byte string for each row.
//
// A [Batch] is a few thousand rows and a selection of them. It loads a column only when asked,
// and then only the selected rows, so a filter copies nothing and every operator sees dense
// vectors. A [Store] holds the rows that an operator keeps.
//
// All memory comes from an [Arena], which reserves it from a [Budget] and recycles it.
package batch
