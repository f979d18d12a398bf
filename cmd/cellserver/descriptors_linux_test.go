package main

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestMaxClientsLeavesDescriptorsForTheLog(t *testing.T) {
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: []string{"--appendonly", "yes"},
		Prefix: []string{"sh", "-c", `ulimit -n 64 && exec "$@"`, "sh"}})
	admin := testkit.Connect(t, process.Addr)
	if reply := admin.Ask("CONFIG", "SET", "maxclients", "33"); !strings.HasSuffix(reply.Text, "try with 32") {
		t.Error(reply)
	}
	for range 100 {
		testkit.Connect(t, process.Addr)
	}
	wantClosed(t, testkit.Connect(t, process.Addr))
	admin.Must("SAVE")
	admin.Must("CONFIG", "SET", "appendonly", "no")
	admin.Must("CONFIG", "SET", "appendonly", "yes")
}

func TestMaxClientsLeavesDescriptorsForTheHTTPPort(t *testing.T) {
	port, err := testkit.FreePort()
	if err != nil {
		t.Fatal(err)
	}
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: []string{"--http-port", port},
		Prefix: []string{"sh", "-c", `ulimit -n 192 && exec "$@"`, "sh"}})
	admin := testkit.Connect(t, process.Addr)
	for range 200 {
		testkit.Connect(t, process.Addr)
		testkit.Connect(t, "127.0.0.1:"+port)
	}
	wantClosed(t, testkit.Connect(t, process.Addr))
	testkit.ExpectParts(t, admin.Must("INFO", "clients").Text, "maxclients:32\r")
	admin.Must("SAVE")
}

func TestRunningOutOfDescriptorsPasses(t *testing.T) {
	t.Parallel()
	flags := []string{"--appendonly", "yes", "--dir", t.TempDir()}
	process, admin := serveWith(t, flags...)
	admin.Must("SET", "before", "1")
	var usual unix.Rlimit
	if err := unix.Prlimit(process.PID(), unix.RLIMIT_NOFILE, nil, &usual); err != nil {
		t.Fatal(err)
	}
	allow := func(files uint64) {
		if err := unix.Prlimit(process.PID(), unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: files, Max: usual.Max}, nil); err != nil {
			t.Fatal(err)
		}
	}
	allow(3)
	waiting := testkit.Connect(t, process.Addr)
	testkit.WaitUntil(t, "accepting fails", func() bool { return strings.Contains(process.Output(), "cannot accept") })
	admin.Must("BGREWRITEAOF")
	testkit.WaitUntil(t, "the rewrite fails", func() bool { return infoHas(admin, "aof_last_bgrewrite_status:err") })
	admin.Must("SET", "during", "1")

	allow(usual.Cur)
	waiting.Must("BGREWRITEAOF")
	testkit.WaitUntil(t, "the rewrite succeeds", func() bool { return infoHas(admin, "aof_last_bgrewrite_status:ok") })
	waiting.Must("SET", "after", "1")
	if count := strings.Count(process.Output(), "cannot accept"); count != 1 {
		t.Errorf("logged %d times", count)
	}
	process.Kill()
	_, admin = serveWith(t, flags...)
	for _, key := range []string{"before", "during", "after"} {
		if got := admin.Must("GET", key); got.Text != "1" {
			t.Errorf("%s: %v", key, got)
		}
	}
}

// The kernel's table of sockets shows which timer each has: 2 is keepalive.
func TestKeepAliveReachesTheSocket(t *testing.T) {
	process, admin := serveWith(t)
	for seconds, wantTimer := range map[string]string{"0": "00", "300": "02"} {
		admin.Must("CONFIG", "SET", "tcp-keepalive", seconds)
		var id, from, to int
		info := testkit.Connect(t, process.Addr).Must("CLIENT", "INFO").Text
		if _, err := fmt.Sscanf(info, "id=%d addr=127.0.0.1:%d laddr=127.0.0.1:%d", &id, &from, &to); err != nil {
			t.Fatal(err)
		}
		socket := fmt.Sprintf(":%04X 0100007F:%04X 01 00000000:00000000 %s:", to, from, wantTimer)
		testkit.WaitUntil(t, "timer "+wantTimer, func() bool {
			table, _ := os.ReadFile("/proc/net/tcp")
			return strings.Contains(string(table), socket)
		})
	}
}
