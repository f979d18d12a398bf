//go:build linux

package main

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestRunningChildIsCounted(t *testing.T) {
	// The subshell works, says so, and then waits for its input to end.
	shell := exec.Command("sh", "-c", `(i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done; echo; read line); true`)
	input, inputErr := shell.StdinPipe()
	output, outputErr := shell.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, shell.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(input.Close(), shell.Wait()); err != nil {
			t.Error(err)
		}
	})
	if _, err := output.Read(make([]byte, 1)); err != nil {
		t.Fatal(err)
	}
	own, ownErr := readOwnUsage(shell.Process.Pid)
	all, allErr := readUsage(shell.Process.Pid)
	if err := errors.Join(ownErr, allErr); err != nil || all.cpu <= own.cpu {
		t.Errorf("%v of CPU with the child and %v without: %v", all.cpu, own.cpu, err)
	}
}

func smallRedisTurn(t *testing.T, k kind, flags ...string) turn {
	testkit.RunRedis(t).Kill() // skips the test where there is no Redis
	return turn{
		options: options{keys: 100, connections: 2},
		kind:    k,
		program: testkit.Program{Path: "redis-server", Flags: flags},
		work:    repeat(newRequest("SET {key} value", "+OK\r\n")),
		pace:    pace{rate: 1000},
	}
}

func TestLoadMustBringBackEveryKey(t *testing.T) {
	for k, flags := range map[kind][]string{loadingDump: nil, loadingLog: {"--appendonly", "yes"}} {
		ours := smallRedisTurn(t, k, flags...)
		yardstick := ours
		if err := saveData(&ours, &yardstick, t.TempDir()); err != nil {
			t.Fatal(err)
		}
		if shared := ours.saved == yardstick.saved; shared != (k == loadingDump) {
			t.Errorf("kind %d: the sides load %s and %s", k, ours.saved, yardstick.saved)
		}
		if f, err := yardstick.run(); err != nil || f[loadMillis] <= 0 {
			t.Errorf("kind %d: got %v, %v", k, f, err)
		}
		ours.keys++
		if _, err := ours.run(); err == nil || !strings.Contains(err.Error(), "100 keys were loaded, not 101") {
			t.Errorf("kind %d: got %v", k, err)
		}
	}
}

func TestSnapshotTurnReportsMemory(t *testing.T) {
	f, err := smallRedisTurn(t, snapshotting).run()
	if err != nil || min(f[snapshotMillis], f[megabytesBefore], f[peakMegabytes]) <= 0 {
		t.Errorf("got %v, %v", f, err)
	}
}
