package keyspace

import "sync"

// The gate stands in front of the shard locks. A batch of ordinary commands
// passes it once, in shared mode. Whoever holds it exclusively has the whole
// keyspace without locking any shard.
type gate struct {
	lock sync.RWMutex
	// turn is held for as long as the gate is exclusive. Everyone who cannot
	// pass at once queues on it, first come first served.
	turn chan struct{}
}

type gateMode uint8

const (
	outside gateMode = iota
	shared
	exclusive
)

func (g *gate) init() { g.turn = make(chan struct{}, 1) }

func (g *gate) enter(mode gateMode) {
	if mode == shared && g.lock.TryRLock() {
		return
	}
	g.turn <- struct{}{}
	if mode == exclusive {
		g.lock.Lock()
		return
	}
	g.lock.RLock()
	<-g.turn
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
