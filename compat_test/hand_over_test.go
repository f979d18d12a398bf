package compat_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// handOver runs the script for a node. The variables override those that it is usually given.
func (d deployment) handOver(node *member, variables ...string) (output string, err error) {
	script := exec.CommandContext(d.t.Context(), "../deploy/hand-over.sh", serviceName)
	usual := []string{"NODE=" + node.public, "NODE_PASSWORD=" + nodePassword, "SENTINEL=" + d.sentinels[0].Addr, "SENTINEL_PASSWORD=" + sentinelPassword}
	script.Env = slices.Concat(os.Environ(), usual, variables)
	text, err := script.CombinedOutput()
	return string(text), err
}

func (d deployment) mustHandOver(node *member, variables ...string) {
	d.t.Helper()
	if output, err := d.handOver(node, variables...); err != nil {
		d.t.Fatalf("%v\n%s", err, output)
	}
}

// addOperator makes a user with the rights that docs/upgrading.md lists, and returns the variables that name it.
func (d deployment) addOperator(moreRules ...string) []string {
	rules := strings.Fields("ACL SETUSER operator on >secret +role +info +replicaof +client|pause +client|unpause +client|kill +config|rewrite")
	for _, node := range d.nodes {
		node.Must(slices.Concat(rules, moreRules)...)
	}
	return []string{"NODE_USER=operator", "NODE_PASSWORD=secret"}
}

// beforePause returns a PATH whose redis-cli runs a shell command ahead of CLIENT PAUSE.
func beforePause(t *testing.T, command string) (variable string) {
	path, err := exec.LookPath("redis-cli")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	text := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *'CLIENT PAUSE'*) %s; sleep 0.1;; esac\nexec '%s' \"$@\"\n", command, path)
	if err := os.WriteFile(filepath.Join(dir, "redis-cli"), []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return "PATH=" + dir + string(os.PathListSeparator) + os.Getenv("PATH")
}

func (p program) handsOverBySentinel(t *testing.T) {
	first := p.startNode(t, "primary.conf", "")
	d := p.deploy(t, first)
	defer d.showOutputOnFailure()
	d.mustHandOver(d.nodes[1])
	if elected := d.sentinels[0].electedPrimary(); elected != first.public {
		t.Fatalf("a replica has handed over to %s", elected)
	}
	operator := d.addOperator()
	underSwitchLoad(t, allCounters(), d.patientClients(), func() {
		for _, replica := range d.nodes[1:] {
			replica.Must("CLIENT", "PAUSE", "500", "WRITE") // so that it is behind
		}
		d.mustHandOver(first, operator...)
		d.sentinels[0].Kill() // as when its machine stops
	})
	d.sentinels = d.sentinels[1:]
	primary, replicas := d.awaitAgreement()
	for _, replica := range replicas {
		if followed := replica.recordedPrimary(); followed != primary.public {
			t.Errorf("the file of %s says that it follows %q", replica.public, followed)
		}
	}
	primary.reconnect()
	first.reconnect()
	first.mirrors("on the old primary", primary.running)
}

func TestHandOverInTrouble(t *testing.T) {
	binary := build(t)
	for name, test := range map[string]func(deployment){
		"Refused":        deployment.refusesAnUnsafeHandOver,
		"StalledReplica": deployment.losesNothingWhenAReplicaStalls,
		"Interrupted":    deployment.finishesAnInterruptedHandOver,
	} {
		parallel(t, name, func(t *testing.T) {
			d := binary.deploy(t, binary.startNode(t, "primary.conf", ""))
			defer d.showOutputOnFailure()
			test(d)
		})
	}
}

func (d deployment) refusesAnUnsafeHandOver() {
	first := d.nodes[0]
	expectRefusal := func(words string, variables ...string) {
		output, err := d.handOver(first, variables...)
		testkit.ExpectParts(d.t, fmt.Sprint(output, err), words, "exit status 1")
		first.says("+OK", "SET", "still", "the primary")
	}
	expectRefusal("WRONGPASS", "NODE_PASSWORD=wrong")
	expectRefusal(`has "" as the primary`, "SENTINEL_PASSWORD=wrong")
	expectRefusal("would refuse REPLICAOF", d.addOperator("-replicaof")...)
	expectRefusal("would refuse CLIENT UNPAUSE", d.addOperator("-client|unpause")...)
	d.sentinels[0].Must("SENTINEL", "SET", serviceName, "down-after-milliseconds", "1999")
	expectRefusal("under 2000")

	promoted := d.nodes[1] // of which this Sentinel has not heard yet
	promoted.Must("REPLICAOF", "NO", "ONE")
	output, err := d.handOver(promoted)
	testkit.ExpectParts(d.t, fmt.Sprint(output, err), "as the primary of limits, not", "exit status 1")
}

// On a slow machine the Sentinels may get in first, and then the script goes along with them.
func (d deployment) losesNothingWhenAReplicaStalls() {
	first, stalled := d.nodes[0], d.nodes[1]
	underSwitchLoad(d.t, allCounters(), d.patientClients(), func() {
		output, err := d.handOver(first, beforePause(d.t, fmt.Sprint("kill -STOP ", stalled.PID())))
		testkit.ExpectParts(d.t, output, "a replica has not received the last writes")
		if err != nil {
			first.await("role:master", "blocked_clients:0")
		}
	})
}

func (d deployment) finishesAnInterruptedHandOver() {
	first := d.nodes[0]
	first.Must("CLIENT", "PAUSE", "30000", "WRITE")
	d.sentinels[0].Must("SENTINEL", "FAILOVER", serviceName)
	primary, _ := d.awaitAgreement()
	d.mustHandOver(first)
	first.reconnect()
	first.await("role:slave")
	if followed := first.recordedPrimary(); followed != primary.public {
		d.t.Errorf("it follows %q", followed)
	}
}
