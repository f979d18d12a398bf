package commands

import (
	"bytes"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/keyspace"
)

func limitCommands() []command {
	const rule = "<BUCKET | LEAKY | FIXED | SLIDING> count period_ms [CAPACITY n] [WARMUP ms] [QUEUE n] [CELLS n] [WEIGHTED] [COST n]"
	return []command{
		{name: "cl.limit", arity: -6, flags: write | module | brief, run: checkLimits,
			keys:    []keySpec{{first: 1, step: 1, counted: true, use: "RW access update"}},
			syntax:  "numkeys key [key ...] <" + rule + " ...> [MAXWAIT ms] [PEEK]",
			summary: "Checks one rule for each key, and charges all of them or none."},
	}
}

// limitWork is the working memory of CL.LIMIT, kept from call to call.
type limitWork struct {
	checks []limitCheck
	states []byte // the new states, end to end
}

// A limitCheck is one key's rule and what came of it.
type limitCheck struct {
	rule       limit.Rule
	decision   limit.Decision
	start, end int // of its new state
	unchanged  bool
	createsKey bool
}

const firstLimitKey = 2

func checkLimits(c *call) error {
	work := &c.limitWork
	peek, err := work.parse(c.args)
	if err != nil {
		return err
	}
	work.states = work.states[:0]
	binding, wait := 0, time.Duration(0)
	for i := range work.checks {
		if err := c.checkLimit(i); err != nil {
			return err
		}
		d := &work.checks[i].decision
		if binds(d, &work.checks[binding].decision) {
			binding = i
		}
		wait = max(wait, d.Wait)
	}

	d, limited := &work.checks[binding].decision, int64(0)
	if d.Limited {
		limited, wait = 1, 0
	} else if c.full && slices.ContainsFunc(work.checks, func(check limitCheck) bool { return check.createsKey }) {
		return errOOM
	}
	switch {
	case peek:
	case d.Limited:
		c.countRefusal(firstLimitKey + binding)
	default:
		c.session.tally.allowed++
		c.chargeLimits()
	}
	c.out.Array(7)
	c.out.Int(limited)
	c.out.Int(d.Limit)
	c.out.Int(d.Remaining)
	c.out.Int(wholeMillis(d.RetryAfter))
	c.out.Int(wholeMillis(d.ResetAfter))
	c.out.Int(wholeMillis(wait))
	c.out.Int(int64(binding))
	return nil
}

func (c *call) checkLimit(i int) error {
	work, name := &c.limitWork, c.args[firstLimitKey+i]
	check := &work.checks[i]
	v := c.tx.Get(c.key(firstLimitKey + i))
	if v.Object != nil {
		return errorf("%s: '%s' is a %s", errWrongType, quoted(name, maxQuoted), v.Type())
	}
	if v.Exists && v.Text == nil {
		v.Text = []byte{} // nil would stand for a missing key
	}
	var err error
	check.start = len(work.states)
	if work.states, err = check.rule.Decide(&check.decision, work.states, v.Text, c.tx.Now()); err != nil {
		return errorf("ERR key '%s' %v", quoted(name, maxQuoted), err)
	}
	check.end = len(work.states)
	check.unchanged = check.rule.Cost <= 0 && bytes.Equal(v.Text, work.states[check.start:])
	check.createsKey = !v.Exists && !check.unchanged
	return nil
}

// binds reports whether d, rather than other, is the decision to tell the client about.
func binds(d, other *limit.Decision) bool {
	switch {
	case d.Limited != other.Limited:
		return d.Limited
	case d.Limited:
		return uint64(d.RetryAfter) > uint64(other.RetryAfter) // so Never is the longest
	}
	return d.Remaining < other.Remaining
}

func (c *call) chargeLimits() {
	for i := range c.limitWork.checks {
		switch check, key := &c.limitWork.checks[i], c.key(firstLimitKey+i); {
		case check.unchanged:
		case check.decision.Expiry == keyspace.NoExpiry:
			c.tx.Delete(key)
		default:
			c.tx.SetString(key, c.limitWork.states[check.start:check.end], wholeMillis(time.Duration(check.decision.Expiry)))
		}
	}
}

// wholeMillis rounds up.
func wholeMillis(d time.Duration) int64 {
	if d <= 0 {
		return int64(d) // 0, or Never
	}
	return (d - 1).Milliseconds() + 1
}
