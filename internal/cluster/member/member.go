// Package member keeps a server in a cluster: it runs the protocol of package ownership on a real engine, clock and network.
package member

import (
	"context"
	"sync"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/cluster/peer"
	"github.com/cellserver/cellserver/internal/engine"
)

// linger lets a primary that has given its place away tell its clients MOVED, before it closes their connections.
// rueidis keeps coming back until it reloads its slots, which it puts off by up to a second.
const linger = 1500 * time.Millisecond

type member struct {
	*ownership.Agent
	engine *engine.Engine
	relay  *peer.Relay
}

// Run returns when the engine has stopped. Call it once the data has been loaded.
func Run(e *engine.Engine, store ownership.Store) {
	host := e.Host()
	peers := &peer.Asker{Settings: host.Settings}
	defer peers.CloseIdle(0)
	relay := &peer.Relay{Settings: host.Settings, Log: host.Log}
	defer relay.Close()
	agent := ownership.New(ownership.Host{
		Self: e.View().Self, Lease: host.Settings.Load().Lease(),
		Store: store, Peers: peers, Server: &server{engine: e, relay: relay}, Clock: monotonic{time.Now()}, Log: host.Log,
	})
	e.SetMember(member{agent, e, relay})

	ctx, stop := context.WithCancel(context.Background())
	var loops sync.WaitGroup
	for _, loop := range agent.Loops() {
		loops.Go(func() { loop(ctx) })
	}
	<-e.Done()
	stop()
	loops.Wait()
	_ = agent.Quit(context.Background()) // the lease then runs out by itself
}

func (m member) Relay(channel, message []byte) { m.relay.Publish(channel, message) }

func (m member) Leave() (stay func()) {
	handedOver, err := m.Agent.Leave(context.Background())
	if err != nil {
		m.engine.Host().Log.Warn("stopping without a handover", "error", err)
	}
	if handedOver {
		time.Sleep(linger)
	}
	return func() {
		if !m.engine.Stopped() {
			m.Stay()
		}
	}
}

type monotonic struct{ start time.Time }

func (c monotonic) Now() time.Duration { return time.Since(c.start) }

func (monotonic) Sleep(ctx context.Context, d time.Duration, wake <-chan struct{}) {
	select {
	case <-time.After(d):
	case <-wake:
	case <-ctx.Done():
	}
}
