//go:build !race

package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// megabytes reads a figure such as VmRSS from /proc.
func megabytes(t *testing.T, process *testkit.Process, figure string) (mb int) {
	t.Helper()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID()))
	_, rest, _ := strings.Cut(string(status), figure+":")
	if _, scanErr := fmt.Sscan(rest, &mb); err != nil || scanErr != nil {
		t.Fatal(err, scanErr)
	}
	return mb >> 10
}

// flood sends a request for each number, and counts the errors.
func flood(t *testing.T, conn testkit.Conn, count int, request func(i int) []string) (refused int) {
	t.Helper()
	const depth = 1000
	for sent := 0; sent < count; sent += depth {
		var requests []byte
		for i := range depth {
			requests = testkit.AppendCommand(requests, request(sent+i)...)
		}
		if err := conn.SendRaw(requests); err != nil {
			t.Fatal(err)
		}
		for range depth {
			if reply, err := conn.Receive(); err != nil {
				t.Fatal(err)
			} else if reply.IsError() {
				refused++
			}
		}
	}
	return refused
}

func TestAFloodOfNewKeysStaysWithinMaxmemory(t *testing.T) {
	const capMB = 64
	padding := strings.Repeat("x", 2000)
	limiters := func(i int) []string { return []string{"CL.THROTTLE", fmt.Sprint(i, padding[:200]), "5", "1", "600"} }
	mixed := func(i int) []string { return []string{"SET", fmt.Sprint(i), padding[:i%250+i%2*(i%1500)]} }
	for policy, request := range map[string]func(int) []string{"noeviction": limiters, "allkeys-lru": mixed} {
		process := testkit.Run(t, testkit.Program{Path: os.Args[0],
			Flags: []string{"--maxmemory", fmt.Sprint(capMB, "mb"), "--maxmemory-policy", policy}})
		refused := flood(t, testkit.Connect(t, process.Addr), 350_000, request)
		peak := megabytes(t, process, "VmHWM")
		t.Log(policy, peak, "MB")
		if peak < capMB || peak > capMB*5/4+32 || (refused > 0) != (policy == "noeviction") {
			t.Errorf("%s: a peak of %d MB, and %d requests refused", policy, peak, refused)
		}
	}
}

func TestMemoryGoesBackAfterAMassExpiry(t *testing.T) {
	process := testkit.Run(t, testkit.Program{Path: os.Args[0], Flags: []string{"--test-clock", "yes"}})
	conn, value := testkit.Connect(t, process.Addr), strings.Repeat("x", 1000)
	flood(t, conn, 100_000, func(i int) []string { return []string{"SET", fmt.Sprint(i), value, "EX", "600"} })
	full := megabytes(t, process, "VmRSS")
	conn.Must("CL.CLOCK", "ADVANCE", "601000")
	for deadline := time.Now().Add(time.Minute); megabytes(t, process, "VmRSS") > full/2; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("%d MB of %d are still resident", megabytes(t, process, "VmRSS"), full)
		}
	}
}
