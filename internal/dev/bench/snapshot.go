//go:build linux

package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	snapshotLimit = time.Minute
	snapshotPoll  = 10 * time.Millisecond
)

// measureSnapshot takes two snapshots under load: one for latency, and one for memory, since
// reading a process's page tables delays both it and the generator.
func (t turn) measureSnapshot(server *testkit.Process, g *generator, l load) (figures, error) {
	before, err := readMegabytes(server.PID())
	if err != nil {
		return figures{}, err
	}
	f, err := t.duringSnapshot(server, g, l, func() error { return nil })
	if err != nil {
		return figures{}, err
	}
	f[megabytesBefore] = before
	_, err = t.duringSnapshot(server, g, l, func() error {
		now, err := readMegabytes(server.PID())
		f[peakMegabytes] = max(f[peakMegabytes], now)
		return err
	})
	return f, err
}

// duringSnapshot sends a load from the start of a BGSAVE to its end, and calls sample now and then.
func (t turn) duringSnapshot(server *testkit.Process, g *generator, l load, sample func() error) (figures, error) {
	client, err := testkit.Dial(server.Addr)
	if err != nil {
		return figures{}, err
	}
	defer client.Close()
	// The load does not wait for the reply, so that it meets the pause with which a snapshot begins.
	start := time.Now()
	if err := client.Send("BGSAVE"); err != nil {
		return figures{}, err
	}
	g.interrupted.Store(false)
	ended := make(chan error)
	go func() {
		err := awaitSnapshot(client, sample)
		g.interrupted.Store(true)
		ended <- err
	}()
	l.duration = snapshotLimit
	f, loadErr := t.measureRequests(server, g, l)
	err = errors.Join(loadErr, <-ended)
	f[snapshotMillis] = millis(time.Since(start))
	return f, err
}

func awaitSnapshot(client *testkit.Client, sample func() error) error {
	reply, err := client.Receive()
	if err != nil {
		return err
	}
	if reply.IsError() {
		return fmt.Errorf("BGSAVE: %s", reply.Text)
	}
	for deadline := time.Now().Add(snapshotLimit); time.Now().Before(deadline); {
		time.Sleep(snapshotPoll)
		info, err := client.Info("persistence")
		if err := errors.Join(err, sample()); err != nil {
			return err
		}
		if info["rdb_bgsave_in_progress"] == "1" {
			continue
		}
		if status := info["rdb_last_bgsave_status"]; status != "ok" {
			return fmt.Errorf("BGSAVE ended with status %q", status)
		}
		return nil
	}
	return fmt.Errorf("BGSAVE did not end in %v", snapshotLimit)
}
