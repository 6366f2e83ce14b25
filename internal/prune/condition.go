package prune

import (
	"bytes"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/volley-arrow/volley/batch"
	"github.com/volley-arrow/volley/internal/eval"
	"github.com/volley-arrow/volley/internal/scanner"
	"github.com/volley-arrow/volley/kernels"
)

// condition returns the test of whether a condition may be true, or else of whether it may be false.
func (p *Pruner) condition(e *eval.Expr, truth bool) test {
	op, args := e.Parts()
	switch op {
	case "not":
		return p.condition(args[0], !truth)
	case "and", "or":
		tests := make([]test, len(args))
		for i, arg := range args {
			tests[i] = p.condition(arg, truth)
		}
		if (op == "and") == truth {
			return all(tests...)
		}
		return either(tests...)
	}
	byValues := p.byValues([]*eval.Expr{e}, func(c *eval.Compiler) scanner.Marker {
		if truth {
			return c.Compile(e)
		}
		return c.Compile(e.Negated())
	})
	return all(append(p.byBounds(e, truth), byValues)...)
}

// byBounds returns the tests that a leaf's operation allows.
func (p *Pruner) byBounds(e *eval.Expr, truth bool) []test {
	op, args := e.Parts()
	if wanted, ok := outcomes[op]; ok {
		if !truth {
			wanted ^= anyOutcome
		}
		tests := []test{func(v *view, open kernels.Mask) {
			a, b := v.spanOf(args[0]), v.spanOf(args[1])
			keepIf(open, func(zone int) bool { return mayCompare(a, b, zone, wanted) })
		}}
		for i, arg := range args {
			if wanted == equal && arg.Constant() {
				tests = append(tests, p.among(args[1-i], sync.OnceValue(func() *points { return p.constant(arg) })))
			}
		}
		return tests
	}
	switch {
	case op == "is null" || op == "is not null":
		return []test{isNull(args[0], (op == "is null") == truth)}
	case op == "in" && truth:
		return []test{p.among(args[0], sync.OnceValue(func() *points {
			members := batch.NewVector(nil)
			members.Alias(e.Members())
			return newPoints(members)
		}))}
	case op == "in_bitmap" && truth:
		return []test{inBitmap(args[0], e.Bitmap())}
	case (op == "like" || op == "starts_with") && args[1].Constant():
		return []test{hasPrefix(args[0], args[1], op == "like", truth)}
	}
	return nil
}

// inBitmap returns the test of whether an integer may be in a bitmap, which has no negative ones.
func inBitmap(e *eval.Expr, members *roaring64.Bitmap) test {
	return func(v *view, open kernels.Mask) {
		s := v.spanOf(e)
		los, his := s.lo.Int128s(), s.hi.Int128s()
		keepIf(open, func(zone int) bool {
			if !s.ordinary.Has(zone) || !s.hi.IsNull(zone) && his[zone].Hi < 0 {
				return false
			}
			from := members.Iterator()
			if !s.lo.IsNull(zone) && los[zone].Hi == 0 {
				from.AdvanceIfNeeded(los[zone].Lo)
			}
			return from.HasNext() && (s.hi.IsNull(zone) || from.PeekNext() <= his[zone].Lo)
		})
	}
}

// hasPrefix returns the test of whether text may, or else may not, start with a constant or be like it.
func hasPrefix(text, constant *eval.Expr, like, truth bool) test {
	return func(v *view, open kernels.Mask) {
		s, pattern := v.spanOf(text), v.spanOf(constant).lo
		if pattern.IsNull(0) {
			return
		}
		prefix, suffices := pattern.At(0), true
		if like {
			prefix, suffices = eval.LikePrefix(prefix)
		}
		start := func(bound *batch.Vector, zone, ifUnknown int) int {
			if bound.IsNull(zone) {
				return ifUnknown
			}
			value := bound.At(zone)
			return bytes.Compare(value[:min(len(value), len(prefix))], prefix)
		}
		keepIf(open, func(zone int) bool {
			lo, hi := start(s.lo, zone, -1), start(s.hi, zone, 1)
			return s.ordinary.Has(zone) && (truth && lo <= 0 && hi >= 0 || !truth && (!suffices || lo != 0 || hi != 0))
		})
	}
}

func isNull(e *eval.Expr, truth bool) test {
	return func(v *view, open kernels.Mask) {
		s := v.spanOf(e)
		keepIf(open, func(zone int) bool {
			return truth && s.null.Has(zone) || !truth && (s.ordinary.Has(zone) || s.nan.Has(zone))
		})
	}
}
