package limit

import (
	"slices"
	"time"
)

// penalized marks a state that is a penalty, followed by the rule's own state if there is any.
const penalized Algorithm = 'X'

// A penalty is a key's latest lock-out. The zero value is a clean record.
type penalty struct{ endsAt, length, forgivenAt int64 }

// splitPenalty takes any state. own is nil if it holds nothing but the penalty.
func splitPenalty(state []byte, now int64) (p penalty, own []byte, err error) {
	if !hasHeader(state, penalized) {
		return p, state, nil
	}
	from := reader{rest: state[headerSize:]}
	p.endsAt, p.length = from.number(), from.number()
	p.forgivenAt = later(p.endsAt, uint64(from.number()))
	if now >= p.forgivenAt {
		p = penalty{}
	}
	if len(from.rest) > 0 {
		own = from.rest
	}
	return p, own, from.err
}

// insertAt puts the penalty before the state that starts there.
func (p penalty) insertAt(states []byte, start int) []byte {
	var room [32]byte
	return slices.Insert(states, start, appendState(room[:0], penalized, p.endsAt, p.length, p.forgivenAt-p.endsAt)...)
}

func (p penalty) next(r *Rule, now int64) penalty {
	length := max(int64(r.Penalty), min(later(p.length, uint64(p.length)), int64(r.PenaltyUpTo)))
	endsAt := later(now, uint64(length))
	return penalty{endsAt, length, later(endsAt, uint64(r.PenaltyUpTo))}
}

// show changes a decision to tell of the lock-out, while that lasts.
func (p penalty) show(d *Decision, now int64) {
	if rest := time.Duration(p.endsAt - now); rest > 0 {
		d.Remaining, d.ResetAfter = 0, max(d.ResetAfter, rest)
		if d.Limited && d.RetryAfter != Never {
			d.RetryAfter = max(d.RetryAfter, rest)
		}
	}
}

// decideWithPenalty takes any rule and any state, whether or not they have one.
func (r *Rule) decideWithPenalty(d *Decision, dst, state []byte, now int64) ([]byte, error) {
	p, own, err := splitPenalty(state, now)
	if err != nil {
		return dst, err
	}
	kind := r.Algorithm.descriptor()
	if err := kind.checkHeader(own); err != nil {
		return dst, err
	}
	*d = Decision{RetryAfter: Never}
	next, err := kind.decide(r, d, dst, own, now)
	if err != nil {
		return dst, err
	}
	refusable := (r.Cost > 0 || r.besideCharge) && !r.Force && !d.Held
	switch shutOut := refusable && now < p.endsAt; {
	case shutOut && !d.Limited:
		err = r.look(d, dst, own, now)
		d.Limited, d.RetryAfter, next = true, 0, dst
	case shutOut, d.Limited && r.Penalty == 0:
	case d.Limited:
		p = p.next(r, now)
		d.Penalized, d.Expiry = true, p.forgivenAt
		next = p.insertAt(append(dst, own...), len(dst))
	case p == penalty{}, r.Penalty == 0 && (refusable || r.replans):
		return next, nil // which version 0.1.0 can read again
	default:
		d.Expiry = max(d.Expiry, p.forgivenAt)
		next = p.insertAt(next, len(dst))
	}
	p.show(d, now)
	return next, err
}
