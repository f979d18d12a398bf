package peer

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// reviewInterval is how soon a link is retired when its node is no longer a primary.
const reviewInterval = 100 * time.Millisecond

var errClosed = errors.New("this node is stopping")

// A Node is the server that a Forwarder stands in front of.
type Node interface {
	View() *layout.View
	Decide(context.Context, []limit.Question) error
}

// A Forwarder has each question decided by the node that owns its key. It connects to a node when it first has a question for it.
type Forwarder struct {
	Node     Node
	Settings *config.Store

	forwarded atomic.Int64
	workers   sync.WaitGroup

	lock   lockorder.Mutex[lockorder.Leaf] // guards the rest
	links  map[destination]*link
	open   context.Context // nil until the first link
	stop   context.CancelFunc
	closed bool
}

// A destination is one run of a node, where it has said that it is.
type destination struct {
	layout.Process
	layout.Place
}

// Decide is the node's, for the keys of the whole cluster. Any goroutine may call it.
// A question is charged at most once. It may have been charged although it ends in an error.
func (f *Forwarder) Decide(ctx context.Context, questions []limit.Question) error {
	began := time.Now()
	isLocal := servesAll(f.Node.View(), questions)
	if isLocal && f.Node.Decide(ctx, questions) == nil {
		return nil
	}
	pending := make([]*limit.Question, 0, len(questions))
	for i := range questions {
		if q := &questions[i]; !isLocal || engine.IsPutOff(q.Err) {
			pending = append(pending, q)
		}
	}
	ctx, cancel := context.WithDeadline(ctx, began.Add(engine.LongestHold))
	defer cancel()
	f.pursue(ctx, pending)
	return limit.FirstError(questions)
}

func servesAll(view *layout.View, questions []limit.Question) bool {
	if view.Term == nil {
		return false
	}
	for i := range questions {
		if !view.Mine.Slots.Has(slot.Of(questions[i].Key)) {
			return false
		}
	}
	return true
}

// Forwarded counts the questions that have gone to other nodes, but not those that a node has put off.
func (f *Forwarder) Forwarded() int64 { return f.forwarded.Load() }

// Close ends the connections, and fails the questions that wait for them.
func (f *Forwarder) Close() {
	f.lock.Lock()
	f.closed = true
	if f.stop != nil {
		f.stop()
	}
	f.lock.Unlock()
	f.workers.Wait()
}

// linkTo returns nil after Close.
func (f *Forwarder) linkTo(node *layout.Node) *link {
	f.lock.Lock()
	defer f.lock.Unlock()
	if f.closed {
		return nil
	}
	if f.open == nil {
		f.links = map[destination]*link{}
		f.open, f.stop = context.WithCancel(context.Background())
		f.workers.Go(f.reviewLinks)
	}
	to := destination{node.Process(), node.Place}
	l := f.links[to]
	if l == nil {
		l = newLink(f.open, to, &f.forwarded)
		f.links[to] = l
		for connection := range connectionsPerLink {
			f.workers.Go(func() { l.serve(f.open, f.Settings, connection) })
		}
	}
	return l
}

// reviewLinks returns after Close, when it has retired them all.
func (f *Forwarder) reviewLinks() {
	for ticks, isOpen := time.Tick(reviewInterval), true; isOpen; {
		select {
		case <-ticks:
		case <-f.open.Done():
			isOpen = false
		}
		for _, l := range f.takeUnneeded(f.Node.View()) {
			l.retire()
		}
	}
}

func (f *Forwarder) takeUnneeded(view *layout.View) (unneeded []*link) {
	f.lock.Lock()
	defer f.lock.Unlock()
	for to, l := range f.links {
		node := view.Node(to.Node)
		isThere := node != nil && to == destination{node.Process(), node.Place}
		if f.closed || !isThere || view.LedBy(to.Process) == nil {
			unneeded = append(unneeded, l)
			delete(f.links, to)
		}
	}
	return unneeded
}
