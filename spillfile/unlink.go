//go:build !windows

package spillfile

import (
	"errors"
	"os"
)

// createAndUnlink opens a new file of mode 0600, and takes its name away.
func createAndUnlink(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "volley-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
