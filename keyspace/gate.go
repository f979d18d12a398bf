package keyspace

import (
	"sync"
	"sync/atomic"

	"github.com/cellserver/cellserver/internal/util/lockorder"
)

// The gate stands in front of the shard locks. A batch of ordinary commands
// passes it once, in shared mode. Whoever holds it exclusively has the whole
// keyspace without locking any shard.
type gate struct {
	// lock guards the role, the sinks and whether a load is in progress, and if exclusive, every shard.
	lock sync.RWMutex //nolint:forbidigo // ranked together with turn, by Tx.enter
	// turn is held for as long as the gate is exclusive. Everyone who cannot
	// pass at once queues on it, first come first served.
	turn chan struct{}
	// busy is closed while the holder has been running for too long.
	busy     atomic.Pointer[chan struct{}]
	busyLock lockorder.Mutex[lockorder.Leaf] // guards the closing and replacing of busy
}

type gateMode uint8

const (
	outside gateMode = iota
	shared
	exclusive
)

func (g *gate) init() {
	g.turn = make(chan struct{}, 1)
	g.busy.Store(new(make(chan struct{})))
}

// enter waits for the gate. Unless patient, it gives up when the holder is busy.
func (g *gate) enter(mode gateMode, patient bool) bool {
	if mode == shared {
		entered := g.lock.TryRLock()
		if entered {
			return true
		}
	}
	var giveUp chan struct{}
	if !patient {
		giveUp = *g.busy.Load()
	}
	select {
	case g.turn <- struct{}{}:
	case <-giveUp:
		return false
	}
	if mode == exclusive {
		g.lock.Lock()
		return true
	}
	g.lock.RLock()
	<-g.turn
	return true
}

// SetBusy says whether the exclusive transaction in progress has run for too
// long. While it has, [Tx.Enter] fails instead of waiting. Any goroutine may call it.
func (ks *Keyspace) SetBusy(busy bool) {
	g := &ks.gate
	g.busyLock.Lock()
	defer g.busyLock.Unlock()
	signal := *g.busy.Load()
	select {
	case <-signal:
		if !busy {
			g.busy.Store(new(make(chan struct{})))
		}
	default:
		if busy {
			close(signal)
		}
	}
}

func (g *gate) leave(mode gateMode) {
	switch mode {
	case shared:
		g.lock.RUnlock()
	case exclusive:
		g.lock.Unlock()
		<-g.turn
	case outside:
	}
}
