package main

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func contentOf(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestStockFilesStartIt(t *testing.T) {
	for _, file := range []string{"testdata/debian-7.0.conf", "testdata/redis-8.8.conf"} {
		dir := t.TempDir()
		process := testkit.Run(t, testkit.Program{Path: os.Args[0], File: file, Flags: []string{"--dir", dir, "--logfile", "log", "--pidfile", "pid"}})
		conn := testkit.Connect(t, process.Addr)
		pid := strings.TrimSpace(contentOf(t, filepath.Join(dir, "pid")))
		if _, err := strconv.Atoi(pid); err != nil || !strings.Contains(conn.Must("INFO", "server").Wire, "process_id:"+pid+"\r") {
			t.Errorf("%s: the pidfile holds %q", file, pid)
		}
		log := filepath.Join(dir, "log")
		if err := errors.Join(os.Rename(log, log+".1"), conn.Send("SHUTDOWN"), process.Wait()); err != nil {
			t.Fatal(err)
		}
		if before, after := contentOf(t, log+".1"), contentOf(t, log); strings.Count(before, "daemonize") != 1 || !strings.Contains(after, "stopped") {
			t.Errorf("%s: logged %q, and after rotation %q", file, before, after)
		}
		if _, err := os.Stat(filepath.Join(dir, "pid")); err == nil {
			t.Errorf("%s: the pidfile is left", file)
		}
	}
}

func TestRewrittenSettingsAndRenamedWritesSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "redis.conf")
	if err := os.WriteFile(file, []byte("rename-command SET put\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	program := testkit.Program{Path: os.Args[0], File: file, Flags: []string{"--dir", dir, "--appendonly", "yes"}}
	process := testkit.Run(t, program)
	conn := testkit.Connect(t, process.Addr)
	conn.Must("PUT", "k", "value")
	conn.Must("CONFIG", "SET", "bf-initial-size", "777", "hz", "444")
	conn.Must("CONFIG", "REWRITE")
	process.Kill()
	conn = testkit.Connect(t, testkit.Run(t, program).Addr)
	testkit.ExpectParts(t, conn.Must("GET", "k").Wire+conn.Must("CONFIG", "GET", "bf-initial-size", "hz").Wire, "value", "777", "444")
}

func TestABadRenameStopsIt(t *testing.T) {
	for rename, want := range map[string]string{"flushal x": `no such command as "flushal"`, "get set": "the new name is taken"} {
		_, err := testkit.Start(testkit.Program{Path: os.Args[0], Flags: strings.Fields("--rename-command " + rename)})
		if err == nil || !strings.Contains(err.Error(), "--rename-command: "+want) {
			t.Errorf("%s: got %v", rename, err)
		}
	}
}

func TestTellsSystemd(t *testing.T) {
	address := filepath.Join(t.TempDir(), "s")
	systemd, err := net.ListenPacket("unixgram", address)
	if err != nil {
		t.Skip(err)
	}
	defer systemd.Close()
	t.Setenv("NOTIFY_SOCKET", address)
	testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: []string{"--supervised", "systemd"}})
	_ = systemd.SetDeadline(time.Now().Add(time.Minute))
	message := make([]byte, 64)
	if n, _, err := systemd.ReadFrom(message); err != nil || string(message[:n]) != "READY=1\n" {
		t.Errorf("got %q, %v", message, err)
	}
}

func TestWhyItCannotStartIsInTheLogFile(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	if _, _, status := runToEnd(t, "--logfile", log, "--port", "0"); status == 0 || !strings.Contains(contentOf(t, log), "listen") {
		t.Errorf("status %d, log %q", status, contentOf(t, log))
	}
}

func TestResetStatForgetsSavesAndRewrites(t *testing.T) {
	_, admin := serveWith(t, "--appendonly", "yes")
	admin.Must("SAVE")
	admin.Must("BGREWRITEAOF")
	testkit.WaitUntil(t, "the rewrite ends", func() bool { return infoHas(admin, "aof_rewrite_in_progress:0") && !infoHas(admin, "aof_rewrites:0") })
	admin.Must("CONFIG", "RESETSTAT")
	admin.Must("SAVE")
	testkit.ExpectParts(t, admin.Must("INFO").Text, "rdb_saves:1\r", "aof_rewrites:0\r")
}
