package engine

import (
	"errors"

	"github.com/cellserver/cellserver/internal/script"
	"github.com/cellserver/cellserver/internal/slot"
)

// A misrouted request has come to the wrong node, or to one that cannot tell. Nothing of it has run.
type misrouted string

func (m misrouted) Error() string { return string(m) }

const (
	errCrossSlot   misrouted = "CROSSSLOT Keys in request don't hash to the same slot"
	errNoOwner     misrouted = "CLUSTERDOWN Hash slot not served"
	errClusterDown misrouted = "CLUSTERDOWN The cluster is down"
)

// A placement is the one slot that some keys are in, plus 1, or one of the values below.
type placement int16

const (
	nowhere   placement = 0
	scattered placement = -1
)

func inSlot(slot int) placement { return placement(slot + 1) }

func (p placement) slot() int { return int(p - 1) }

func (p placement) with(other placement) placement {
	switch {
	case p == nowhere:
		return other
	case other == nowhere || other == p:
		return p
	}
	return scattered
}

// placement is that of the request's keys and shard channels, or those of the transaction that it runs.
func (c *Call) placement() (p placement) {
	switch {
	case c.onlyKey:
		return inSlot(c.first.Slot())
	case c.flags&RunsQueue != 0 && c.Session.multi != nil:
		return c.Session.multi.placement
	}
	c.Cmd.KeyIndexes(c.Args, func(i int) { p = p.with(inSlot(slot.Of(c.Args[i]))) })
	if c.Cmd.Topics != nil {
		kind, names := c.Cmd.Topics(c.Args)
		for i := 0; kind == ShardChannels && i < len(names); i++ {
			p = p.with(inSlot(slot.Of(names[i])))
		}
	}
	return p
}

// admitToSlot is for a request that has passed the gate, under which alone the routes change.
func (c *Call) admitToSlot() error {
	routes := c.Engine.routes.Load()
	if c.onlyKey && c.term == routes.Term && routes.open.Has(c.first.Slot()) {
		return nil
	}
	err := c.slotRefusal(routes, c.placement())
	c.held = errors.Is(err, errHeld)
	return err
}

// orMisrouted prefers to send a request on, since what ails this node may not matter to it.
func (c *Call) orMisrouted(refusal error) error {
	if c.checks&checkSlot == 0 || c.held || errors.Is(refusal, ErrStopped) {
		return refusal
	}
	if err, is := errors.AsType[misrouted](c.slotRefusal(c.Engine.routes.Load(), c.placement())); is {
		return err
	}
	return refusal
}

func (c *Call) slotRefusal(routes *routes, p placement) error {
	switch {
	case p == nowhere:
		return nil
	case p == scattered:
		return errCrossSlot
	case routes.open.Has(p.slot()):
		return c.checkTerm(routes)
	case routes.Held.Has(p.slot()) && !routes.Overdue && !c.besideBusyScript:
		return errHeld
	case routes.Held.Has(p.slot()):
		return errClusterDown
	case routes.copied.Has(p.slot()) && c.suitsReplica():
		return nil
	}
	return c.Session.redirection(routes, p.slot())
}

// checkTerm reads the clock only for the first request of a batch. Its replies wait for another look, in outlivedTerm.
func (c *Call) checkTerm(routes *routes) error {
	if c.term != routes.Term && !routes.Term.Lasts() {
		return errClusterDown
	}
	c.term = routes.Term
	return nil
}

// outlivedTerm is true if a request was admitted, and another node may have taken over since, as after SIGSTOP.
// What it did may then be lost, and must not be acknowledged.
func (c *Call) outlivedTerm() bool {
	term := c.term
	c.term = nil
	return term != nil && !term.Lasts()
}

// suitsReplica is true of a read whose client has said READONLY, and of subscribing to shard channels.
// A message must go to the primary, whose stream takes it to the rest of the shard.
func (c *Call) suitsReplica() bool {
	if len(c.Cmd.ShardNames) > 0 {
		return c.flags&Publishes == 0
	}
	declaresWrites := c.flags&RunsScript != 0 && flagsOfScript(c.Cmd.Declares(c))&Write != 0
	return c.Session.profile.ReadsReplica && c.flags&Write == 0 && !declaresWrites
}

// redirection is the answer to a request for a slot that this node does not serve. Any goroutine may call it.
func (s *Session) redirection(routes *routes, slot int) error {
	owner := routes.Owner(slot)
	if owner == nil {
		return errNoOwner
	}
	primary := routes.Node(owner.Primary.Node)
	if primary.Process() != owner.Primary || primary.ID == routes.Self.Node { // it has restarted, and the shard has no primary yet
		return errClusterDown
	}
	return misrouted(s.moved(slot, primary))
}

// admitToSlot keeps a script to this node's slots and, unless it is excused, to one of them.
func (h *scriptHost) admitToSlot() error {
	c := &h.inner
	p := c.placement()
	if p == nowhere {
		return nil
	}
	all := h.placement.with(p)
	switch err := c.slotRefusal(c.Engine.routes.Load(), p); {
	case errors.Is(err, errCrossSlot):
		return Errorf("ERR Command '%s' in script attempted to access keys that don't hash to the same slot", c.Cmd.Name)
	case errors.Is(err, errNoOwner):
		return ReplyError("ERR Script attempted to access a slot not served")
	case errors.Is(err, errClusterDown):
		return ReplyError("ERR Script attempted to execute a command while the cluster is down")
	case err != nil:
		return ReplyError("ERR Script attempted to access a non local key in a cluster node")
	case all == scattered && h.declared&(script.Declared|script.AllowCrossSlotKeys) == script.Declared:
		return ReplyError("ERR Script attempted to access keys that do not hash to the same slot")
	}
	h.placement = all
	return nil
}
