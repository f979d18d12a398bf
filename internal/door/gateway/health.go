package gateway

import (
	"context"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
)

// A healthService is the library's, which has to be told of each change.
type healthService struct {
	*health.Server
	whyUndecided func() string
}

func newHealthService(whyUndecided func() string) healthService {
	h := healthService{health.NewServer(), whyUndecided}
	h.refresh()
	return h
}

func (h healthService) Check(ctx context.Context, request *grpc_health_v1.HealthCheckRequest) (*grpc_health_v1.HealthCheckResponse, error) {
	h.refresh()
	return h.Server.Check(ctx, request)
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
	status := grpc_health_v1.HealthCheckResponse_SERVING
	if h.whyUndecided() != "" {
		status = grpc_health_v1.HealthCheckResponse_NOT_SERVING
	}
	for _, name := range []string{"", "ratelimit", rls.RateLimitService_ServiceDesc.ServiceName} {
		h.SetServingStatus(name, status)
	}
}
