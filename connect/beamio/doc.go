// Package beamio runs plans inside Apache Beam's Go SDK, on tables that outgrow one machine.
//
// A [Query] is a registered function that writes an ordinary [volley.Plan]. [Query.Apply] cuts the plan
// into stages wherever rows must meet, and adds a ParDo for each. Beam schedules, shuffles and retries.
//
//	small table ─▶ stage ──── side input ────┐ indexed once for each worker
//	                                         ▼
//	Parquet splits ─────────────▶ scan, filter, join, partial aggregate
//	                                         │ GroupByKey, on the shard of each row's key
//	                                         ▼
//	                               final aggregate, best 3 ─▶ GroupByKey ─▶ best 3 ─▶ [Batch]
//
// A task is one run of a stage, on one split, element or shard. It is one query of the process's
// [Engine], and keeps nothing but the side inputs, so a bundle may be run any number of times.
// Plans do not travel: each worker calls the function, cuts the plan again, and checks that it agrees.
//
// The package imports no runner and no file system of Beam's. Only Prism has been tested.
package beamio
