package group

import "slices"

// serialMerge is the most groups that are merged on one worker, rather than by partition. That is quicker
// for more of them if there are just two tables, since one of those then stays as it is.
const serialMerge, serialMergeOfTwo = 1 << 14, 1 << 17

// combine merges the workers' tables, and returns tables that have no key in common.
func (h *Hash) combine() ([]*groups, error) {
	slices.SortFunc(h.locals, func(a, b *groups) int { return b.len() - a.len() })
	if len(h.runParts) > 0 && len(h.locals) == 0 {
		h.locals = append(h.locals, h.newGroups(false))
	}
	if h.locals = append(h.locals, h.runParts...); h.shared == nil && h.drained == nil && len(h.locals) <= 1 {
		return h.locals, nil
	}
	if h.lone {
		return h.locals[:1], h.run(1, func(int) error { return h.newStage().combineLone() })
	}
	others := 0
	for _, g := range h.locals[min(len(h.locals), 1):] {
		others += g.len()
	}
	most := serialMerge
	if len(h.locals) == 2 {
		most = serialMergeOfTwo
	}
	if h.shared == nil && (others <= most || h.locals[0].keys == nil && others <= 4*most) && h.fitsTwice(h.locals) {
		return h.locals[:1], h.run(1, func(int) error { return h.newStage().mergeLocals() })
	}
	err := h.run(min(len(h.locals), h.query.Workers), func(first int) (err error) {
		for i, s := first, h.newStage(); i < len(h.locals) && err == nil; i += h.query.Workers {
			err = s.share(h.locals[i])
		}
		return err
	})
	var parts []*groups
	for i := range h.partitions() {
		if p := &h.shared[i]; p.spilled == nil {
			parts = append(parts, p.groups)
		}
	}
	return parts, err
}

// mergeLocals merges the workers' groups into the first.
func (s *stage) mergeLocals() error {
	for _, g := range s.locals[1:] {
		if err := s.mergeAll(s.locals[0], g); err != nil {
			return err
		}
	}
	return nil
}
