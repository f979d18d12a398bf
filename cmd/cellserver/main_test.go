package main

import (
	"bytes"
	"errors"
	"net"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const asServer = "CELLSERVER_TEST_AS_SERVER"

// TestMain lets the test binary stand in for the program.
func TestMain(m *testing.M) {
	if os.Getenv(asServer) != "" {
		main()
		return
	}
	os.Setenv(asServer, "1")
	os.Exit(m.Run())
}

func runToEnd(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(t.Context(), os.Args[0], args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), &out, &errOut
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return out.String(), errOut.String(), cmd.ProcessState.ExitCode()
}

func TestHelpAndVersion(t *testing.T) {
	for flag, want := range map[string]string{"--help": `--port (default "6379")`, "-h": "Usage:", "--version": "Redis 8.8.0", "-v": "Redis 8.8.0"} {
		if stdout, _, status := runToEnd(t, flag); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: status %d, output %q", flag, status, stdout)
		}
	}
}

func TestABadStartGetsOneLine(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	_, port, _ := net.SplitHostPort(taken.Addr().String())
	for args, want := range map[string]string{
		"--port " + port:     "127.0.0.1:" + port,
		"--prot 7000":        `unknown flag "--prot"`,
		"--port":             "--port needs a value",
		"--port 70000":       "--port: argument must be between 0 and 65535",
		"--dir no-such-dir":  "no-such-dir",
		"--requirepass a b":  "--requirepass takes one value",
		"--test-clock maybe": "must be 'yes' or 'no'",
	} {
		_, stderr, status := runToEnd(t, strings.Fields(args)...)
		if status == 0 || strings.Count(stderr, "\n") != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%s: status %d, output %q", args, status, stderr)
		}
	}
}

func TestStopsCleanly(t *testing.T) {
	for name, stop := range map[string]func(*testkit.Process, testkit.Conn) error{
		"SIGINT":   func(p *testkit.Process, _ testkit.Conn) error { return p.Signal(os.Interrupt) },
		"SIGTERM":  func(p *testkit.Process, _ testkit.Conn) error { return p.Signal(syscall.SIGTERM) },
		"SHUTDOWN": func(_ *testkit.Process, c testkit.Conn) error { return c.Send("SHUTDOWN") },
	} {
		t.Run(name, func(t *testing.T) {
			process := testkit.Run(t, testkit.Program{Path: os.Args[0]})
			conn := testkit.Connect(t, process.Addr)
			if got := conn.Must("CL.THROTTLE", "user123", "15", "30", "60").Wire; got != "*5\r\n:0\r\n:16\r\n:15\r\n:-1\r\n:2\r\n" {
				t.Errorf("got %q", got)
			}
			if err := errors.Join(stop(process, conn), process.Wait()); err != nil || !strings.Contains(process.Output(), "stopped") {
				t.Errorf("%v\n%s", err, process.Output())
			}
		})
	}
}
