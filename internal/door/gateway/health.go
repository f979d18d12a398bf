package gateway

import (
	"context"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"

	"github.com/cellserver/cellserver/internal/engine"
)

// A healthService is the library's, which has to be told of each change.
type healthService struct {
	*health.Server
	engine *engine.Engine
}

func newHealthService(e *engine.Engine) healthService {
	h := healthService{health.NewServer(), e}
	h.refresh()
	return h
}

func (h healthService) Check(ctx context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	h.refresh()
	return h.Server.Check(ctx, request)
}

// Watch keeps the name for as long as the client stays.
func (h healthService) Watch(request *grpc_health_v1.HealthCheckRequest, stream grpc_health_v1.Health_WatchServer) error {
	const longestName = 256
	if len(request.Service) > longestName {
		return status.Error(codes.InvalidArgument, "the service's name is too long")
	}
	return h.Server.Watch(request, stream)
}

// follow is for clients that watch, and returns when ctx has ended.
func (h healthService) follow(ctx context.Context) {
	defer h.Shutdown()
	for ticks := time.Tick(250 * time.Millisecond); ; {
		select {
		case <-ticks:
			h.refresh()
		case <-ctx.Done():
			return
		}
	}
}

func (h healthService) refresh() {
	decides := h.engine.WhyUndecided() == ""
	hasFiles := h.engine.Domains() != nil
	h.set("", decides)
	h.set("ratelimit", decides && hasFiles)
	h.set(rls.RateLimitService_ServiceDesc.ServiceName, decides && hasFiles)
}

func (h healthService) set(name string, isServing bool) {
	if isServing {
		h.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_SERVING)
	} else {
		h.SetServingStatus(name, grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	}
}
