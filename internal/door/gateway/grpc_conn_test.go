package gateway

import (
	"fmt"
	"io"
	"net"
	"strings"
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

func TestAnswersWaitOnlyAMomentForOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, server := net.Pipe()
		conn := newGRPCConn(t.Context(), server)
		defer conn.Close()
		ctx := peer.NewContext(t.Context(), &peer.Peer{LocalAddr: conn.LocalAddr()})
		expect := func(want string, after time.Duration, write func()) {
			t.Helper()
			began, got := time.Now(), make([]byte, 2*mostCorked)
			go write()
			size, _ := client.Read(got)
			if string(got[:size]) != want || time.Since(began) != after {
				t.Errorf("got %.20q after %v", got[:size], time.Since(began))
			}
			synctest.Wait()
		}
		expect("alone", 0, func() { fmt.Fprint(conn, "alone") })
		expect("first last", 0, func() {
			calls := beginCall(ctx)
			fmt.Fprint(conn, "first ")
			calls.Add(-1)
			fmt.Fprint(conn, "last")
		})
		beginCall(ctx)
		expect("beside a slow call", longestCork, func() { fmt.Fprint(conn, "beside a slow call") })
		long := strings.Repeat("x", mostCorked)
		expect("a"+long, 0, func() {
			fmt.Fprint(conn, "a")
			fmt.Fprint(conn, long)
		})
	})
}
