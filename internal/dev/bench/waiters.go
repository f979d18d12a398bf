//go:build linux

package main

import (
	"errors"
	"fmt"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const manyWaiters = 10_000

func roomForWaiters() []string { return []string{"--maxclients", fmt.Sprint(manyWaiters + 1000)} }

// blockWaiters has each of so many new connections wait for a list of its own, and for one that they share.
func blockWaiters(server *testkit.Process, count int) (*generator, error) {
	g, err := newGenerator(netip.MustParseAddrPort(server.Addr), count)
	if err != nil {
		return nil, err
	}
	for i, socket := range g.sockets {
		_, writeErr := unix.Write(socket, fmt.Appendf(nil, "BLPOP own:%d shared 0\r\n", i))
		err = errors.Join(err, writeErr)
	}
	for deadline := time.Now().Add(prepareLimit); err == nil; time.Sleep(snapshotPoll) {
		var info testkit.Reply
		info, err = call(server, "INFO", "clients")
		if strings.Contains(info.Text, fmt.Sprintf("\nblocked_clients:%d\r", count)) {
			return g, nil
		}
		if time.Now().After(deadline) {
			err = errors.New("the waiters did not block")
		}
	}
	g.close()
	return nil, err
}

// waitersTrial lets the waiters rest, and then serves them all with one push.
func waitersTrial() trial {
	var waiters *generator // of the turn in progress
	block := func(s *stage) (err error) {
		if waiters, err = blockWaiters(s.server, manyWaiters); err == nil {
			s.cleanups = append(s.cleanups, waiters.close)
		}
		return err
	}
	delivered := func(*stage) error {
		return waiters.discard(manyWaiters * len(testkit.AppendCommand(nil, "shared", "job")))
	}
	// So many new connections bring on collections after 2 and 8 seconds, whether they wait or not.
	const settling = 10 * time.Second
	return trial{prepare: all(block, pause(settling), (*stage).measureIdle), event: all(do("RPUSH shared"+strings.Repeat(" job", manyWaiters)), delivered)}
}
