package commands

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/gcra"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/words"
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
		if numbers[i], ok = limit.ParseCellInt(arg); !ok {
			return replyError(cellError + "Couldn't parse as integer: " + words.Quote(arg))
		}
	}
	var r limit.Throttle
	r.Name, r.Key, r.Quantity = c.args[1], c.key(1), numbers[3]
	r.Rule = gcra.Rule{MaxBurst: numbers[0], Count: numbers[1], PeriodSeconds: numbers[2]}
	if err := c.decider.Throttle(c.tx, &r, c.full); err != nil {
		return throttleError(err)
	}
	c.out.Array(5)
	c.out.Int(oneIf(r.Decision.Limited))
	c.out.Int(r.Decision.Limit)
	c.out.Int(r.Decision.Remaining)
	c.out.Int(wholeSeconds(r.Decision.RetryAfter))
	c.out.Int(wholeSeconds(r.Decision.ResetAfter))
	return nil
}

func throttleError(err error) error {
	switch _, wrongType := errors.AsType[*limit.WrongTypeError](err); {
	case wrongType:
		return errWrongType
	case errors.Is(err, limit.ErrMemoryFull):
		return errOOM
	case errors.Is(err, limit.ErrNotThrottle):
		return errNotLimiter
	case errors.Is(err, gcra.ErrZeroRate):
		return errThrottleZeroRate
	}
	return errThrottleOverflow
}

// wholeSeconds rounds as redis-cell does: down to a millisecond, then up.
func wholeSeconds(d time.Duration) int64 {
	if d == gcra.Never {
		return -1
	}
	return (d.Milliseconds() + 999) / 1000
}
