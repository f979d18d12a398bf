package peer

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/sleep"
)

const (
	// Each connection has one request in flight. What arrives meanwhile goes into the next.
	connectionsPerLink = 2
	// maxQueued is how many bytes of questions may wait for one node.
	maxQueued = 16 << 20
)

var (
	errRetired = errors.New("it is no longer a primary")
	errBacklog = errors.New("too many questions are waiting for it")
)

// An outage is why a node cannot be reached. Nothing is sent meanwhile.
type outage struct {
	cause error
	since time.Time
}

func (o *outage) Error() string { return "it cannot be reached: " + o.cause.Error() }

// A link takes the parcels of all callers to one primary.
type link struct {
	to        layout.Node
	forwarded *atomic.Int64
	posted    signal
	needed    context.Context // until it is retired
	release   context.CancelFunc

	lock   lockorder.Mutex[lockorder.Leaf] // guards the rest
	queue  []*parcel
	queued int // bytes
	// obstacle is an outage or errRetired. While there is one, the queue is empty.
	obstacle error
	// connected is true of each connection that was there at its last use. An outage needs all to be gone.
	connected [connectionsPerLink]bool
}

func newLink(open context.Context, to destination, forwarded *atomic.Int64) *link {
	l := &link{to: layout.Node{Run: to.Run, Place: to.Place}, forwarded: forwarded, posted: newSignal()}
	l.needed, l.release = context.WithCancel(open)
	return l
}

// post never waits.
func (l *link) post(p *parcel) {
	l.lock.Lock()
	defer l.lock.Unlock()
	switch {
	case l.obstacle != nil:
		p.finish(l.obstacle)
	case l.queued >= maxQueued:
		p.finish(errBacklog)
	default:
		l.queue, l.queued = append(l.queue, p), l.queued+p.size()
		l.posted.raise()
	}
}

// retire gives back what has not been sent. The connections close when they have the answers to the rest.
func (l *link) retire() {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.obstruct(errRetired)
	l.release()
}

// obstruct needs the lock.
func (l *link) obstruct(obstacle error) {
	l.obstacle = obstacle
	for _, p := range l.queue {
		p.finish(obstacle)
	}
	l.queue, l.queued = nil, 0
}

// noteAttempt takes how an attempt to connect has ended.
func (l *link) noteAttempt(connection int, err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	l.connected[connection] = err == nil
	switch earlier, lasts := errors.AsType[*outage](l.obstacle); {
	case l.needed.Err() != nil:
	case err == nil:
		l.obstacle = nil
	case slices.Contains(l.connected[:], true):
	case lasts:
		l.obstruct(&outage{err, earlier.since})
	default:
		l.obstruct(&outage{err, time.Now()})
	}
}

// take appends the parcels for one request, and counts their questions.
func (l *link) take(parcels []*parcel) (_ []*parcel, count int) {
	l.lock.Lock()
	defer l.lock.Unlock()
	taken, size := 0, 0
	for _, p := range l.queue {
		if size >= fullAt || count+len(p.outcomes) > limit.MaxQuestionsSent {
			l.posted.raise()
			break
		}
		taken, l.queued = taken+1, l.queued-p.size()
		if !p.abandoned.Load() {
			parcels, count, size = append(parcels, p), count+len(p.outcomes), size+p.size()
		}
	}
	l.queue = slices.Delete(l.queue, 0, taken)
	return parcels, count
}

// serve keeps one connection until the link is retired. Only the end of open cuts a request short.
func (l *link) serve(open context.Context, settings *config.Store, connection int) {
	s := sender{settings: settings, to: &l.to}
	defer s.hangUp()
	var parcels []*parcel
	for l.needed.Err() == nil {
		select {
		case <-l.posted:
		case <-l.needed.Done():
			return
		}
		// Parcels stay in the queue until the node is known to be there, so that they can still go to another.
		err := l.connect(&s)
		l.noteAttempt(connection, err)
		if err != nil {
			s.hangUp()
			l.posted.raise()                      // for the other connection, or the next attempt
			_ = sleep.For(l.needed, afterFailure) // the loop sees the context's end
			continue
		}
		var count int
		if parcels, count = l.take(parcels[:0]); count > 0 {
			l.send(open, &s, parcels, count)
			clear(parcels)
		}
	}
}

func (l *link) connect(s *sender) error {
	ctx, cancel := context.WithTimeout(l.needed, engine.LongestHold)
	defer cancel()
	return s.connect(ctx)
}

// send never tries again, since the node may have charged what it has not answered.
func (l *link) send(open context.Context, s *sender, parcels []*parcel, count int) {
	ctx, cancel := context.WithTimeout(open, engine.LongestHold)
	defer cancel()
	err := s.conn.within(ctx, func() error { return s.conn.decide(parcels, count) })
	if err != nil {
		s.hangUp()
	}
	for _, p := range parcels {
		for i := range p.outcomes {
			if engine.IsPutOff(p.outcomes[i].err) {
				count--
			}
		}
	}
	l.forwarded.Add(int64(count))
	for _, p := range parcels {
		p.finish(err)
	}
}
