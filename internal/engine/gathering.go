package engine

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

const (
	// mostGathered keeps a party under the gate for about as long as a client's batch.
	mostGathered = 64
	// restAfterAlone is how many callers do without a party, once one has been joined by no other.
	restAfterAlone = 16
)

// A gathering makes batches of the requests of a front door, which come on a goroutine each.
// They then wait for memory side by side, and share the gate, the clock and the write to the log.
type gathering struct {
	rest    atomic.Int32
	parties sync.Pool
	lock    lockorder.Mutex[lockorder.Leaf] // guards open, and what it holds
	open    *party
}

// A party is the questions of some callers. The first to come decides them all.
type party struct {
	callers   [][]limit.Question
	questions []limit.Question
	// decided is new for each use, since a caller may be slow to wake.
	decided *sync.WaitGroup
}

// decide is DecideAtOnce, with the questions of whoever else is ready.
func (g *gathering) decide(e *Engine, questions []limit.Question) {
	isResting := g.rest.Load() > 0 && g.rest.Add(-1) >= 0
	if isResting || len(questions) >= mostGathered {
		e.DecideAtOnce(questions)
		return
	}
	p, decided, isFirst := g.join(questions)
	if !isFirst {
		decided.Wait()
		return
	}
	defer decided.Done()
	runtime.Gosched()
	g.close(p)
	p.decide(e)
	g.parties.Put(p)
}

func (g *gathering) join(questions []limit.Question) (p *party, decided *sync.WaitGroup, isFirst bool) {
	for i := range questions {
		questions[i].Err = errPanic // which stands if the first caller never gets to them
	}
	g.lock.Lock()
	defer g.lock.Unlock()
	isFirst = g.open == nil || len(g.open.questions) >= mostGathered
	if isFirst {
		g.open = g.parties.Get().(*party)
		g.open.decided = new(sync.WaitGroup)
		g.open.decided.Add(1)
	}
	p = g.open
	p.callers = append(p.callers, questions)
	p.questions = append(p.questions, questions...)
	return p, p.decided, isFirst
}

func (g *gathering) close(p *party) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if g.open == p {
		g.open = nil
	}
	if len(p.callers) == 1 {
		g.rest.Store(restAfterAlone)
	}
}

// decide leaves the party empty.
func (p *party) decide(e *Engine) {
	e.DecideAtOnce(p.questions)
	decided := p.questions
	for _, own := range p.callers {
		decided = decided[copy(own, decided):]
	}
	clear(p.callers)
	clear(p.questions)
	p.callers, p.questions = p.callers[:0], p.questions[:0]
}
