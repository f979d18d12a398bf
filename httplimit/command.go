package httplimit

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"
)

// maxKeyBytes bounds the server memory that one request can take with a long header.
const maxKeyBytes = 256

// A charge is what one request owes under one rule.
type charge struct {
	key     string
	subject string // the end of the key, which says whose limit it is
	cost    int64
}

type decision struct {
	limited          bool
	limit, remaining int64
	retryAfter       time.Duration // negative if there is no point in a retry
	resetAfter, wait time.Duration
}

func (l *limiter) charges(r *http.Request) ([]charge, error) {
	addr := l.addresses.client(r)
	charges := make([]charge, len(l.rules))
	for i, rule := range l.rules {
		cost := int64(1)
		if rule.Cost != nil {
			cost = rule.Cost(r)
		}
		if cost < 0 {
			return nil, fmt.Errorf("httplimit: rule %q: negative cost %d", rule.Name, cost)
		}
		subject := rule.subject(r, addr)
		charges[i] = charge{key: l.prefix + rule.Name + subject, subject: subject, cost: cost}
	}
	return charges, nil
}

// subject labels each kind of key, so that a caller who picks a key cannot spend the limit of an address.
func (r Rule) subject(req *http.Request, addr string) string {
	var key string
	if r.Key != nil {
		key = r.Key(req, addr)
	}
	switch {
	case key == "":
		return ":addr:" + addr
	case len(key) > maxKeyBytes:
		return fmt.Sprintf(":sha256:%x", sha256.Sum256([]byte(key)))
	}
	return ":key:" + key
}

func (l *limiter) decide(ctx context.Context, charges []charge) (decision, error) {
	if err := l.checkPlacement(ctx, charges); err != nil {
		return decision{}, err
	}
	return l.decideDespiteMigration(ctx, charges)
}

func (l *limiter) decideOnce(ctx context.Context, charges []charge) (decision, error) {
	if l.rules[0].Algorithm == Throttle {
		return l.throttle(ctx, l.rules[0], charges[0])
	}
	return l.limit(ctx, charges)
}

// limit sends CL.LIMIT even for one rule, since older servers and access rules do not know CL.TAKE.
func (l *limiter) limit(ctx context.Context, charges []charge) (decision, error) {
	args := []any{"CL.LIMIT", len(charges)}
	for _, c := range charges {
		args = append(args, c.key)
	}
	for i, c := range charges {
		args = l.rules[i].appendWords(args, c.cost)
	}
	maxWait := l.maxWait
	if deadline, ok := ctx.Deadline(); ok {
		maxWait = min(maxWait, time.Until(deadline)) // a refusal now is better than a charge and a timeout
	}
	if maxWait > 0 {
		args = append(args, "MAXWAIT", maxWait.Milliseconds())
	}
	const firstKey, replyLength = 2, 7
	reply, err := l.run(ctx, args, firstKey, replyLength)
	if err != nil {
		return decision{}, err
	}
	d := readDecision(reply, time.Millisecond)
	d.wait = time.Duration(reply[5]) * time.Millisecond
	return d, nil
}

func (l *limiter) throttle(ctx context.Context, rule Rule, c charge) (decision, error) {
	// Every cost over the capacity is refused alike, but a huge one would overflow into an error, and fail open.
	cost := min(c.cost, rule.capacity()+1)
	args := []any{"CL.THROTTLE", c.key, rule.capacity() - 1, rule.Count, int64(rule.Period / time.Second), cost}
	const firstKey, replyLength = 1, 5
	reply, err := l.run(ctx, args, firstKey, replyLength)
	if err != nil {
		return decision{}, err
	}
	return readDecision(reply, time.Second), nil
}

// readDecision reads the five elements that both commands start with.
func readDecision(reply []int64, unit time.Duration) decision {
	return decision{
		limited:    reply[0] != 0,
		limit:      reply[1],
		remaining:  reply[2],
		retryAfter: time.Duration(reply[3]) * unit,
		resetAfter: time.Duration(reply[4]) * unit,
	}
}
