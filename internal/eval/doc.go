// Package eval gives expressions their types and evaluates them over batches.
//
//	ast.Node ──[Binder]──▶ Expr ──[Compiler]──▶ Node ──Eval──▶ a vector
//	as written             typed and immutable;  one worker's
//	                       all runs share it     buffers
//
// # Functions
//
// A function is a name in the table of functions.go and a binding, which checks the arguments' types and picks
// a kernel. Most bindings are made from a plain Go function, as by [onFloat], [dayPart] and [slicing].
// A kernel sees flat vectors of one length, in a [call]. The evaluator does the rest for it:
//
//   - The result is NULL where an argument is. What lies under a NULL is garbage, and must cause no error.
//   - A constant is computed once, equal subexpressions once for a batch, and a dictionary once for each entry.
//   - What can fail sees only the rows that need it. For that, and, or, case and coalesce have a [steer] in place
//     of a kernel, and evaluate their later arguments behind a [guard].
//
// # Types
//
// Types whose values compare with each other are a [family]. A literal takes the type of the other operand where
// that loses nothing; see [adapt]. Integers, decimals and times are computed in 64 bits, and a vector in which that
// overflows is done again in 128.
//
// # For the planner
//
// An [Expr] says whether it can fail, which decides where it may move. conditions.go takes conditions apart and
// puts them together, and prune.go relates them to statistics.
package eval
