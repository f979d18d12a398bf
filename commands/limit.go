package commands

import (
	"errors"

	"github.com/cellserver/cellserver/internal/limit"
)

func limitCommands() []command {
	return []command{
		{name: "cl.limit", arity: -6, flags: write | module | brief, run: checkLimits,
			keys:    []keySpec{{first: 1, step: 1, counted: true, use: "RW access update"}},
			syntax:  "numkeys key [key ...] <" + limit.RuleSyntax() + " ...> [MAXWAIT ms] [PEEK]",
			summary: "Checks one rule for each key, and charges all of them or none."},
	}
}

func checkLimits(c *call) error {
	const firstKey = 2
	request := &c.limits
	if err := request.Parse(c.args[1:]); err != nil {
		return limitError(err)
	}
	for i := range request.Checks {
		request.Checks[i].Key = c.key(firstKey + i)
	}
	v, err := c.decider.Decide(c.tx, request, c.full)
	if err != nil {
		return limitError(err)
	}
	c.out.Array(7)
	c.out.Int(oneIf(v.Limited))
	c.out.Int(v.Limit)
	c.out.Int(v.Remaining)
	c.out.Int(limit.WholeMillis(v.RetryAfter))
	c.out.Int(limit.WholeMillis(v.ResetAfter))
	c.out.Int(limit.WholeMillis(v.Wait))
	c.out.Int(int64(v.Binding))
	return nil
}

func limitError(err error) error {
	switch _, wrongType := errors.AsType[*limit.WrongTypeError](err); {
	case wrongType:
		return errorf("%s: %v", errWrongType, err)
	case errors.Is(err, limit.ErrMemoryFull):
		return errOOM
	}
	return errorf("ERR %v", err)
}
