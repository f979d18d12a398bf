package testkit

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
)

// RedisRelease is the release of Redis that tests compare with.
const RedisRelease = "8.8"

// TB is the part of testing.TB that this package uses.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatal(args ...any)
	Skip(args ...any)
	Failed() bool
	Logf(format string, args ...any)
	TempDir() string
}

// ExpectParts checks that the text holds each of the parts.
func ExpectParts(t TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%s", part, text)
		}
	}
}

// AllocatedBy counts the bytes that the process allocates during work.
func AllocatedBy(work func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// FindRedis returns the path of the redis-server on PATH, if it is of RedisRelease.
func FindRedis() (string, error) {
	path, err := exec.LookPath("redis-server")
	if err != nil {
		return "", fmt.Errorf("no Redis %s to compare with: %w", RedisRelease, err)
	}
	version, err := exec.Command(path, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("%s --version: %w", path, err)
	}
	if !strings.HasPrefix(string(version), "Redis server v="+RedisRelease+".") {
		return "", fmt.Errorf("no Redis %s to compare with: %s is %s", RedisRelease, path, strings.TrimSpace(string(version)))
	}
	return path, nil
}

// NeedProgram returns the path of a program. Where there is none it skips
// the test, or fails it if the environment has CI=true.
func NeedProgram(t TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	skipIfMissing(t, err)
	return path
}

// NeedRedis is NeedProgram for a real Redis of RedisRelease.
func NeedRedis(t TB) string {
	t.Helper()
	path, err := FindRedis()
	skipIfMissing(t, err)
	return path
}

func skipIfMissing(t TB, err error) {
	t.Helper()
	if err == nil {
		return
	}
	if os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	t.Skip(err)
}

// RunRedis runs the Redis of NeedRedis until the test ends.
func RunRedis(t TB, flags ...string) *Process {
	t.Helper()
	return Run(t, Program{Path: NeedRedis(t), Flags: flags})
}

// Run runs a server until the test ends.
func Run(t TB, program Program) *Process {
	t.Helper()
	process, err := Start(program)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(process.Kill)
	return process
}

// Conn is a Client that fails its test when the connection fails.
type Conn struct {
	*Client
	t TB
}

// Connect opens a connection that lasts until the test ends.
func Connect(t TB, addr string) Conn {
	t.Helper()
	client, err := Dial(addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return Conn{client, t}
}

// Ask sends a command and returns its reply, which may be an error reply.
func (c Conn) Ask(args ...string) Reply {
	c.t.Helper()
	return c.check(args, c.Do)
}

// Must is Ask for commands that must succeed: an error reply fails the test.
func (c Conn) Must(args ...string) Reply {
	c.t.Helper()
	return c.check(args, c.Call)
}

func (c Conn) check(args []string, send func(...string) (Reply, error)) Reply {
	c.t.Helper()
	reply, err := send(args...)
	if err != nil {
		c.t.Fatal(fmt.Sprintf("%.100q: %v", args, err))
	}
	return reply
}
