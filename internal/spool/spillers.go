package spool

import (
	"time"

	"github.com/cellserver/cellserver/internal/util/lockorder"
	"github.com/cellserver/cellserver/internal/util/yield"
)

// maxWait keeps a disk that hangs from stopping anyone.
const maxWait = 50 * time.Millisecond

// Spillers counts the goroutines that are moving queues to files. They give way to requests,
// so a client that writes in bulk must give way to them, or it would fill the memory.
type Spillers struct {
	lock    lockorder.Mutex[lockorder.Leaf] // guards the fields below it
	running int
	done    chan struct{} // nil while none runs
}

func (s *Spillers) begin() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.running++
	if s.running == 1 {
		s.done = make(chan struct{})
	}
}

func (s *Spillers) end() {
	s.lock.Lock()
	defer s.lock.Unlock()
	s.running--
	if s.running == 0 {
		close(s.done)
		s.done = nil
	}
}

// Wait returns when none runs, or after a short time. Hold no lock.
func (s *Spillers) Wait() {
	s.lock.Lock()
	done := s.done
	s.lock.Unlock()
	if done == nil {
		return
	}
	select {
	case <-done:
		yield.ToNetwork() // all who have waited wake at once, and others should not queue behind them
	case <-time.After(maxWait):
	}
}
