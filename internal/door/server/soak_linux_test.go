package server_test

import (
	"fmt"
	"net"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const soakClients = 5000

// The server runs in this process, so that its heap and goroutines can be counted exactly.
func TestSoakLeavesNothingBehind(t *testing.T) {
	var files syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &files); err != nil || files.Cur < 2*soakClients+100 {
		t.Skip("needs a higher ulimit -n")
	}
	server := celltest.Run(t, "--timeout", "60")
	server.Freeze()
	testkit.Connect(t, server.Addr()).Must("SET", "large", strings.Repeat("x", 1<<20))
	t.Log("live heap at the start:", liveHeap()) // by which time the background work has begun
	goroutines := runtime.NumGoroutine() - 1     // without that connection's

	var heaps []int64
	for round := range 2 {
		clients := crowd(t, server.Addr(), round)
		// The stalled clients are still connected, and only the timeout removes them.
		for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > goroutines; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("round %d left %d goroutines, from %d", round, runtime.NumGoroutine(), goroutines)
			}
			server.FastForward(2 * time.Minute)
			runtime.GC() // which ends the goroutines of spare stacks
		}
		for _, client := range clients {
			client.Close()
		}
		heaps = append(heaps, liveHeap())
	}
	t.Log("live heap after each round:", heaps)
	// The first round grows what is kept for reuse. 64 bytes left by each client of the second would show.
	if grown := heaps[1] - heaps[0]; grown > 64*soakClients {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

// crowd connects all the clients, has each make keys that will expire, and then misbehave.
func crowd(t *testing.T, addr string, round int) (clients []*testkit.Client) {
	for i := range soakClients {
		socket, err := net.Dial("tcp", addr)
		if err != nil {
			t.Fatal(err)
		}
		_ = socket.(*net.TCPConn).SetLinger(0) // Close resets, as a crashed client's host does
		clients = append(clients, testkit.NewClient(socket))
		requests := fmt.Sprintf("CL.THROTTLE a:%d:%d 5 1 60\r\nSET b:%[1]d:%[2]d v EX 60\r\nWATCH b:%[1]d:%[2]d\r\n", round, i)
		if err := clients[i].SendRaw([]byte(requests)); err != nil {
			t.Fatal(err)
		}
	}
	for _, client := range clients {
		for range 3 {
			if reply, err := client.Receive(); err != nil || reply.IsError() {
				t.Fatal(reply, err)
			}
		}
	}
	const halfRequest = "*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$100000\r\nhalf"
	for i, client := range clients {
		last, vanishes := halfRequest, i%2 == 0
		switch {
		case i%1000 < 2:
			last = strings.Repeat("GET large\r\n", 8) // and never reads
		case i%10 < 2:
			last = "MULTI\r\nSET k v\r\n" + halfRequest
		case i%10 == 2:
			last = fmt.Sprintf("SUBSCRIBE c:%d:%d\r\n", round, i)
		}
		if err := client.SendRaw([]byte(last)); err != nil {
			t.Fatal(err)
		}
		if vanishes {
			client.Close()
		}
	}
	return clients
}

func liveHeap() int64 {
	runtime.GC()
	runtime.GC() // pools are emptied by the second
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
