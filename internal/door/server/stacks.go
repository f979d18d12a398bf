package server

import (
	"iter"
	"runtime"
	"sync"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// stacks lends deep stacks to connections while they have work. A connection's own goroutine then keeps
// the smallest that Go has, and the few that are lent stay in the processor's cache.
//
// A stack is a coroutine's, so changing to it and back does not go through the scheduler.
type stacks struct {
	spare sync.Pool // of *stack

	lock lockorder.Mutex[lockorder.Leaf] // guards live
	live map[*coroutine]struct{}
}

// A stack is what the pool holds. Its coroutine does not refer to it, so it is collected once the pool has dropped it.
type stack struct{ *coroutine }

type coroutine struct {
	job    func() bool
	resume func() (result, ok bool)
	stop   func()
}

// run returns what job does, which may block.
func (all *stacks) run(job func() bool) bool {
	s, found := all.spare.Get().(*stack)
	if !found {
		s = all.add()
	}
	s.job = job
	result, _ := s.resume()
	s.job = nil
	all.spare.Put(s)
	return result
}

func (all *stacks) add() *stack {
	c := new(coroutine)
	c.resume, c.stop = iter.Pull(func(yield func(bool) bool) {
		for more := true; more; {
			more = yield(c.job())
		}
	})
	s := &stack{c}
	runtime.AddCleanup(s, all.remove, c)
	all.lock.Lock()
	defer all.lock.Unlock()
	if all.live == nil {
		all.live = map[*coroutine]struct{}{}
	}
	all.live[c] = struct{}{}
	return s
}

func (all *stacks) remove(c *coroutine) {
	all.lock.Lock()
	defer all.lock.Unlock()
	if _, isLive := all.live[c]; isLive {
		delete(all.live, c)
		c.stop()
	}
}

// close ends the coroutines, none of which may be lent.
func (all *stacks) close() {
	// Not on the caller's goroutine: if that is locked to its thread, changing to a coroutine is fatal.
	var stopping sync.WaitGroup
	stopping.Go(all.stopAll)
	stopping.Wait()
}

func (all *stacks) stopAll() {
	all.lock.Lock()
	defer all.lock.Unlock()
	for c := range all.live {
		c.stop()
	}
	all.live = nil
}
