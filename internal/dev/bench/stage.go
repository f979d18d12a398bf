//go:build linux

package main

import (
	"encoding/base64"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A stage is a server in a trial, with the connections to it.
type stage struct {
	turn
	server         *testkit.Process
	load           *generator
	client, prober *testkit.Client
	cleanups       []func()
	figures        figures
	// isRedis lacks filters, and counts so much towards maxmemory that it refuses writes in some trials.
	isRedis bool
}

func newStage(t turn, server *testkit.Process) (s *stage, err error) {
	s = &stage{turn: t, server: server, isRedis: t.work.measured.command[0] != "CL.THROTTLE"}
	var clientErr, proberErr, loadErr error
	s.client, clientErr = s.dial()
	s.prober, proberErr = s.dial()
	s.load, loadErr = s.connect(t.connections)
	if err := errors.Join(clientErr, proberErr, loadErr); err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) close() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *stage) dial() (*testkit.Client, error) {
	client, err := testkit.Dial(s.server.Addr)
	if err == nil {
		s.cleanups = append(s.cleanups, func() { client.Close() })
	}
	return client, err
}

func (s *stage) connect(connections int) (*generator, error) {
	g, err := newGenerator(netip.MustParseAddrPort(s.server.Addr), connections)
	if err == nil {
		s.cleanups = append(s.cleanups, g.close)
	}
	return g, err
}

func (s *stage) cpuDuring(work func() error) (time.Duration, error) {
	before, beforeErr := readUsage(s.server.PID())
	workErr := work()
	after, afterErr := readUsage(s.server.PID())
	return after.cpu - before.cpu, errors.Join(beforeErr, workErr, afterErr)
}

// cycle sends count requests: the first for each of the keys, then the next, and so on.
func (s *stage) cycle(requests []request, keys, count int) error {
	for pass := range count / keys {
		nextKey, _ := workload{}.keyOrder(keys)
		r := requests[pass%len(requests)]
		if s.isRedis {
			r.reply = "~\r\n"
		}
		if err := prepare(s.load, r, nextKey, keys); err != nil {
			return err
		}
	}
	return nil
}

// exchange sends requests and reads so many replies, passing over pushed messages.
func (s *stage) exchange(client *testkit.Client, requests []byte, count int) error {
	if err := client.SendRaw(requests); err != nil {
		return err
	}
	for count > 0 {
		reply, err := client.Receive()
		if err != nil {
			return err
		}
		if reply.IsError() && (!s.isRedis || !strings.HasPrefix(reply.Text, "OOM")) {
			return errors.New(reply.Text)
		}
		if reply.Kind != '>' {
			count--
		}
	}
	return nil
}

// The functions below make the steps of a trial.

func do(commands ...string) func(*stage) error {
	return func(s *stage) error {
		for _, command := range commands {
			if _, err := s.client.Call(strings.Fields(command)...); err != nil {
				return err
			}
		}
		return nil
	}
}

func pause(d time.Duration) func(*stage) error {
	return func(*stage) error {
		time.Sleep(d)
		return nil
	}
}

// each sends a request for each of so many keys.
func each(keys int, r request) func(*stage) error {
	return func(s *stage) error { return s.cycle([]request{r}, keys, keys) }
}

func limiters(keys int) func(*stage) error {
	return func(s *stage) error { return each(keys, s.work.fill)(s) }
}

// numbered is for commands that differ in more than their key. They go over one connection.
func numbered(count int, command func(s *stage, i int) []string) func(*stage) error {
	return func(s *stage) error {
		const depth = 250
		var requests []byte
		for first := 0; first < count; first += depth {
			requests = requests[:0]
			for i := first; i < min(first+depth, count); i++ {
				requests = testkit.AppendCommand(requests, command(s, i)...)
			}
			if err := s.exchange(s.client, requests, min(depth, count-first)); err != nil {
				return err
			}
		}
		return nil
	}
}

// until repeats a step, which may be nil, until INFO shows what is awaited.
func until(section string, reached func(info map[string]string) bool, step func(*stage) error) func(*stage) error {
	return func(s *stage) error {
		for deadline := time.Now().Add(snapshotLimit); time.Now().Before(deadline); time.Sleep(snapshotPoll) {
			if err := inOrder(s, step); err != nil {
				return err
			}
			info, err := s.client.Info(section)
			if err != nil || reached(info) {
				return err
			}
		}
		return fmt.Errorf("INFO %s did not show what was awaited in %v", section, snapshotLimit)
	}
}

// save repeats a step from the start of a BGSAVE to its end.
func save(step func(*stage) error) func(*stage) error {
	return all(do("BGSAVE"), until("persistence", func(info map[string]string) bool {
		return info["rdb_bgsave_in_progress"] == "0" && info["rdb_last_bgsave_status"] == "ok"
	}, step))
}

func infoNumber(info map[string]string, field string) int64 {
	n, _ := strconv.ParseInt(info[field], 10, 64) // a missing field counts as 0
	return n
}

// noise is text that Redis cannot compress.
func noise(length int) string {
	random := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // never fails
	return base64.StdEncoding.EncodeToString(random)[:length]
}
