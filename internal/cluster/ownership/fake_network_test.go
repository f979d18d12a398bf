package ownership_test

import (
	"context"
	"errors"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
)

// An address is a machine's index, or one of these.
type address int

const (
	etcdAddress address = -1 - iota
	operatorAddress
)

// A route has one direction.
type route struct{ from, to address }

// An obstacle keeps messages from a route for some time.
type obstacle struct {
	until time.Duration
	// delivers means that they arrive afterwards, as TCP would have it.
	delivers bool
	// slowness, if set, is all that the obstacle does to them.
	slowness time.Duration
}

type network struct {
	*scheduler
	obstacles map[route]obstacle
	// mishaps is the chance that a message is lost, and again that it is very late.
	mishaps float64
}

func (n *network) latency() time.Duration {
	if n.chance(n.mishaps) {
		return n.between(0, 8*time.Second)
	}
	return n.between(ms/10, 2*ms)
}

func (n *network) isBlocked(r route) bool {
	o := n.obstacles[r]
	return n.now < o.until && o.slowness == 0
}

func (n *network) send(r route, receiver *actor, arrive func()) {
	o := n.obstacles[r]
	switch {
	case n.chance(n.mishaps):
	case n.now >= o.until:
		n.schedule(n.latency(), receiver, arrive)
	case o.slowness > 0:
		n.schedule(o.slowness+n.latency(), receiver, arrive)
	case o.delivers:
		n.schedule(o.until-n.now+n.latency(), receiver, arrive)
	}
}

var (
	errTimeout = errors.New("no answer in time")
	errRefused = errors.New("connection refused")
)

// exchange waits for the reply to a request, which goes its way even after the caller has given up or died.
func exchange[R any](n *network, caller *actor, r route, callee *actor, patience time.Duration, serve func(reply func(R, error))) (R, error) {
	var result R
	err, answered := errTimeout, false
	n.send(r, callee, func() {
		serve(func(value R, failure error) {
			n.send(route{r.to, r.from}, caller, func() { result, err, answered = value, failure, true })
		})
	})
	caller.await(patience, func() bool { return answered })
	return result, err
}

func (p *process) Ask(ctx context.Context, to *layout.Node, r ownership.Request) (ownership.Reply, error) {
	patience := lease / 4
	if r.Kind.IsOfMove() {
		patience = 10 * time.Second
	}
	if r.Kind != ownership.Confirm {
		p.step("asks", r.Kind)
		defer p.step("has asked", r.Kind)
	}
	way, peer := route{p.address, addressOf(to)}, p.world.machines[addressOf(to)].process
	if peer.dead || peer.stopped {
		return exchange(p.world.network, p.actor, way, nil, patience, func(reply func(ownership.Reply, error)) {
			reply(ownership.Reply{}, errRefused)
		})
	}
	return exchange(p.world.network, p.actor, way, peer.actor, patience, func(reply func(ownership.Reply, error)) {
		answer := func() { reply(peer.agent.Answer(ctx, r)) }
		if r.Kind == ownership.Confirm { // it never waits, and a coroutine for each would be slow
			answer()
			return
		}
		peer.spawn(func() {
			answer()
			peer.step("answers", r.Kind)
		})
	})
}
