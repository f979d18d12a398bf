package server_test

import (
	"io"
	"net"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func dial(t *testing.T, addr string) *net.TCPConn {
	t.Helper()
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(time.Minute))
	return conn.(*net.TCPConn)
}

// converse writes everything, closes its side, and only then reads, to the end.
func converse(t *testing.T, addr string, pieces ...string) string {
	t.Helper()
	conn := dial(t, addr)
	defer conn.Close()
	for _, piece := range pieces {
		if _, err := conn.Write([]byte(piece)); err != nil {
			t.Fatal(err)
		}
	}
	_ = conn.CloseWrite()
	replies, err := io.ReadAll(conn)
	if err != nil {
		t.Fatal(err)
	}
	return string(replies)
}

func TestAClientMayWriteEverythingBeforeItReads(t *testing.T) {
	const count = 300_000
	word := strings.Repeat("x", 100)
	got := converse(t, celltest.Run(t).Addr(), strings.Repeat(string(testkit.AppendCommand(nil, "ECHO", word)), count))
	if want := strings.Repeat("$100\r\n"+word+"\r\n", count); got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestAnEndOfFileThatArrivesWithTheDataIsNoticed(t *testing.T) {
	addr := celltest.Run(t).Addr()
	for range 300 {
		if got := converse(t, addr, "PING\r\n"); got != "+PONG\r\n" {
			t.Fatalf("got %q", got)
		}
	}
}

func TestAServerMayBeStoppedFromALockedThread(t *testing.T) {
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	if got := converse(t, celltest.Run(t).Addr(), "PING\r\n"); got != "+PONG\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestRequestsMayArriveAByteAtATime(t *testing.T) {
	requests := "*2\r\n$4\r\nECHO\r\n$2\r\nhi\r\nECHO 'a b'\r\n"
	if got := converse(t, celltest.Run(t).Addr(), strings.Split(requests, "")...); got != "$2\r\nhi\r\n$3\r\na b\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestLargeRequestsBetweenSmallOnes(t *testing.T) {
	large := strings.Repeat("0123456789", 500_000)
	request := "PING\r\n" + string(testkit.AppendCommand(nil, "ECHO", large))
	want := strings.Repeat("+PONG\r\n$5000000\r\n"+large+"\r\n", 3)
	if got := converse(t, celltest.Run(t).Addr(), strings.Repeat(request, 3)); got != want {
		t.Errorf("got %d bytes, want %d", len(got), len(want))
	}
}

func TestMemoryFollowsTheBytesThatArrived(t *testing.T) {
	addr := celltest.Run(t).Addr()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	converse(t, addr, "*2000000000\r\n$536870912\r\n", strings.Repeat("x", 100_000))
	runtime.ReadMemStats(&after)
	if grown := after.TotalAlloc - before.TotalAlloc; grown > 4<<20 {
		t.Errorf("allocated %d bytes", grown)
	}
}

func TestAProtocolErrorEndsTheConnectionAfterTheEarlierReplies(t *testing.T) {
	got := converse(t, celltest.Run(t).Addr(), "PING\r\n*1\r\n$-2\r\nPING\r\n")
	if want := "+PONG\r\n-ERR Protocol error: invalid bulk length\r\n"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestAuthLiftsTheLimitsForTheRestOfItsPipeline(t *testing.T) {
	addr := celltest.Run(t, "--requirepass", "secret").Addr()
	many := string(testkit.AppendCommand(nil, strings.Fields("EXISTS a b c d e f g h i j k")...))
	if got := converse(t, addr, "PING\r\nAUTH secret\r\n"+many); got != "-NOAUTH Authentication required.\r\n+OK\r\n:0\r\n" {
		t.Errorf("got %q", got)
	}
	if got := converse(t, addr, many); got != "-ERR Protocol error: unauthenticated multibulk length\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestClientKillEndsAnIdleConnection(t *testing.T) {
	addr := celltest.Run(t).Addr()
	victim := dial(t, addr)
	_, _ = victim.Write([]byte("PING\r\n"))
	_, _ = io.ReadFull(victim, make([]byte, len("+PONG\r\n")))
	testkit.Connect(t, addr).Must("CLIENT", "KILL", victim.LocalAddr().String())
	if rest, err := io.ReadAll(victim); err != nil || len(rest) > 0 {
		t.Errorf("%q, %v", rest, err)
	}
}

func TestAnHTTPRequestRunsNothing(t *testing.T) {
	addr := celltest.Run(t, "--loglevel", "nothing").Addr()
	converse(t, addr, "GET / HTTP/1.1\r\nHost: a\r\n\r\nSET k v\r\n")
	if got := converse(t, addr, "EXISTS k\r\n"); got != ":0\r\n" {
		t.Errorf("got %q", got)
	}
}
