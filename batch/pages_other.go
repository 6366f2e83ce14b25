//go:build !linux

package batch

import "errors"

const canMap = false

func adviseHugePages([]byte)       {}
func mapPages(int) ([]byte, error) { return nil, errors.ErrUnsupported }
func unmapPages([]byte)            {}
func discardPages([]byte)          {}
