//go:build !amd64 || purego

package kernels

func detect() []*routines { return nil }
