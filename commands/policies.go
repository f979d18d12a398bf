package commands

import (
	"time"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
)

func policyCommands() []command {
	const support = aclAdmin | aclDangerous
	changes := firstKey("RW access update")
	return []command{
		{Name: "cl.check", Arity: -3, Flags: write | module | brief | decides, FlagsFor: readsIf(limit.CheckPeeks), Keys: changes, Run: checkPolicy,
			Syntax:  "key policy [COST rule n [COST rule n ...]] [ID id] [MAXWAIT ms] [PEEK]",
			Summary: "Checks a subject against a policy, and charges all of its rules or none."},
		{Name: "cl.settle", Arity: -4, Flags: write | module | brief, Keys: changes, Run: settlePolicy,
			Syntax:  "key policy at_ms [COST rule difference [COST rule difference ...]] [ID id]",
			Summary: "Charges or refunds what an earlier check has really cost, and releases its lease."},
		{Name: "cl.release", Arity: 3, Flags: write | module | brief, Keys: changes, Run: releaseLease,
			Syntax: "key id", Summary: "Ends a lease, and tells whether it was live."},
		{Name: "cl.renew", Arity: 3, Flags: write | module | brief, Keys: changes, Run: renewLease,
			Syntax: "key id", Summary: "Renews a live lease, and tells how many milliseconds it now lasts, or 0. It never charges."},
		{Name: "cl.override", Arity: -2, Flags: write | module | brief, FlagsFor: readsIf(listsOverrides), ACL: support, Keys: changes, Run: override,
			Syntax:  "key [<POLICY name | RULE name text | BLOCK | EXEMPT> [PX ms]] [CLEAR [<POLICY | RULE name | BLOCK | EXEMPT>]]",
			Summary: "Gives one subject another policy or rule, or blocks or exempts it. With only a key, lists its overrides."},
		{Name: "cl.info", Arity: 2, Flags: readOnly | module | inspects, Keys: firstKey("RO access"), Run: describeLimiter,
			Syntax: "key", Summary: "Tells a limiter's rules, what is spent and when it is back, its leases, penalties and overrides. Also describes a key of CL.SEEN."},
		{Name: "cl.reset", Arity: -2, Flags: write | module | brief, ACL: support, Keys: changes, Run: resetLimiter,
			Syntax: "key [rule]", Summary: "Forgets what a limiter has spent, and keeps its overrides."},
	}
}

// readsIf makes a read of the requests whose arguments, from the first on, pass a test.
func readsIf(test func(args [][]byte) bool) func(engine.Flags, [][]byte) engine.Flags {
	return func(row engine.Flags, args [][]byte) engine.Flags {
		if test(args[1:]) {
			return row.AsRead()
		}
		return row
	}
}

func checkPolicy(c *call) error {
	if err := c.Subject.ParseCheck(c.Args[1:]); err != nil {
		return engine.LimitError(err)
	}
	return decidePolicy(c)
}

func settlePolicy(c *call) error {
	if err := c.Subject.ParseSettle(c.Args[1:]); err != nil {
		return engine.LimitError(err)
	}
	return decidePolicy(c)
}

func decidePolicy(c *call) error {
	r := &c.Subject
	r.Key = c.Key(1)
	if err := c.Decider.DecidePolicy(c.Tx, r, c.Engine.Policies(), c.MemoryFull); err != nil {
		return engine.LimitError(err)
	}
	c.Out.Array(5)
	c.Out.Ints(oneIf(r.Verdict.Limited), limit.WholeMillis(r.Verdict.RetryAfter), limit.WholeMillis(r.Verdict.Wait), time.Duration(r.At).Milliseconds())
	c.Out.Array(len(r.Checks))
	for i := range r.Checks {
		c.Out.Array(1 + decisionFields)
		c.Out.Bulk(r.Checks[i].Name)
		replyDecision(c, &r.Checks[i].Decision)
	}
	return nil
}

func releaseLease(c *call) error {
	wasLive, err := c.Decider.Release(c.Tx, c.Args[1], c.Key(1), c.Args[2])
	if err != nil {
		return engine.LimitError(err)
	}
	return c.ReplyFlag(wasLive)
}

func renewLease(c *call) error {
	lasts, err := c.Decider.Renew(c.Tx, c.Args[1], c.Key(1), c.Args[2])
	if err != nil {
		return engine.LimitError(err)
	}
	return c.ReplyInt(lasts.Milliseconds())
}

func listsOverrides(args [][]byte) bool { return len(args) == 1 }

func override(c *call) error {
	switch {
	case listsOverrides(c.Args[1:]):
		return listOverrides(c)
	case is(c.Args[2], "clear"):
		removed, err := c.Decider.ClearOverrides(c.Tx, c.Args[1], c.Key(1), c.Args[3:])
		if err != nil {
			return engine.LimitError(err)
		}
		return c.ReplyInt(int64(removed))
	}
	if err := c.Decider.SetOverride(c.Tx, c.Key(1), c.Args[1:], c.Engine.Policies(), c.MemoryFull); err != nil {
		return engine.LimitError(err)
	}
	return c.OK()
}

func resetLimiter(c *call) error {
	var rule []byte
	switch {
	case len(c.Args) > 3:
		return errArity(c)
	case len(c.Args) == 3:
		rule = c.Args[2]
		if err := limit.CheckName(string(rule)); err != nil {
			return engine.LimitError(err)
		}
	}
	forgot, err := c.Decider.Reset(c.Tx, c.Args[1], c.Key(1), rule)
	if err != nil {
		return engine.LimitError(err)
	}
	return c.ReplyFlag(forgot)
}
