package engine

import (
	"errors"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/overview"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/value"
)

const shownLeases = 100

// LookUp reports on the key of a limiter or a set of seen items for the HTTP port, and is admitted as a client's read would be.
// It waits for a command that holds the key, but not for a pause. The database must exist.
func (e *Engine) LookUp(db int, key string) overview.Lookup {
	var found overview.Lookup
	inspect := func(c *Call) error {
		if filter, isSeen := c.Tx.Inspect(c.Key(1)).Object.(value.Seen); isSeen {
			described := describeSeen(db, shortKeyText(c.Args[1]), filter, c.Tx.Now())
			found = overview.Lookup{Outcome: overview.Found, SeenKey: &described}
			return nil
		}
		found = describeReport(e.Policies().Inspect(c.Tx, c.Args[1], c.Key(1)))
		return nil
	}
	c := &Call{Engine: e, Session: &Session{engine: e}, Tx: e.keyspace.NewTx()}
	c.takeFrom(fromDoor)
	c.Tx.DB = db
	c.Cmd = &Command{Name: "lookup", Arity: 2, Flags: ReadOnly | Inspects, Keys: []KeySpec{{First: 1, Step: 1}}, Run: inspect}
	c.Args = [][]byte{nil, []byte(key)}
	c.route()
	c.Tx.Release()
	if c.held || c.failure != nil {
		return c.describeRefusal()
	}
	return found
}

func describeReport(report *limit.Report, err error) overview.Lookup {
	switch {
	case err != nil:
		return overview.Lookup{Outcome: overview.NoLimiter, Reason: "the key holds no limiter that this server can read"}
	case report == nil:
		return overview.Lookup{Outcome: overview.Missing, Reason: "there is no such key, so nothing is spent and nothing is overridden"}
	}
	found := overview.Lookup{Outcome: overview.Found, Subject: report}
	for i := range report.Rules {
		rule := &report.Rules[i]
		shown := min(len(rule.Leases), shownLeases)
		found.MoreLeases += len(rule.Leases) - shown
		rule.Leases = rule.Leases[:shown]
		for j := range rule.Leases {
			rule.Leases[j].ID = overview.KeyText(rule.Leases[j].ID, false)
		}
	}
	return found
}

func (c *Call) describeRefusal() overview.Lookup {
	unavailable := func(reason string) overview.Lookup {
		return overview.Lookup{Outcome: overview.Unavailable, Reason: reason}
	}
	_, isMisrouted := errors.AsType[misrouted](c.failure)
	switch {
	case c.held:
		return unavailable("requests for the key are paused")
	case isMisrouted:
		return c.describeOwner()
	case c.besideBusyScript:
		return unavailable(overview.Busy.Reason())
	case errors.Is(c.failure, ErrLoading):
		return unavailable(overview.Loading.Reason())
	case errors.Is(c.failure, ErrPrimaryDown):
		return unavailable(overview.Stale.Reason())
	}
	return unavailable(c.failure.Error())
}

func (c *Call) describeOwner() overview.Lookup {
	view := c.Engine.View()
	owner := view.Owner(slot.Of(c.Args[1]))
	if owner == nil || owner.Primary.Node == view.Self.Node {
		return overview.Lookup{Outcome: overview.Unavailable, Reason: "this node knows of no primary that serves the key's slot"}
	}
	address := view.Node(owner.Primary.Node).Name()
	return overview.Lookup{Outcome: overview.Elsewhere, Reason: "another node serves the key", Owner: address}
}
