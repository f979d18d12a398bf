package limit

import "github.com/cellserver/cellserver/internal/util/wide"

// A warmup is how warm a bucket was when it was last used. The zero value is cold.
type warmup struct {
	usedAt   int64
	useLasts int64 // until that request has had its wait, and its cost is earned back
	warmth   int64 // from 0 to the rule's Warmup
}

// warmupUnder takes a bucket that is in use, and has no warmup, for a warm one.
func (b *bucket) warmupUnder(r *Rule, now int64) warmup {
	if b.warmup.usedAt == 0 && b.fullAt > now {
		return warmup{usedAt: now, warmth: int64(r.Warmup)}
	}
	return b.warmup
}

func (w warmup) coldAt(full int64) int64 {
	if w.usedAt == 0 {
		return 0
	}
	return later(later(w.usedAt, uint64(w.useLasts)), uint64(full))
}

// at is the warmth now. Steady use has gaps, so a tenth of full still counts as
// use; the warmth then falls fast enough to be gone when full has passed.
func (w warmup) at(now, full int64) int64 {
	if now >= w.coldAt(full) {
		return 0
	}
	elapsed := max(now-w.usedAt, 0)
	cooling := max(elapsed-later(w.useLasts, uint64(full/10)), 0)
	warmed := min(later(w.warmth, uint64(elapsed-cooling)), full)
	return max(warmed-cooling-cooling/9, 0)
}

// periodAt stretches the period to three times its length for a cold bucket.
func (r *Rule) periodAt(warmth int64) int64 {
	return int64(wide.Product(uint64(r.Period), 3*uint64(r.Warmup)).DivideUp(uint64(r.Warmup) + 2*uint64(warmth)))
}

// storedAt is how many tokens the bucket may have in store. It leaves enough for
// the request, so cooling never turns a promised retry into a refusal.
func (r *Rule) storedAt(warmth int64) int64 {
	stored, _ := wide.Product(uint64(r.Capacity), uint64(warmth)).Divide(uint64(r.Warmup))
	return min(max(int64(stored), r.Cost, 1), r.Capacity)
}
