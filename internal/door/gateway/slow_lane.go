package gateway

import (
	"context"
	"runtime"

	"github.com/cellserver/cellserver/internal/util/yield"
)

// largeRequest is the size from which a request to Envoy's service can take a tenth of a millisecond.
const largeRequest = 4 << 10

// A slowLane keeps large requests to half of the cores. Hundreds at once would each hold their
// descriptors in memory, and the runtime would run them all before it looked at another socket.
type slowLane chan struct{}

func newSlowLane() slowLane { return make(slowLane, max(runtime.GOMAXPROCS(0)/2, 1)) }

// enter lets a small request pass at once. Unless it fails, call leave with the same size.
func (lane slowLane) enter(ctx context.Context, size int) error {
	if size < largeRequest {
		return nil
	}
	select {
	case lane <- struct{}{}:
		yield.ToNetwork()
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (lane slowLane) leave(size int) {
	if size >= largeRequest {
		<-lane
	}
}
