package gateway

import (
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

func TestAConnectionStaysInAStateOnlySoLong(t *testing.T) {
	for state, limit := range map[http.ConnState]time.Duration{http.StateNew: readTimeout, http.StateActive: requestTimeout, http.StateIdle: idleTimeout} {
		synctest.Test(t, func(t *testing.T) {
			client, server := net.Pipe()
			conn := newHTTPConn(server)
			if state != http.StateNew {
				for range 1000 { // a busy connection lasts
					time.Sleep(7 * time.Second)
					conn.enter(http.StateActive)
					conn.enter(http.StateIdle)
				}
				conn.enter(state)
			}
			began := time.Now()
			_, _ = io.Copy(io.Discard, client)
			if lasted := time.Since(began); lasted < limit || lasted > limit+tick {
				t.Errorf("%v for %v", state, lasted)
			}
		})
	}
}
