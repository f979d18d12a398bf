package commands

import (
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
)

func limitCommands() []command {
	const callOptions = " [MAXWAIT ms] [PEEK] [FORCE] [AT unix_ms] [ALL]"
	return []command{
		{Name: "cl.limit", Arity: -6, Flags: write | module | brief | decides, FlagsFor: readsIf(limit.Peeks), Run: checkLimits,
			Keys:    []keySpec{countedKeys(1, "RW access update")},
			Syntax:  "numkeys key [key ...] <" + limit.RuleSyntax() + " ...>" + callOptions,
			Summary: "Checks one rule for each key, and charges all of them or none."},
		{Name: "cl.take", Arity: -5, Flags: write | module | brief | decides, FlagsFor: readsIf(limit.PeeksOne), Run: takeFromLimit,
			Keys:    firstKey("RW access update"),
			Syntax:  "key " + limit.RuleSyntax() + callOptions,
			Summary: "Checks and charges one rule, as CL.LIMIT does, with the key first so that any client can route it."},
	}
}

func checkLimits(c *call) error { return decideLimits(c, 2, (*limit.Request).Parse) }

func takeFromLimit(c *call) error { return decideLimits(c, 1, (*limit.Request).ParseOne) }

func decideLimits(c *call, firstKey int, parse func(*limit.Request, [][]byte, *limit.Calendars) error) error {
	request := &c.Limits
	if !c.IsParsed() {
		if err := parse(request, c.Args[1:], &c.Engine.Policies().Calendars); err != nil {
			return engine.LimitError(err)
		}
		c.NoteParsed()
	}
	for i := range request.Checks {
		check := &request.Checks[i]
		check.Name, check.Key = c.Args[firstKey+i], c.Key(firstKey+i)
	}
	if err := c.Decider.Decide(c.Tx, request, c.MemoryFull); err != nil {
		return engine.LimitError(err)
	}
	replyVerdict(c, request)
	return nil
}

func replyVerdict(c *call, r *limit.Request) {
	c.Out.Array(decisionFields + 2 + int(oneIf(r.All)))
	v := &r.Verdict
	c.Out.Ints(oneIf(v.Limited), v.Limit, v.Remaining, limit.WholeMillis(v.RetryAfter), limit.WholeMillis(v.ResetAfter), limit.WholeMillis(v.Wait), int64(v.Binding))
	if !r.All {
		return
	}
	c.Out.Array(len(r.Checks))
	for i := range r.Checks {
		c.Out.Array(decisionFields)
		replyDecision(c, &r.Checks[i].Decision)
	}
}

const decisionFields = 5

func replyDecision(c *call, d *limit.Decision) {
	c.Out.Ints(oneIf(d.Limited), d.Limit, d.Remaining, limit.WholeMillis(d.RetryAfter), limit.WholeMillis(d.ResetAfter))
}
