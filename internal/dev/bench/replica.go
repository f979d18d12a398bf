//go:build linux

package main

import (
	"errors"
	"fmt"
	"net"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// withReplica runs use while a replica follows server. The replica shares the generator's core.
func (t turn) withReplica(server *testkit.Process, use func() error) error {
	host, port, _ := net.SplitHostPort(server.Addr)
	return withServer(testkit.Program{Path: t.cellserver, Flags: []string{"--replicaof", host, port}}, func(*testkit.Process) error {
		return withReplicaKeepingUp(server, use)
	})
}

// withReplicaKeepingUp waits for the server's replica, runs use, and then checks that the replica kept up all along.
func withReplicaKeepingUp(server *testkit.Process, use func() error) error {
	client, err := testkit.Dial(server.Addr)
	if err != nil {
		return err
	}
	defer client.Close()
	if _, err := client.Call("WAIT", "1", "0"); err != nil {
		return err
	}
	if err := use(); err != nil {
		return err
	}
	_, waitErr := client.Call("WAIT", "1", "0")
	info, err := client.Info("stats")
	if err == nil && (info["sync_full"] != "1" || info["sync_partial_ok"] != "0") {
		err = fmt.Errorf("the replica lost its link: %v", info)
	}
	return errors.Join(waitErr, err)
}
