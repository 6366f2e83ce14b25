package ipcfile

import (
	"fmt"
	"math"
	"runtime"

	"github.com/volley-arrow/volley/batch"
)

// A file beyond one of these limits is refused.
const (
	maxDepth  = 64            // levels of nesting below a column
	maxRows   = math.MaxInt32 // rows in a batch; values in a dictionary with deltas
	maxLength = 1 << 40       // elements in a nested array
	maxScale  = 76            // magnitude of a decimal's scale

	// Readers add the offset and length of a view in 32 bits.
	maxViewEnd = math.MaxInt32

	// A schema weighs the bytes of its strings, plus entryWeight for each field
	// and metadata entry. What FlatBuffers shares is weighed at every use.
	maxSchemaWeight = 128 << 20
	maxSchemaGrowth = 32 // weight for each byte that holds the schema
	entryWeight     = 128
)

// refuse abandons the current call of Open or Read with [batch.ErrCorrupt]. It
// unwinds by panicking, as the allocator does, so one cleanup serves both.
func refuse(format string, args ...any) {
	panic(fmt.Errorf("%w: invalid Arrow IPC file: %s", batch.ErrCorrupt, fmt.Sprintf(format, args...)))
}

// catch, when deferred, turns a refusal by this package or by the allocator
// into an error. Any other panic is a bug or a memory fault, and continues.
func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case runtime.Error:
		panic(cause)
	case error:
		*err = cause
	default:
		panic(cause)
	}
}
