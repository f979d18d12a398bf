package gateway

import (
	"context"
	"errors"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/overview"
)

// A route counts its requests by their outcome.
type route struct{ allowed, refused, invalid, failed atomic.Int64 }

func (r *route) countAnswer(refused bool) {
	if refused {
		r.refused.Add(1)
	} else {
		r.allowed.Add(1)
	}
}

func (r *route) describe(name string) overview.Route {
	return overview.Route{Name: name, Allowed: r.allowed.Load(), Refused: r.refused.Load(), Invalid: r.invalid.Load(), Failed: r.failed.Load()}
}

var errWithdrawn = errors.New("the proxy has withdrawn the request")

// tellingWithdrawals is for a cluster. A proxy withdraws a request when its own client leaves, which
// now and then happens while another node is asked. Only one that has waited long says anything of the server.
func tellingWithdrawals(decide decider) decider {
	const long = 100 * time.Millisecond
	return func(ctx context.Context, questions []limit.Question) error {
		began := time.Now()
		err := decide(ctx, questions)
		if err != nil && errors.Is(ctx.Err(), context.Canceled) && time.Since(began) < long {
			return errWithdrawn
		}
		return err
	}
}

// noteFailure logs the cause, since a proxy may well show it to nobody.
func (g *Gateway) noteFailure(r *route, cause error, failsRequest bool) {
	if errors.Is(cause, errWithdrawn) {
		return
	}
	if failsRequest {
		r.failed.Add(1)
	}
	g.failures.Log(g.log, time.Now().UnixNano(), "cannot decide a proxy's request", "error", cause)
}

func (g *Gateway) logPanic(r *route, cause any) {
	r.failed.Add(1)
	g.log.Error("failing a proxy's request after a panic", "panic", cause, "stack", string(debug.Stack()))
}

// Overview may be called from any goroutine.
func (g *Gateway) Overview() *overview.Gateway {
	d := g.doorman
	described := &overview.Gateway{Connections: d.connections.Load(), RejectedForAccess: d.rejectedForAccess.Load(), RejectedForCapacity: d.rejectedForCapacity.Load()}
	described.UnknownDomainRequests = g.envoy.UnknownDomainRequests.Load()
	if len(g.listeners.HTTP) > 0 {
		described.Routes = append(described.Routes, g.check.describe("check"), g.json.describe("json"))
	}
	if len(g.listeners.GRPC) > 0 {
		described.Routes = append(described.Routes, g.grpc.describe("grpc"))
	}
	if g.forwarder != nil {
		described.Forwarded = g.forwarder.Forwarded()
	}
	return described
}
