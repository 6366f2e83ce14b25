// Package oracle has only tests. They run random plans on random data, and compare the engine
// with a reference that takes one row at a time, in exact arithmetic, and shares no code with it.
//
// Each plan runs under several configurations of batch size, workers, memory, instruction set,
// input layout and shortcuts. A shortcut may remove an error, but never add one.
//
//	go test ./internal/oracle -seeds 100000    a longer search
//	go test ./internal/oracle -first 1234 -seeds 1 -v    one case, with its plan
package oracle
