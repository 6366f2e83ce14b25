//go:build !linux && !windows

package spillfile

import "os"

func create(dir string) (*os.File, error) { return createAndUnlink(dir) }
