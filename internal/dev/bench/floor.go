//go:build linux

package main

import (
	"context"
	"net"
	"net/http"
	"runtime/debug"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc"
)

// floorArgument, a protocol's name and an address make this program a floor: a server that decides nothing.
const floorArgument = "serve-floor"

func floorName(p protocol) string {
	return [...]string{overRESP: "resp", overHTTP: "http", overGRPC: "grpc"}[p]
}

func runFloor(ctx context.Context, name, addr string) error {
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}
	serve := newHTTPFloor().Serve
	switch name {
	case floorName(overRESP):
		serve = serveRESPFloor
	case floorName(overGRPC):
		debug.SetGCPercent(800) // the heap is tiny, so the default would collect all the time
		allowed := &rls.RateLimitResponse{
			OverallCode: rls.RateLimitResponse_OK,
			Statuses:    []*rls.RateLimitResponse_DescriptorStatus{{Code: rls.RateLimitResponse_OK}},
		}
		serve = newGRPCFloor(constantService{allowed}).Serve
	}
	failed := make(chan error, 1)
	go func() { failed <- serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return nil
	}
}

func newHTTPFloor() *http.Server {
	return &http.Server{Handler: http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})}
}

// newGRPCFloor keeps the default buffers, since larger or unshared ones save nothing.
func newGRPCFloor(service rls.RateLimitServiceServer) *grpc.Server {
	const window = 1 << 20
	server := grpc.NewServer(grpc.NumStreamWorkers(gatewayCallers), grpc.StaticStreamWindowSize(window), grpc.StaticConnWindowSize(window))
	rls.RegisterRateLimitServiceServer(server, service)
	return server
}

type constantService struct{ response *rls.RateLimitResponse }

func (s constantService) ShouldRateLimit(context.Context, *rls.RateLimitRequest) (*rls.RateLimitResponse, error) {
	return s.response, nil
}
