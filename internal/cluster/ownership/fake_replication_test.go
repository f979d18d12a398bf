package ownership_test

import (
	"context"
	"slices"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

const firstRetry, slowestRetry, retransmission = 50 * ms, time.Second, 200 * ms

type replication struct {
	stream  *entry
	feeds   []*feed
	link    *link
	loading bool
	// replicatedAt is when the keys last changed as a replica's.
	replicatedAt time.Duration
}

// An entry is the end of a stream. Streams that have a common past share its entries.
type entry struct {
	effect
	previous *entry
	offset   int64
}

func (e *entry) length() int64 {
	if e == nil {
		return 0
	}
	return e.offset
}

// since also reports whether the stream continues the other.
func (e *entry) since(other *entry) (entries []*entry, continues bool) {
	for ; e.length() > other.length(); e = e.previous {
		entries = append(entries, e)
	}
	slices.Reverse(entries)
	return entries, e == other
}

// A link is a replica's wish to follow one primary.
type link struct {
	primary address
	run     string
	epoch   int64
	retry   time.Duration
	feed    *feed
}

// A feed is one connection of a link.
type feed struct {
	primary, replica *process
	link             *link
	online, closed   bool
	busy             bool // the stream keeps its order, because only one batch is on its way
	sent             *entry
	acknowledged     int64
}

func (p *process) follow(primary address, run string, epoch int64) {
	if l := p.link; l != nil && l.run == run && l.epoch == epoch {
		return
	}
	p.unfollow()
	p.link = &link{primary: primary, run: run, epoch: epoch, retry: firstRetry}
	p.dial(p.link)
}

func (p *process) unfollow() {
	if p.link != nil && p.link.feed != nil {
		f := p.link.feed
		f.carry(f.replica, f.primary, f.close)
	}
	p.link = nil
}

func (p *process) redial(l *link) {
	p.later(l.retry, func() { p.dial(l) })
	l.feed, l.retry = nil, min(2*l.retry, slowestRetry)
}

func (p *process) dial(l *link) {
	n, primary := p.world.network, p.world.machines[l.primary].process
	p.later(n.latency(), func() {
		if p.link != l {
			return
		}
		isReachable := !n.isBlocked(route{p.address, l.primary}) && !n.isBlocked(route{l.primary, p.address})
		answers := isReachable && !primary.dead && !primary.paused && !primary.stopped && !primary.loading
		if p.loading || !answers || !primary.admits(l) {
			p.redial(l)
			return
		}
		l.feed = &feed{primary: primary, replica: p, link: l, sent: p.stream}
		l.retry = firstRetry
		l.feed.open()
	})
}

// admits is CL.PEER FOLLOW.
func (p *process) admits(l *link) bool { return l.run == p.self.Run && p.view.IsPrimaryIn(l.epoch) }

func (f *feed) open() {
	p := f.primary
	p.feeds = append(p.feeds, f)
	_, continues := p.stream.since(f.sent)
	if continues && f.sent != nil && !p.chance(p.world.backlogOverflows) {
		f.online = true
		f.pump()
		return
	}
	snapshot := p.keys.clone()
	f.sent, f.busy = p.stream, true
	at := p.stream
	p.later(p.between(ms, p.world.longestSync), func() {
		f.online = true
		f.carry(p, f.replica, func() { f.load(snapshot, at) })
	})
}

func (f *feed) isCurrent() bool {
	return f.replica.link == f.link && f.link.feed == f && !f.replica.stopped
}

// load goes on to its end, whatever becomes of the link or the node's role.
func (f *feed) load(snapshot keys, at *entry) {
	r := f.replica
	if !f.isCurrent() {
		return
	}
	r.step("loads a snapshot", nil)
	r.loading, r.stream = true, nil
	r.later(r.between(ms, r.world.longestSync), func() {
		r.keys, r.loading, r.replicatedAt = snapshot, false, r.now
		if r.link != nil {
			r.stream = at
		}
		r.step("has loaded a snapshot", nil)
		f.acknowledge()
	})
}

// carry never loses what it is given, but tries until the route is open.
func (f *feed) carry(from, to *process, arrive func()) {
	n := from.world.network
	if n.isBlocked(route{from.address, to.address}) {
		n.after(retransmission, func() {
			if !from.dead {
				f.carry(from, to, arrive)
			}
		})
		return
	}
	to.later(n.latency(), arrive)
}

func (f *feed) pump() {
	p, r := f.primary, f.replica
	if f.busy || f.closed || f.sent == p.stream {
		return
	}
	f.busy = true
	batch, _ := p.stream.since(f.sent)
	f.sent = p.stream
	deliver := func() {
		if !f.isCurrent() {
			return
		}
		for _, e := range batch {
			r.keys.apply(e.effect)
			r.stream, r.replicatedAt = e, r.now
		}
		f.acknowledge()
	}
	p.later(p.between(0, p.world.longestLag), func() { f.carry(p, r, deliver) })
}

func (f *feed) acknowledge() {
	offset := f.replica.stream.length()
	f.carry(f.replica, f.primary, func() {
		f.acknowledged, f.busy = offset, false
		f.pump()
	})
}

func (f *feed) close() {
	p, r := f.primary, f.replica
	f.closed = true
	p.feeds = slices.DeleteFunc(p.feeds, func(other *feed) bool { return other == f })
	r.later(p.world.network.latency(), func() {
		if f.isCurrent() {
			r.redial(f.link)
		}
	})
}

func (p *process) dropFeeds() {
	for _, f := range slices.Clone(p.feeds) {
		f.close()
	}
}

func (p *process) extendStream(e effect) {
	p.stream = &entry{e, p.stream, p.stream.length() + 1}
	for _, f := range p.feeds {
		f.pump()
	}
}

// awaitFeeds does not wait for a replica that has yet to connect, or to get its snapshot.
func (p *process) awaitFeeds(patience time.Duration, matters func(*feed) bool) (mark int64) {
	mark = p.stream.length() + 1
	lags := func(f *feed) bool { return f.online && f.acknowledged < mark && matters(f) }
	if slices.ContainsFunc(p.feeds, lags) {
		p.extendStream(effect{kind: askForAck})
	}
	p.await(patience, func() bool { return !slices.ContainsFunc(p.feeds, lags) })
	return mark
}

func (p *process) drainFeeds() { p.awaitFeeds(10*time.Second, func(*feed) bool { return true }) }

func (*process) LinkFailure() error { return nil }

func (p *process) Progress(replica layout.Process) (length, acknowledged int64) {
	for _, f := range p.feeds {
		if f.replica.self == replica && f.online {
			return p.stream.length(), f.acknowledged
		}
	}
	return p.stream.length(), -1
}

func (p *process) AwaitReplicas(_ context.Context, replicas []layout.Process) []layout.Process {
	if len(replicas) == 0 {
		return nil
	}
	term := p.view.Term
	mark := p.awaitFeeds(lease/4, func(f *feed) bool { return slices.Contains(replicas, f.replica.self) })
	caughtUp := slices.DeleteFunc(slices.Clone(replicas), func(replica layout.Process) bool {
		has := func(f *feed) bool { return f.replica.self == replica && f.acknowledged >= mark }
		return p.view.Term != term || !slices.ContainsFunc(p.feeds, has)
	})
	p.sleep(0)
	return caughtUp
}
