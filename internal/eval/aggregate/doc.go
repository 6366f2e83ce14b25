// Package aggregate holds the aggregate functions and their states.
//
// A state is a few words of fixed size. A group's states lie side by side in one row of [States], so that they
// cost one cache miss. What does not fit in words is in a heap that the groups share.
//
//	          sum(v), avg(v)      median(w)
//	Skip    │ count limb limb │ last next end │
//	group 0 │ count limb limb │ last next end │──▶ heap: chunks of values
//	group 1 │ count limb limb │ last next end │──▶
//	        └─── a Column ────┘
//
// A function is a name in the table of functions, and a file with what binds it: that picks an [Accumulator] and
// a way to finish. count.go is the smallest. Distinct, Where, spilling, and the partial and final steps then work
// for it. Calls that need the same state of the same argument, such as its sum and its mean, share it.
package aggregate
