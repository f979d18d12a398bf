package gateway

import (
	"io"
	"net"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAConnectionStaysInAStateOnlySoLong(t *testing.T) {
	for state, limit := range map[http.ConnState]time.Duration{http.StateNew: readTimeout, http.StateActive: requestTimeout, http.StateIdle: idleTimeout} {
		synctest.Test(t, func(t *testing.T) {
			client, server := net.Pipe()
			conn := &countedConn{Conn: server, open: new(atomic.Int64)}
			limitTime(conn, http.StateNew)
			if state != http.StateNew {
				for range 1000 { // a busy connection lasts
					time.Sleep(7 * time.Second)
					limitTime(conn, http.StateActive)
					limitTime(conn, http.StateIdle)
				}
				limitTime(conn, state)
			}
			began := time.Now()
			_, _ = io.Copy(io.Discard, client)
			if lasted := time.Since(began); lasted < limit || lasted > limit+tick {
				t.Errorf("%v for %v", state, lasted)
			}
		})
	}
}
