package script

import (
	"runtime"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/cellserver/cellserver/internal/script/lua"
	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// A pool keeps machines for good. A sync.Pool would drop them at every few collections, and they are slow to make.
type pool struct {
	lock  lockorder.Mutex[lockorder.Leaf] // guards the list, but not what is in it
	seats []*seat
	// budget is the memory of all their scripts.
	budget lua.Budget
}

// A seat is a machine, with the watchdog of its trials.
type seat struct {
	taken   atomic.Bool
	kept    bool // by the pool
	machine *machine
	watchdog
	_ cpu.CacheLinePad
}

// take returns the preferred seat if that is free, so that a core keeps to one machine and shares nothing. It may be nil.
func (p *pool) take(preferred *seat) *seat {
	s := preferred
	free := s != nil && s.taken.CompareAndSwap(false, true)
	if !free {
		s = p.takeAny()
	}
	if s.machine == nil {
		s.machine = newMachine(&p.budget)
	}
	return s
}

func (p *pool) takeAny() *seat {
	p.lock.Lock()
	defer p.lock.Unlock()
	for _, s := range p.seats {
		free := s.taken.CompareAndSwap(false, true)
		if free {
			return s
		}
	}
	// There are more scripts than cores only while some wait for a shard, or have been preempted.
	const spare = 16
	s := &seat{kept: len(p.seats) < runtime.GOMAXPROCS(0)+spare}
	s.taken.Store(true)
	if s.kept {
		p.seats = append(p.seats, s)
	}
	return s
}

// leave drops a machine that is not sound, because its script ended in a panic.
func (s *seat) leave(sound bool) {
	if !sound || !s.kept {
		s.machine = nil
	}
	if s.kept {
		s.taken.Store(false)
	}
}
