//go:build invariants

package batch

const invariants = true
