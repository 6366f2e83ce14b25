package volley

import (
	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/colops"
)

// The kinds of failure, for [errors.Is]. The message names the operator, and the column, input or file.
var (
	ErrInvalidPlan  = batch.ErrInvalidPlan  // a wrong name, type, option or parameter
	ErrOverflow     = batch.ErrOverflow     // an integer or a decimal does not fit its type
	ErrDivideByZero = batch.ErrDivideByZero // for integers and decimals
	ErrInvalidCast  = batch.ErrInvalidCast  // a value has no form in the type asked for
	ErrUnsorted     = batch.ErrUnsorted     // an input is not in the order that was promised
	ErrCorrupt      = batch.ErrCorrupt      // a file is damaged, or a batch does not match its schema
	ErrMemoryLimit  = batch.ErrMemoryLimit  // the query needs more memory than it may have
	ErrSpillLimit   = batch.ErrSpillLimit   // it needs more disk than Config.SpillLimit allows
	ErrClosed       = colops.ErrClosed      // the engine has been closed
	ErrQueueFull    = colops.ErrQueueFull   // as many queries as Config.MaxQueued allows are waiting for memory
)
