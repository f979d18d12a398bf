// Package durable follows how much of a server's history its log has synced to the disk.
package durable

import (
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A Mark stands for every change up to some moment. Later moments have marks that are no lower.
type Mark uint64

// Never is a mark that no log reaches, for news of every sync.
const Never = ^Mark(0)

// A Progress outlasts each log, so that a log written anew from memory reaches the marks of the one before.
type Progress struct {
	counter atomic.Pointer[atomic.Uint64]
	synced  atomic.Uint64
	hurried chan struct{}

	lock lockorder.Mutex[lockorder.Leaf] // guards the signals, and the raising of synced
	// news is for those whose mark is not reached yet, and alarm for the others.
	news, alarm signal
}

// A signal is nil while nobody waits for it.
type signal chan struct{}

func (s *signal) await() <-chan struct{} {
	if *s == nil {
		*s = make(signal)
	}
	return *s
}

func (s *signal) give() {
	if *s != nil {
		close(*s)
		*s = nil
	}
}

// NewProgress returns one with no log yet.
func NewProgress() *Progress {
	p := &Progress{hurried: make(chan struct{}, 1)}
	p.counter.Store(new(atomic.Uint64))
	p.Suspend()
	return p
}

// Mark stands for every change so far.
func (p *Progress) Mark() Mark { return Mark(p.counter.Load().Load()) }

// Has reports whether a power cut would spare the changes up to mark.
func (p *Progress) Has(mark Mark) bool { return p.synced.Load() >= uint64(mark) }

// Follow takes marks from a new log's count of transactions, which it sets to
// the present mark. No change may be in progress.
func (p *Progress) Follow(transactions *atomic.Uint64) {
	transactions.Store(uint64(p.Mark()))
	p.counter.Store(transactions)
}

// Suspend says that changes no longer reach the log, so that only a later
// log can reach the marks from now on. No change may be in progress.
func (p *Progress) Suspend() {
	beyond := new(atomic.Uint64)
	beyond.Store(uint64(p.Mark()) + 1)
	p.counter.Store(beyond)
}

// Reach says that the changes up to mark are synced.
func (p *Progress) Reach(mark Mark) {
	p.lock.Lock()
	defer p.lock.Unlock()
	if !p.Has(mark) {
		p.synced.Store(uint64(mark))
		p.news.give()
	}
}

// News returns a channel that is closed at the next Wake and, unless mark has been reached, at the next Reach.
// Take it before asking Has.
func (p *Progress) News(mark Mark) <-chan struct{} {
	p.lock.Lock()
	defer p.lock.Unlock()
	if p.Has(mark) {
		return p.alarm.await()
	}
	return p.news.await()
}

// Wake has the waiters look again, as when the log is turned off.
func (p *Progress) Wake() {
	p.lock.Lock()
	defer p.lock.Unlock()
	p.news.give()
	p.alarm.give()
}

// Hurry asks for the next sync to come now. It never waits.
func (p *Progress) Hurry() {
	select {
	case p.hurried <- struct{}{}:
	default:
	}
}

// Hurried is where whoever syncs hears of Hurry.
func (p *Progress) Hurried() <-chan struct{} { return p.hurried }
