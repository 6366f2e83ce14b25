package spillfile

import (
	"os"

	"golang.org/x/sys/unix"
)

// create opens a file that never has a name, unless the file system has no such thing.
func create(dir string) (*os.File, error) {
	if file, err := os.OpenFile(dir, os.O_RDWR|os.O_EXCL|unix.O_TMPFILE, 0o600); err == nil {
		return file, nil
	}
	return createAndUnlink(dir)
}
