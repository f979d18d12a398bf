package commands

import (
	"errors"

	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
)

func limitCommands() []command {
	return []command{
		{Name: "cl.limit", Arity: -6, Flags: write | module | brief | decides, FlagsFor: peekOnlyReads, Run: checkLimits,
			Keys:    []keySpec{countedKeys(1, "RW access update")},
			Syntax:  "numkeys key [key ...] <" + limit.RuleSyntax() + " ...> [MAXWAIT ms] [PEEK]",
			Summary: "Checks one rule for each key, and charges all of them or none."},
		{Name: "cl.take", Arity: -5, Flags: write | module | brief | decides, FlagsFor: peekOnlyReads, Run: takeFromLimit,
			Keys:    firstKey("RW access update"),
			Syntax:  "key " + limit.RuleSyntax() + " [MAXWAIT ms] [PEEK]",
			Summary: "Checks and charges one rule, as CL.LIMIT does, with the key first so that any client can route it."},
	}
}

func peekOnlyReads(row engine.Flags, args [][]byte) engine.Flags {
	if limit.Peeks(args[1:]) {
		return row.AsRead()
	}
	return row
}

func checkLimits(c *call) error {
	const firstKey = 2
	request := &c.Limits
	if err := request.Parse(c.Args[1:]); err != nil {
		return limitError(err)
	}
	for i := range request.Checks {
		request.Checks[i].Key = c.Key(firstKey + i)
	}
	err := c.Decider.Decide(c.Tx, request, c.MemoryFull)
	if err != nil {
		return limitError(err)
	}
	replyVerdict(c, &request.Verdict)
	return nil
}

// takeFromLimit calls Decide itself, like checkLimits: a shared helper would put one more frame under every decision.
func takeFromLimit(c *call) error {
	request := &c.Limits
	if err := request.ParseOne(c.Args[1:]); err != nil {
		return limitError(err)
	}
	request.Checks[0].Key = c.Key(1)
	err := c.Decider.Decide(c.Tx, request, c.MemoryFull)
	if err != nil {
		return limitError(err)
	}
	replyVerdict(c, &request.Verdict)
	return nil
}

func replyVerdict(c *call, v *limit.Verdict) {
	c.Out.Array(7)
	c.Out.Int(oneIf(v.Limited))
	c.Out.Int(v.Limit)
	c.Out.Int(v.Remaining)
	c.Out.Int(limit.WholeMillis(v.RetryAfter))
	c.Out.Int(limit.WholeMillis(v.ResetAfter))
	c.Out.Int(limit.WholeMillis(v.Wait))
	c.Out.Int(int64(v.Binding))
}

func limitError(err error) error {
	switch _, wrongType := errors.AsType[*limit.WrongTypeError](err); {
	case wrongType:
		return errorf("%s: %v", errWrongType, err)
	case errors.Is(err, limit.ErrMemoryFull):
		return engine.ErrOOM
	}
	return errorf("ERR %v", err)
}
