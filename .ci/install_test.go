// These tests are copied into a module of their own by install-check.
package user

import (
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/celltest"
)

const patience = 20 * time.Second

func TestReleaseArchive(t *testing.T) { throttle(t, start(t, os.Getenv("RELEASED"))) }
func TestGoInstall(t *testing.T)      { throttle(t, start(t, os.Getenv("GO_INSTALLED"))) }
func TestCelltest(t *testing.T)       { throttle(t, celltest.Run(t).Addr()) }

// start runs the program on a free loopback port until the test ends.
func start(t *testing.T, program string) (addr string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	addr = free.Addr().String()
	free.Close()
	_, port, _ := net.SplitHostPort(addr)
	cmd := exec.CommandContext(t.Context(), program, "--port", port)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.TempDir(), t.Output(), t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	return addr
}

func throttle(t *testing.T, addr string) {
	const want = "*5\r\n:0\r\n:16\r\n:15\r\n:-1\r\n:2\r\n"
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got, err := ask(addr, "CL.THROTTLE user123 15 30 60\r\n", len(want))
		if got == want {
			return
		}
		starting := err != nil || strings.HasPrefix(got, "-LOADING")
		if !starting || time.Now().After(deadline) {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	}
}

func ask(addr, request string, replySize int) (string, error) {
	conn, err := net.Dial("tcp", addr)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	if _, err := io.WriteString(conn, request); err != nil {
		return "", err
	}
	reply := make([]byte, replySize)
	n, err := io.ReadFull(conn, reply)
	return string(reply[:n]), err
}
