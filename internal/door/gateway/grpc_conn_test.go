package gateway

import (
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/peer"
)

func TestACallThatNeverEndsClosesItsConnection(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		ctx := peer.NewContext(t.Context(), &peer.Peer{LocalAddr: newGRPCConn(t.Context(), server).LocalAddr()})
		for range 100 { // calls that overlap keep it busy, but each ends in time
			calls := beginCall(ctx)
			time.AfterFunc(requestTimeout-time.Second, func() { calls.Add(-1) })
			time.Sleep(3 * time.Second)
		}
		beginCall(ctx)
		began := time.Now()
		_, _ = io.Copy(io.Discard, client)
		if lasted := time.Since(began); lasted < requestTimeout || lasted > 2*requestTimeout {
			t.Errorf("it lasted for %v", lasted)
		}
	})
}
