//go:build !unix

package kernels

import (
	"slices"
	"testing"
)

func guarded[T any](_ *testing.T, values []T) []T { return slices.Clone(values) }
