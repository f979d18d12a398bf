package commands

import (
	"errors"
	"strconv"
	"time"

	"github.com/cellserver/cellserver/gcra"
	"github.com/cellserver/cellserver/internal/util/number"
	"github.com/cellserver/cellserver/keyspace"
)

func throttleCommands() []command {
	return []command{
		{name: "cl.throttle", arity: -1, flags: write | module | brief, keys: firstKey("RW access update"), run: throttle,
			syntax:  "key max_burst count period [quantity]",
			summary: "Decides whether a request may pass: count per period seconds, and max_burst + 1 at once."},
	}
}

const (
	cellError = "Cell error: Store error: "

	errThrottleUsage    replyError = cellError + "Usage: cl.throttle <key> <max_burst> <count per period> <period> [<quantity>]"
	errThrottleZeroRate replyError = cellError + "Zero rates are not supported"
	errThrottleOverflow replyError = cellError + "The limit or the time it spans does not fit in 64 bits"
	errNotLimiter       replyError = cellError + "The key holds a string that is not its state, such as one of CL.LIMIT"
)

func throttle(c *call) error {
	if len(c.args) != 5 && len(c.args) != 6 {
		return errThrottleUsage
	}
	numbers := [4]int64{3: 1}
	for i, arg := range c.args[2:] {
		var ok bool
		if numbers[i], ok = parseCellInt(arg); !ok {
			return replyError(cellError + "Couldn't parse as integer: " + quoted(arg, maxQuoted))
		}
	}
	rule := gcra.Rule{MaxBurst: numbers[0], Count: numbers[1], PeriodSeconds: numbers[2]}

	key, now := c.key(1), c.tx.Now()
	fullAt, err := c.limiterState(key)
	if err != nil {
		return err
	}
	decision, err := gcra.Throttle(fullAt, now, rule, numbers[3])
	switch {
	case err == nil:
	case errors.Is(err, gcra.ErrZeroRate):
		return errThrottleZeroRate
	default:
		return errThrottleOverflow
	}

	limited := int64(0)
	switch {
	case decision.Limited:
		limited = 1
		c.countRefusal(1)
	case decision.ResetAfter == 0:
		c.session.tally.allowed++
		c.tx.Delete(key)
	case c.full && !c.tx.Inspect(key).Exists:
		return errOOM
	default:
		c.session.tally.allowed++
		c.tx.SetLimiter(key, now+int64(decision.ResetAfter))
	}
	c.out.Array(5)
	c.out.Int(limited)
	c.out.Int(decision.Limit)
	c.out.Int(decision.Remaining)
	c.out.Int(wholeSeconds(decision.RetryAfter))
	c.out.Int(wholeSeconds(decision.ResetAfter))
	return nil
}

// limiterState returns the moment at which a limiter is full, or 0 for a missing key.
func (c *call) limiterState(key keyspace.Key) (int64, error) {
	if fullAt, ok := c.tx.Limiter(key); ok {
		return fullAt, nil
	}
	v, err := c.getString(key)
	if err != nil {
		return 0, err
	}
	fullAt, ok := parseCellInt(v.Text)
	if !ok || fullAt < 0 {
		return 0, errNotLimiter
	}
	return fullAt, nil
}

// parseCellInt allows a plus sign and leading zeros, as redis-cell does.
func parseCellInt(text []byte) (int64, bool) {
	if n, ok := number.ParseInt(text); ok {
		return n, true
	}
	if len(text) > maxQuoted {
		return 0, false
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	return n, err == nil
}

// wholeSeconds rounds as redis-cell does: down to a millisecond, then up.
func wholeSeconds(d time.Duration) int64 {
	if d == gcra.Never {
		return -1
	}
	return (d.Milliseconds() + 999) / 1000
}
