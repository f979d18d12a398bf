package gateway

import (
	"context"
	"errors"
	"net"
	"runtime/debug"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/mem"
	"google.golang.org/grpc/status"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
)

const (
	maxStreams = 1024 // of one connection
	// streamWorkers keep their stacks, which a new goroutine for each request would have to grow.
	streamWorkers = 128
	// A window of a fixed size spares the pings that would measure the best one.
	window = 1 << 20
)

var errPanic = errors.New("internal error; the server's log has the details")

func (g *Gateway) serveGRPC(ctx context.Context, listener net.Listener) {
	settings := g.settings.Load()
	if settings.RatelimitConfig == "" {
		g.log.Warn("gateway-grpc-port has no ratelimit-config, so every request to it will fail")
	}
	server := grpc.NewServer(
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(proto.Name), &g.grpc}),
		grpc.MaxRecvMsgSize(envoy.MaxRequestSize), grpc.MaxHeaderListSize(maxHeaderBytes), grpc.MaxConcurrentStreams(maxStreams),
		grpc.ConnectionTimeout(readTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{
			MaxConnectionAge: time.Duration(settings.GRPCMaxAge) * time.Second, MaxConnectionAgeGrace: time.Minute, Time: idleTimeout,
		}),
		// By default, a client that pings more than once in five minutes is cut off.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 100 * time.Millisecond, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(streamWorkers), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
	)
	health := newHealthService(g.engine.WhyUndecided)
	rls.RegisterRateLimitServiceServer(server, limitService{g})
	grpc_health_v1.RegisterHealthServer(server, health)
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	health.follow(ctx)
	defer time.AfterFunc(lastAnswers, server.Stop).Stop()
	server.GracefulStop()
}

type limitService struct{ *Gateway }

func (s limitService) ShouldRateLimit(ctx context.Context, request *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	response, err := s.askEnvoyService(ctx, &s.grpc, request)
	if err == nil {
		return response, nil
	}
	if _, invalid := errors.AsType[envoy.Invalid](err); invalid {
		return nil, status.Error(codes.InvalidArgument, err.Error())
	}
	return nil, status.Error(codes.Unavailable, err.Error())
}

// askEnvoyService counts the outcome, and confines a bug to the request that met it.
func (g *Gateway) askEnvoyService(ctx context.Context, r *route, request *rls.RateLimitRequest) (response *rls.RateLimitResponse, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			g.log.Error("failing a proxy's request after a panic", "panic", cause, "stack", string(debug.Stack()))
			r.failed.Add(1)
			err = errPanic
		}
	}()
	response, err = g.envoy.Answer(ctx, request)
	if err == nil {
		r.countAnswer(response.OverallCode == rls.RateLimitResponse_OVER_LIMIT)
	} else if _, invalid := errors.AsType[envoy.Invalid](err); invalid {
		r.invalid.Add(1)
	} else {
		g.fail(r, err)
	}
	return response, err
}

// A codec is the usual one, but for Envoy's request.
type codec struct {
	encoding.CodecV2
	route *route
}

func (c codec) Unmarshal(data mem.BufferSlice, message any) error {
	request, isEnvoys := message.(*rls.RateLimitRequest)
	if !isEnvoys {
		return c.CodecV2.Unmarshal(data, message)
	}
	whole := data.MaterializeToBuffer(mem.DefaultBufferPool())
	defer whole.Free()
	err := envoy.Decode(whole.ReadOnlyData(), request)
	if err != nil {
		c.route.invalid.Add(1)
	}
	return err
}
