package cluster_test

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func (p program) runsALocalCluster(t *testing.T) {
	port := testkit.LastingPort(t)
	cmd := exec.CommandContext(t.Context(), string(p), "cluster", "local", "--shards", "1", "--nodes", "1", "--port", port)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Stderr = t.Output()
	temporary := t.TempDir()
	cmd.Env = append(os.Environ(), "TMPDIR="+temporary)
	output, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	for lines := bufio.NewScanner(output); lines.Scan(); {
		if strings.HasPrefix(lines.Text(), "Its status page") {
			break
		}
	}
	await(t, testkit.Connect(t, "127.0.0.1:"+port), oncePerDay, "*7 :0")
	check(t, cmd.Process.Signal(syscall.SIGHUP)) // as when its terminal is closed
	check(t, cmd.Wait())
	if socket, err := net.Dial("tcp", "127.0.0.1:"+port); err == nil {
		socket.Close()
		t.Error("the node is still running")
	}
	if left, _ := os.ReadDir(temporary); len(left) > 0 {
		t.Error(strconv.Quote(left[0].Name()), "is left")
	}
}
