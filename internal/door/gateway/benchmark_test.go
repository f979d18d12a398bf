package gateway

import (
	"context"
	"math/rand/v2"
	"runtime"
	"strconv"
	"testing"
	"time"

	rls "github.com/envoyproxy/go-control-plane/envoy/service/ratelimit/v3"
)

// BenchmarkGRPC is for the profile that guides the build. Its time includes the client's.
func BenchmarkGRPC(b *testing.B) {
	f := startWithLimits(b)
	b.SetParallelism(max(streamWorkers/runtime.GOMAXPROCS(0), 1))
	b.RunParallel(func(calls *testing.PB) {
		for calls.Next() {
			ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
			_, err := f.limits.ShouldRateLimit(ctx, &rls.RateLimitRequest{Domain: "d", Descriptors: []*descriptor{of("minute", strconv.Itoa(rand.IntN(100_000)))}})
			cancel()
			if err != nil {
				b.Error(err)
				return
			}
		}
	})
}
