// Package gateway serves the ports that proxies ask: Envoy's rate-limit service, and a check over HTTP.
package gateway

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/peer"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/util/minutely"
)

const (
	// readTimeout bounds a handshake, and the reading of a request.
	readTimeout = 10 * time.Second
	// lastAnswers is how long a gateway that stops waits for the requests in flight.
	lastAnswers = time.Second
)

// Listeners are those of each port. A port without any is off.
type Listeners struct{ HTTP, GRPC []net.Listener }

type decider func(context.Context, []limit.Question) error

// A Gateway is both ports of one server.
type Gateway struct {
	listeners Listeners
	engine    *engine.Engine
	settings  *config.Store
	log       *slog.Logger
	decide    decider
	forwarder *peer.Forwarder // nil outside a cluster
	envoy     envoy.Service
	doorman   *doorman
	slowLane  slowLane

	checks, calls sync.Pool
	sleepers      atomic.Int64 // checks that wait their turn in a policy's queue

	check, json, grpc route
	failures          minutely.Warning
}

// New takes over the listeners.
func New(listeners Listeners, e *engine.Engine) *Gateway {
	host := e.Host()
	g := &Gateway{listeners: listeners, engine: e, settings: host.Settings, log: host.Log, decide: e.Decide, slowLane: newSlowLane()}
	if host.Settings.Load().UsesEtcd() {
		g.forwarder = &peer.Forwarder{Node: e, Settings: host.Settings}
		g.decide = tellingWithdrawals(g.forwarder.Decide)
	}
	g.envoy = envoy.Service{Settings: host.Settings, Domains: e.Domains, Decide: g.decide}
	g.doorman = newDoorman(host.Settings, host.Log)
	g.checks.New = func() any { return new(check) }
	g.calls.New = func() any { return new(grpcCall) }
	return g
}

// Serve returns when ctx has ended, and the ports are closed.
func (g *Gateway) Serve(ctx context.Context) {
	var ports sync.WaitGroup
	if len(g.listeners.HTTP) > 0 {
		ports.Go(func() { g.serveHTTP(ctx, g.doorman.guard(g.listeners.HTTP, httpPort, g.takeShortcut)) })
	}
	if len(g.listeners.GRPC) > 0 {
		ports.Go(func() { g.serveGRPC(ctx, g.doorman.guard(g.listeners.GRPC, grpcPort, newGRPCConn)) })
	}
	ports.Wait()
	if g.forwarder != nil {
		g.forwarder.Close()
	}
}

// awaitLastAnswers returns when drain has, or after lastAnswers.
func awaitLastAnswers(drain func()) {
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		drain()
	}()
	select {
	case <-drained:
	case <-time.After(lastAnswers):
	}
}
