// Package native runs users' Go functions on vectors.
//
// Package expr knows their Go types, as type parameters, and the evaluator knows the Arrow types of their
// arguments. So expr has this package wrap them, in a [Function] or an [Aggregate], which are not generic.
//
//	vectors ─▶ a port for each argument ─▶ []A, []B ─▶ the user's loop ─▶ []R ─▶ a port ─▶ vector
//
// Numbers are not copied on the way. Other values go a piece of a batch at a time.
package native
