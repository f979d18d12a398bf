package commands

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/gcra"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/words"
)

func throttleCommands() []command {
	return []command{
		{Name: "cl.throttle", Arity: -1, Flags: write | module | brief | decides, Keys: firstKey("RW access update"), Run: throttle,
			Syntax:  "key max_burst count period [quantity]",
			Summary: "Decides whether a request may pass: count per period seconds, and max_burst + 1 at once."},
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
	if !c.IsParsed() {
		if err := parseThrottle(c.Args, &c.Throttle); err != nil {
			return err
		}
		c.NoteParsed()
	}
	var r limit.Throttle
	r.Name, r.Key, r.ThrottleTerms = c.Args[1], c.Key(1), c.Throttle
	if err := c.Decider.Throttle(c.Tx, &r, c.MemoryFull); err != nil {
		return throttleError(err)
	}
	d := &r.Decision
	c.Out.Array(decisionFields)
	c.Out.Ints(oneIf(d.Limited), d.Limit, d.Remaining, wholeSeconds(d.RetryAfter), wholeSeconds(d.ResetAfter))
	return nil
}

func parseThrottle(args [][]byte, r *limit.ThrottleTerms) error {
	if len(args) != 5 && len(args) != 6 {
		return errThrottleUsage
	}
	numbers := [4]int64{3: 1}
	for i, arg := range args[2:] {
		var ok bool
		if numbers[i], ok = limit.ParseCellInt(arg); !ok {
			return replyError(cellError + "Couldn't parse as integer: " + words.Quote(arg))
		}
	}
	r.Rule.MaxBurst, r.Rule.Count, r.Rule.PeriodSeconds, r.Quantity = numbers[0], numbers[1], numbers[2], numbers[3]
	return nil
}

func throttleError(err error) error {
	switch _, wrongType := errors.AsType[*limit.WrongTypeError](err); {
	case wrongType:
		return errWrongType
	case errors.Is(err, limit.ErrMemoryFull):
		return engine.ErrOOM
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
