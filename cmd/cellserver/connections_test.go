package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func serveWith(t *testing.T, flags ...string) (*testkit.Process, testkit.Conn) {
	t.Helper()
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: flags})
	return process, testkit.Connect(t, process.Addr)
}

func pollUntil(done func() bool) bool {
	return testkit.Poll(testkit.DefaultTimeout, 10*time.Millisecond, done)
}

func infoHas(admin testkit.Conn, line string) bool {
	return strings.Contains(admin.Must("INFO").Text, "\n"+line+"\r")
}

func wantClosed(t *testing.T, client testkit.Conn) {
	t.Helper()
	for {
		if _, err := client.Receive(); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatal("the connection is still open")
		} else if err != nil {
			return
		}
	}
}

func TestMaxClients(t *testing.T) {
	process, admin := serveWith(t)
	testkit.WaitUntil(t, "the start-up probe leaves", func() bool { return infoHas(admin, "connected_clients:1") })
	second := testkit.Connect(t, process.Addr)
	second.Must("CONFIG", "SET", "maxclients", "2")
	third := testkit.Connect(t, process.Addr)
	if reply, err := third.Receive(); err != nil || reply.Text != "ERR max number of clients reached" {
		t.Fatalf("%v, %v", reply, err)
	}
	wantClosed(t, third)
	if !infoHas(admin, "rejected_connections:1") {
		t.Error("the rejection was not counted")
	}
	second.Must("QUIT")
	wantClosed(t, second)
	testkit.Connect(t, process.Addr).Must("PING")
}

func TestTimeoutClosesOnlyIdleClients(t *testing.T) {
	t.Parallel()
	process, idle := serveWith(t, "--timeout", "1000", "--test-clock", "yes")
	idle.Must("PING")
	subscriber, admin := testkit.Connect(t, process.Addr), testkit.Connect(t, process.Addr)
	subscriber.Must("SUBSCRIBE", "news")
	monitor := testkit.Connect(t, process.Addr)
	monitor.Must("MONITOR")
	admin.Must("CL.CLOCK", "ADVANCE", "600000")
	admin.Must("PING")
	admin.Must("CL.CLOCK", "ADVANCE", "600000")
	wantClosed(t, idle)
	admin.Must("PING")
	subscriber.Must("PING")
	admin.Must("ECHO", "still-watching")
	for seen := ""; !strings.Contains(seen, "still-watching"); {
		reply, err := monitor.Receive()
		if err != nil {
			t.Fatal("the monitor:", err)
		}
		seen = reply.Text
	}
}

func TestQueryBufferLimit(t *testing.T) {
	process, admin := serveWith(t, "--client-query-buffer-limit", "1mb")
	part := strings.Repeat("x", 600<<10)
	admin.Must("SET", "k", part)

	large := testkit.Connect(t, process.Addr)
	_ = large.Send("SET", "large", part+part) // may be cut off
	wantClosed(t, large)

	queuing := testkit.Connect(t, process.Addr)
	queuing.Must("MULTI")
	queuing.Must("SET", "queued", part)
	_ = queuing.Send("SET", "queued", part)
	wantClosed(t, queuing)

	if !infoHas(admin, "client_query_buffer_limit_disconnections:2") {
		t.Error("the disconnections were not counted")
	}
	admin.Must("CONFIG", "SET", "client-query-buffer-limit", "2mb")
	admin.Must("SET", "large", part+part)
}

func TestUnixSocket(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs Unix permissions and signals")
	}
	path := filepath.Join(t.TempDir(), "s")
	crashed, _ := serveWith(t, "--unixsocket", path)
	if _, stderr, status := runToEnd(t, "--port", "0", "--unixsocket", path); status == 0 || !strings.Contains(stderr, "in use") {
		t.Errorf("a live socket: status %d, %q", status, stderr)
	}
	crashed.Kill()

	ended := make(chan string, 1)
	go func() {
		_, stderr, _ := runToEnd(t, "--port", "0", "--unixsocket", path, "--unixsocketperm", "660", "--enable-debug-command", "local")
		ended <- stderr
	}()
	var client *testkit.Client
	testkit.WaitUntil(t, "the socket answers", func() bool {
		socket, err := net.Dial("unix", path)
		if err != nil {
			return false
		}
		client = testkit.NewClient(socket)
		t.Cleanup(func() { socket.Close() })
		_, err = client.Call("DEBUG", "RELOAD") // allowed to local clients, once the data is loaded
		return err == nil
	})
	reply, err := client.Call("CLIENT", "INFO")
	if err != nil || !strings.Contains(reply.Text, " addr="+path+":0 laddr="+path+":0 ") || !strings.Contains(reply.Text, " flags=U ") {
		t.Errorf("%v, %v", reply, err)
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("%v, %v", info, err)
	}
	_ = client.Send("SHUTDOWN", "NOSAVE")
	if stderr := <-ended; stderr != "" {
		t.Error(stderr)
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the socket was left behind")
	}

	if err := os.WriteFile(path, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, stderr, status := runToEnd(t, "--port", "0", "--unixsocket", path); status == 0 || !strings.Contains(stderr, path) {
		t.Errorf("a plain file: status %d, %q", status, stderr)
	}
}
