//go:build linux

package main

import (
	"net/netip"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// measureFilling finds the most resident memory per key on the way from 7% of the keys to all of them.
func (t turn) measureFilling(server *testkit.Process) (f figures, err error) {
	const steps, firstCounted = 100, 7
	empty, err := readUsage(server.PID())
	if err != nil {
		return f, err
	}
	g, err := newGenerator(netip.MustParseAddrPort(server.Addr), t.connections)
	if err != nil {
		return f, err
	}
	defer g.close()
	nextKey, _ := t.work.keyOrder(t.keys)
	for step, perStep := 1, t.keys/steps; step <= steps; step++ {
		if err := prepare(g, t.work.fill, nextKey, perStep); err != nil {
			return f, err
		}
		now, err := readUsage(server.PID())
		if err != nil {
			return f, err
		}
		if step >= firstCounted {
			f[bytesEach] = max(f[bytesEach], float64(now.resident-empty.resident)/float64(step*perStep))
		}
	}
	return f, nil
}

// measureIdling finds the resident memory of a connection that has sent one request.
func (t turn) measureIdling(server *testkit.Process) (f figures, err error) {
	empty, err := readUsage(server.PID())
	if err != nil {
		return f, err
	}
	g, err := newGenerator(netip.MustParseAddrPort(server.Addr), t.connections)
	if err != nil {
		return f, err
	}
	defer g.close()
	nextKey, _ := t.work.keyOrder(t.connections)
	if _, err := g.run(load{t.work.fill, nextKey, pace{pipeline: 1}, t.connections, prepareLimit}); err != nil {
		return f, err
	}
	now, err := readUsage(server.PID())
	f[bytesEach] = float64(now.resident-empty.resident) / float64(t.connections)
	return f, err
}
