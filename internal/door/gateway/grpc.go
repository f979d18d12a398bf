package gateway

import (
	"context"
	"errors"
	"net"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"

	"github.com/cellserver/cellserver/internal/door/gateway/envoy"
)

const (
	maxStreams = 1024 // of one connection
	// streamWorkers keep their stacks, which a new goroutine for each request would have to grow.
	streamWorkers = 64
	// A window of a fixed size spares the pings that would measure the best one.
	window = 1 << 20
)

func (g *Gateway) serveGRPC(ctx context.Context, listener net.Listener) {
	settings := g.settings.Load()
	if settings.RatelimitConfig == "" {
		g.log.Warn("gateway-grpc-port has no ratelimit-config, so every request to it will fail")
	}
	server := grpc.NewServer(
		grpc.ForceServerCodecV2(codec{encoding.GetCodecV2(proto.Name)}),
		grpc.MaxRecvMsgSize(envoy.MaxRequestSize), grpc.MaxHeaderListSize(maxHeaderBytes), grpc.MaxConcurrentStreams(maxStreams),
		grpc.ConnectionTimeout(readTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{
			MaxConnectionAge: time.Duration(settings.GRPCMaxAge) * time.Second, MaxConnectionAgeGrace: time.Minute, Time: idleTimeout,
		}),
		// By default, a client that pings more than once in five minutes is cut off.
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 100 * time.Millisecond, PermitWithoutStream: true}),
		grpc.NumStreamWorkers(streamWorkers), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window),
	)
	health := newHealthService(g.engine)
	server.RegisterService(g.limitService(), nil)
	grpc_health_v1.RegisterHealthServer(server, health)
	go func() { _ = server.Serve(listener) }() // until the listener is closed
	health.follow(ctx)
	awaitLastAnswers(server.GracefulStop)
	go server.Stop() // which waits for a client that has connected and says nothing
}

// limitService is Envoy's, with its method as a stream of one request. That looks the same on
// the wire, and unlike a unary handler it knows when the response's memory is free again.
func (g *Gateway) limitService() *grpc.ServiceDesc {
	service := rls.RateLimitService_ServiceDesc
	service.Streams = []grpc.StreamDesc{{StreamName: service.Methods[0].MethodName, Handler: g.shouldRateLimit}}
	service.Methods = nil
	return &service
}

func (g *Gateway) shouldRateLimit(_ any, stream grpc.ServerStream) error {
	defer beginCall(stream.Context()).Add(-1)
	call := g.calls.Get().(*grpcCall)
	defer g.recycle(call)
	if err := stream.RecvMsg(call); err != nil {
		if code := status.Code(err); code == codes.Internal || code == codes.ResourceExhausted {
			g.grpc.invalid.Add(1)
		}
		return err
	}
	if err := g.slowLane.enter(stream.Context(), len(call.wire)); err != nil {
		g.grpc.failed.Add(1)
		return status.FromContextError(err).Err()
	}
	response, failure := g.answerInLane(stream.Context(), call)
	if failure != nil {
		return failure.Err()
	}
	return stream.SendMsg(response)
}

func (g *Gateway) answerInLane(ctx context.Context, call *grpcCall) (*rls.RateLimitResponse, *status.Status) {
	defer g.slowLane.leave(len(call.wire))
	if err := envoy.Decode(call.wire, &call.Request); err != nil {
		g.grpc.invalid.Add(1)
		return nil, status.New(codes.InvalidArgument, err.Error())
	}
	return g.askEnvoyService(ctx, &g.grpc, &call.Call)
}

func (g *Gateway) recycle(call *grpcCall) {
	if len(call.wire) < largeRequest && call.Reset() {
		g.calls.Put(call)
	}
}

// askEnvoyService counts the outcome, and confines a bug to the request that met it. One of its results is nil.
func (g *Gateway) askEnvoyService(ctx context.Context, r *route, call *envoy.Call) (_ *rls.RateLimitResponse, failure *status.Status) {
	defer func() {
		if cause := recover(); cause != nil {
			g.logPanic(r, cause)
			failure = status.New(codes.Unavailable, "internal error; the server's log has the details")
		}
	}()
	response, err := g.envoy.Answer(ctx, call)
	if _, invalid := errors.AsType[envoy.Invalid](err); invalid {
		r.invalid.Add(1)
		return nil, status.New(codes.InvalidArgument, err.Error())
	}
	if err != nil {
		g.noteFailure(r, err, response == nil)
	}
	if response == nil {
		return nil, status.New(codes.Unavailable, err.Error())
	}
	r.countAnswer(response.OverallCode == rls.RateLimitResponse_OVER_LIMIT)
	return response, nil
}
