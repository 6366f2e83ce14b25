package plan

import (
	"github.com/volley-arrow/volley/internal/colops/join"
	"github.com/volley-arrow/volley/scan"
)

// Work is what a run has done and has still to do, in rows. Each row counts when a pipeline starts with it:
// when it is scanned, when a sort or an aggregation gives it, and when it is read back from disk.
// Rows that are pruned, or that a limit will not need, are no work.
type Work struct {
	Done, Left float64
	Unbounded  bool // Left is a guess, since a source of unknown length has yet to end

	Scanned, Spilled int64 // rows and bytes
}

func (w *Work) add(more Work) {
	w.Done, w.Left, w.Unbounded = w.Done+more.Done, w.Left+more.Left, w.Unbounded || more.Unbounded
	w.Scanned, w.Spilled = w.Scanned+more.Scanned, w.Spilled+more.Spilled
}

// A source of unknown length is taken to have this many rows left, and several times those that it has given.
const (
	unknownRows   = 1e6
	unknownFactor = 4
)

// Work may be called while the workers of a profiled run are running.
func (r *Run) Work() Work {
	work, _ := (&survey{r, map[*sharedNode]float64{}}).of(r.plan.root)
	return work
}

// A survey is one look at a run.
type survey struct {
	run    *Run
	shared map[*sharedNode]float64 // the rows that each is expected to have
}

// of returns the work of a node and those below it, and how many rows it is expected to give in all.
func (s *survey) of(n node) (work Work, rows float64) {
	var counts counts
	if state := s.run.stateOf(n); state != nil {
		counts = countsOf(state)
	}
	var most float64 // of an input's rows
	for _, input := range n.common().inputs {
		more, expected := s.of(input)
		work.add(more)
		rows, most = rows+expected, max(most, expected)
	}
	below := work

	switch n := n.(type) {
	case *scanNode:
		work, rows = s.ofScan(n, counts)
	case *limitNode:
		if counts.given > 0 { // and the rest will cost no more for each row
			if left := work.Done * (float64(n.count) - counts.given) / counts.given; left < work.Left {
				work.Left, work.Unbounded = left, false
			}
		}
		rows = min(rows, float64(n.count))
	case *sortNode:
		if n.top != nil && n.top.Per == 0 {
			rows = min(rows, float64(n.top.N))
		} else if n.top != nil {
			rows = guessed(rows, counts.given)
		}
		work.add(Work{Done: counts.given, Left: max(rows-counts.given, 0)})
	case *aggregateNode, *groupJoinNode:
		if whole, ok := n.(*aggregateNode); ok && len(whole.keys) == 0 {
			rows = 1
		} else {
			rows = guessed(rows, counts.given)
		}
		work.add(Work{Done: counts.given, Left: max(rows-counts.given, 0)})
	default:
		if _, ok := n.(*joinNode); ok {
			rows = most
		}
		if counts.given > 0 && below.Done > 0 {
			rows = counts.given * (below.Done + below.Left + counts.onDisk) / below.Done
		}
	}

	work.add(Work{Done: counts.readBack, Left: counts.onDisk, Spilled: counts.spilled})
	if counts.ended {
		work.Left, work.Unbounded, rows = 0, false, counts.given
	}
	return work, rows
}

// guessed returns how many groups some rows are taken to make, when so many have been given.
func guessed(rows, given float64) float64 { return max(rows/20, min(rows, 1.5*given)) }

// ofScan is like of, for a scan.
func (s *survey) ofScan(n *scanNode, c counts) (work Work, rows float64) {
	if _, isIndex := n.source.(*join.Index); isIndex && c.scanned == 0 { // it is most likely probed
		return work, 0
	}
	total := float64(n.info.Rows)
	if shared := sharedBy(n); shared == nil {
		work.Scanned = int64(c.scanned)
	} else {
		if _, seen := s.shared[shared]; !seen {
			work, s.shared[shared] = s.of(shared)
		}
		total = s.shared[shared]
	}
	left := total - c.scanned - c.pruned
	if total == scan.UnknownRows || left < 0 { // its length is not what was guessed
		left, work.Unbounded = unknownRows+unknownFactor*c.scanned, true
	}
	work.add(Work{Done: c.scanned, Left: left})
	if c.scanned == 0 {
		return work, left * n.conditions.selectivity()
	}
	return work, c.given + left*c.given/c.scanned
}

// counts are an operator's at one moment.
type counts struct {
	given, scanned, pruned float64
	readBack, onDisk       float64
	spilled                int64
	ended                  bool
}

func countsOf(s *state) counts {
	m := s.meter
	disk := m.Disk()
	freed := disk.RowsFreed.Load()
	return counts{
		ended: m.Closed(), given: float64(m.Rows.Load()), scanned: float64(m.Scanned.Load()), pruned: float64(m.Pruned.Load()),
		readBack: float64(freed), onDisk: float64(max(disk.Rows.Load()-freed, 0)), spilled: disk.Bytes.Load(),
	}
}
