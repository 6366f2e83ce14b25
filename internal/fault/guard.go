package fault

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// Guard sets *result to what f returns. If f panics, faults on a mapped file or ends its
// goroutine, that becomes the error, so that it fails one query and not the process.
// While *exempt is true, a panic goes on. exempt may be nil.
func Guard(result *error, exempt *bool, f func() error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	returned := false
	defer func() {
		if returned || exempt != nil && *exempt {
			return
		}
		switch cause := recover().(type) {
		case nil:
			*result = errors.New("a goroutine of the query was ended by runtime.Goexit")
		case error:
			*result = fmt.Errorf("panic: %w\n%s", cause, debug.Stack())
		default:
			*result = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	*result = f()
	returned = true
}
