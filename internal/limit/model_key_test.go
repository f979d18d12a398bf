package limit

import (
	"math"
	"time"
)

// A keyModel is a rule's model with its latest lock-out, and works out whole decisions.
type keyModel struct {
	model
	lockedUntil, forgivenAt int64
	lockLength              time.Duration
	// keptUntil is for a lock-out, which never makes a key expire sooner.
	keptUntil int64
}

func emptyKeyModel(a Algorithm) keyModel { return keyModel{model: emptyModel(a)} }

// firstDelay is how long it is until something holds for good. A right guess only saves the search.
func firstDelay(now int64, guess time.Duration, holds func(int64) bool) time.Duration {
	if holds(now) {
		return 0
	}
	if at := now + int64(guess); at > now && holds(at) && !holds(at-1) {
		return guess
	}
	before, after := now, int64(math.MaxInt64)
	for after-before > 1 {
		if middle := before + (after-before)/2; holds(middle) {
			after = middle
		} else {
			before = middle
		}
	}
	return time.Duration(after - now)
}

func (m keyModel) fits(r Rule, at int64) bool {
	return plus(m.spent(r, at), whole(r.Cost)).Cmp(whole(r.limit())) <= 0
}

func (m keyModel) renews(r Rule, at int64) bool {
	return r.Algorithm == Concurrent && r.Cost >= 0 && !m.needsRoom(r, at)
}

func (m keyModel) allows(r Rule, at int64) bool {
	switch {
	case r.Cost <= 0 || r.Force || m.renews(r, at):
		return true
	case at < m.lockedUntil:
		return false
	case r.Algorithm == Bucket:
		return m.fits(r, at+min(int64(r.MaxWait), math.MaxInt64-at))
	}
	return !m.needsRoom(r, at) || m.fits(r, at)
}

func (m keyModel) lockedOut(r Rule, now int64) keyModel {
	length := r.Penalty
	if now < m.forgivenAt {
		length = max(length, min(2*m.lockLength, r.PenaltyUpTo))
	}
	end := now + int64(length)
	return keyModel{m.model, end, end + int64(r.PenaltyUpTo), length, max(m.keptUntil, m.forgivenAt)}
}

func (m keyModel) charged(r Rule, now int64) keyModel {
	if r.Penalty == 0 && r.Cost > 0 && !r.Force && !m.renews(r, now) {
		m = keyModel{model: m.model}
	}
	m.model = m.after(r, now)
	return m.stored(r, now)
}

// stored drops what no longer matters, so that a step back of the clock does not find it.
func (m keyModel) stored(r Rule, now int64) keyModel {
	m.keptUntil = 0
	if now >= m.forgivenAt {
		m = keyModel{model: m.model}
	}
	if !m.matters(now) {
		m.model = emptyModel(r.Algorithm)
	}
	return m
}

// standing is what the key has left.
func (m keyModel) standing(r Rule, now int64, guess Decision) Decision {
	resetAfter := firstDelay(now, guess.ResetAfter, func(at int64) bool { return m.isWhole(r, at) })
	return Decision{Limit: r.limit(), Remaining: m.remaining(r, now), RetryAfter: Never, ResetAfter: resetAfter}
}

func (m keyModel) isWhole(r Rule, at int64) bool {
	return at >= m.lockedUntil && m.spent(r, at).Sign() == 0
}

func (m keyModel) remaining(r Rule, now int64) int64 {
	if now < m.lockedUntil {
		return 0
	}
	return floor(atLeastZero(minus(whole(r.limit()), m.spent(r, now)))).Num().Int64()
}

// report is what CL.INFO tells of a rule that it knows.
func (m keyModel) report(r Rule, now, guessedResetMillis int64) RuleReport {
	const ms = int64(time.Millisecond)
	report := RuleReport{Kind: r.Algorithm.String(), Limit: r.limit(), Remaining: new(m.remaining(r, now))}
	report.Spent = new(ceil(m.spent(r, now)).Num().Int64())
	report.ResetAfterMillis = int64(firstDelay(0, time.Duration(guessedResetMillis), func(delay int64) bool {
		return delay > maxMillis || m.isWhole(r, now+delay*ms)
	}))
	if now < m.forgivenAt {
		report.PenaltyRemainingMillis = new(WholeMillis(time.Duration(max(m.lockedUntil-now, 0))))
		report.LastPenaltyMillis = m.lockLength.Milliseconds()
	}
	leases, _ := m.model.(leaseModel)
	for _, l := range leases.live(now) {
		report.Leases = append(report.Leases, LeaseReport{l.id, l.places, max(now-l.takenAt, 0) / ms, WholeMillis(time.Duration(l.end - now))})
	}
	return report
}

func (m keyModel) isNeeded(now int64) bool {
	return now < max(m.forgivenAt, m.keptUntil) || m.matters(now)
}

// expiry is 0 for a key that is not needed.
func (m keyModel) expiry(now, guess int64) int64 {
	if !m.isNeeded(now) {
		return 0
	}
	return now + int64(firstDelay(now, time.Duration(guess-now), func(at int64) bool { return !m.isNeeded(at) }))
}

// overflows is whether a request would be charged past the largest moment, any lock-out aside.
func (m keyModel) overflows(r Rule, now int64) bool {
	m.lockedUntil = 0
	return m.allows(r, now) && m.after(r, now).matters(math.MaxInt64-1)
}

// decide returns what a caller sees of a decision, and the model once that is stored.
func (m keyModel) decide(r Rule, now int64, guess Decision) (Decision, keyModel) {
	if !m.allows(r, now) {
		return m.refuse(r, now, guess)
	}
	after := m.charged(r, now)
	d := after.standing(r, now, guess)
	switch {
	case r.Cost <= 0 || r.Force:
	case r.Algorithm == Leaky:
		d.Wait = firstDelay(now, guess.Wait, func(at int64) bool { return !m.matters(at) })
	case r.Algorithm == Bucket:
		d.Wait = firstDelay(now, guess.Wait, func(at int64) bool { return m.fits(r, at) })
	}
	return d, after
}

func (m keyModel) refuse(r Rule, now int64, guess Decision) (Decision, keyModel) {
	penalized := r.Penalty > 0 && now >= m.lockedUntil
	if penalized {
		m = m.lockedOut(r, now)
	}
	d := m.standing(r, now, guess)
	d.Limited, d.Penalized = true, penalized
	if r.Cost <= d.Limit || !m.needsRoom(r, now) {
		d.RetryAfter = firstDelay(now, guess.RetryAfter, func(at int64) bool { return m.allows(r, at) })
	}
	return d, m
}

// seen leaves out what is not in a reply.
func (d Decision) seen() Decision {
	d.Held, d.TakenAt, d.Expiry = false, 0, 0
	return d
}
