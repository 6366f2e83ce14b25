//go:build duckdb_arrow

package main

import (
	"bufio"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed polars_peer.py
var polarsPeer string

// polarsReport times the core suite beside Polars, which runs in the python3 that is first on the PATH.
func polarsReport(ctx context.Context, _ string, b *bench) (err error) {
	peer := exec.CommandContext(ctx, "python3", "-c", polarsPeer, b.folder)
	peer.Stderr, peer.Env = os.Stderr, append(os.Environ(), fmt.Sprint("POLARS_MAX_THREADS=", *threads))
	requests, inErr := peer.StdinPipe()
	output, outErr := peer.StdoutPipe()
	if err := errors.Join(inErr, outErr, peer.Start()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, requests.Close(), peer.Wait()) }()
	replies := bufio.NewReader(output)
	ask := func(verb string, w workload) (ms float64, err error) {
		if _, err = fmt.Fprintln(requests, verb, w.name); err == nil {
			_, err = fmt.Fscanln(replies, &ms)
		}
		return ms, err
	}

	var results []result
	written := map[string]bool{}
	for _, w := range slices.DeleteFunc(b.workloads, func(w workload) bool { return w.target == 0 }) {
		w.plan(b)
		for name := range b.exported {
			if !written[name] && b.err == nil {
				written[name], b.err = true, b.copyTo(ctx, "FROM "+name, filepath.Join(b.folder, name+".parquet"), "")
			}
		}
		_, err := ask("answer", w)
		w.sql, w.args, w.target = fmt.Sprintf("FROM '%s'", filepath.Join(b.folder, "answer.parquet")), nil, 0
		if err = errors.Join(b.err, err); err == nil {
			err = b.check(ctx, &w)
		}
		r := result{workload: w}
		if err == nil {
			r.peer, r.ours, err = inTurns(*rounds, func() (float64, error) { return ask("time", w) }, timer(w, func() error { return b.runVolley(ctx, w) }))
		}
		if results = append(results, r); err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
	}
	fmt.Printf("\n%s", markdown("Polars", results))
	return nil
}
