//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// clusterScenarios compare a primary that has every slot with the same binary outside a cluster.
func clusterScenarios(throttle workload, keys int) []scenario {
	inCluster := func(s scenario) scenario {
		s.against, s.ours = itself, s.yardstick
		s.ours.clustered = true
		return s
	}
	replicated := throttle
	replicated.replicated = true
	asCheap := []goal{cpuRatio(1.1)}
	return []scenario{
		inCluster(scenario{name: "cluster-pipelined", pace: pace{pipeline: 32}, yardstick: throttle, goals: asCheap}),
		inCluster(scenario{name: "cluster-unpipelined", pace: pace{pipeline: 1}, yardstick: throttle, goals: asCheap}),
		// Only a primary with a synced replica has a term that can end, and so reads the clock for it.
		inCluster(scenario{name: "cluster-replicated", pace: pace{pipeline: 32}, yardstick: replicated, goals: asCheap}),
		inCluster(scenario{name: "cluster-replicated-unpipelined", pace: pace{pipeline: 1}, yardstick: replicated, goals: asCheap}),
		inCluster(scenario{name: "cluster-memory", kind: filling, yardstick: throttle.on(10 * keys), goals: []goal{extraBytes(2)}}),
	}
}

func hasEtcd() bool {
	_, err := exec.LookPath("etcd")
	return err == nil
}

// describeCluster is for the report, since the figures do not show which kind of node they are from.
func describeCluster() string {
	if hasEtcd() {
		return "one shard, with an etcd on the load's core; for memory, cluster-single"
	}
	return "cluster-single, since there is no etcd on PATH"
}

// withCluster runs use on the primary of a cluster of one shard.
func (t turn) withCluster(use func(*testkit.Process) error) error {
	switch {
	case t.kind.weighs():
		// Joining through etcd leaves megabytes of garbage in the empty server, which the keys would take over uncounted.
	case hasEtcd():
		return withEtcd(func(url string) error { return t.withShard(url, use) })
	case t.work.replicated:
		return fmt.Errorf("%w: etcd", errNotInstalled)
	}
	return withServer(withFlags(t.program, "--cluster-single", "yes"), use)
}

func withFlags(program testkit.Program, flags ...string) testkit.Program {
	program.Flags = slices.Concat(program.Flags, flags)
	return program
}

func (t turn) withShard(etcdURL string, use func(*testkit.Process) error) error {
	joining := []string{"--cluster-etcd", etcdURL}
	return withServer(withFlags(t.program, joining...), func(primary *testkit.Process) error {
		// Before a replica starts, which the resize might otherwise choose as the primary.
		if err := t.resizeToOneShard(etcdURL); err != nil {
			return err
		}
		if !t.work.replicated {
			return use(primary)
		}
		return withServer(testkit.Program{Path: t.cellserver, Flags: joining}, func(*testkit.Process) error {
			if err := t.resizeToOneShard(etcdURL); err != nil {
				return err
			}
			return withReplicaKeepingUp(primary, func() error { return withReplicaSynced(primary, use) })
		})
	})
}

// withReplicaSynced fails if the primary has dropped its replica from the synced ones, and so had less to do.
func withReplicaSynced(primary *testkit.Process, use func(*testkit.Process) error) error {
	if err := use(primary); err != nil {
		return err
	}
	if strings.Count(primary.Output(), "the replicas that may take this primary's place have changed") != 1 {
		return errors.New("the replica did not stay synced")
	}
	return nil
}

// resizeToOneShard waits for etcd to answer, and for the nodes to join and sync.
func (t turn) resizeToOneShard(etcdURL string) error {
	output, err := exec.Command(t.cellserver, "cluster", "resize", "--etcd", etcdURL, "--shards", "1", "--timeout", "1m").CombinedOutput()
	if err != nil {
		return fmt.Errorf("cellserver cluster resize: %w\n%s", err, output)
	}
	return nil
}

// withEtcd runs use beside a new etcd, which shares the generator's core.
func withEtcd(use func(url string) error) error {
	clientPort, clientErr := testkit.FreePort()
	peerPort, peerErr := testkit.FreePort()
	if err := errors.Join(clientErr, peerErr); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "cellserver-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	clients, peers := "http://127.0.0.1:"+clientPort, "http://127.0.0.1:"+peerPort
	etcd := exec.Command("etcd", "--data-dir", dir, "--logger", "zap", "--log-level", "error",
		"--listen-client-urls", clients, "--advertise-client-urls", clients,
		"--listen-peer-urls", peers, "--initial-advertise-peer-urls", peers, "--initial-cluster", "default="+peers)
	var output strings.Builder
	etcd.Stdout, etcd.Stderr = &output, &output
	etcd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := etcd.Start(); err != nil {
		return err
	}
	err = use(clients)
	_ = etcd.Process.Kill() // it may have ended already
	_ = etcd.Wait()         // reports the kill
	if err != nil {
		return fmt.Errorf("%w\netcd printed:\n%s", err, &output)
	}
	return nil
}
