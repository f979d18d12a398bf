//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A trial puts a server in a hard situation, while another client only wants decisions.
type trial struct {
	// prepare runs first, and event while the other client's waits are measured. Either may be nil.
	prepare, event func(*stage) error
	// after takes any further figures.
	after func(*stage) error
}

const (
	probeKeys  = 128
	probePause = time.Millisecond
	// aftermath is how long the waits are still measured after an event, for the work that it leaves behind.
	aftermath = time.Second
)

func (t turn) measureTrial(server *testkit.Process) (figures, error) {
	// The probe gets a thread of its own, so that it does not wait for the load's goroutine.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	s, err := newStage(t, server)
	if err != nil {
		return figures{}, err
	}
	defer s.close()
	err = inOrder(s, (*stage).decideOnce, t.trial.prepare, (*stage).probeEvent, (*stage).readPeak, t.trial.after)
	return s.figures, err
}

func inOrder(s *stage, steps ...func(*stage) error) error {
	for _, step := range steps {
		if step == nil {
			continue
		}
		if err := step(s); err != nil {
			return err
		}
	}
	return nil
}

// all joins steps into one.
func all(steps ...func(*stage) error) func(*stage) error {
	return func(s *stage) error { return inOrder(s, steps...) }
}

// decideOnce asks for a decision on each of enough keys to meet nearly every shard.
func (s *stage) decideOnce() error {
	template := s.work.measured.template(&s.load.clock)
	var requests []byte
	for key := range probeKeys {
		requests = template.Append(requests, maxKeys+key)
	}
	return s.exchange(s.prober, requests, probeKeys)
}

func (s *stage) probeEvent() error {
	var ended atomic.Bool
	var eventErr error
	var event sync.WaitGroup
	event.Go(func() {
		defer ended.Store(true)
		eventErr = inOrder(s, s.trial.event)
		time.Sleep(aftermath)
	})
	var probeErr error
	for ; probeErr == nil && !ended.Load(); time.Sleep(probePause) {
		start := time.Now()
		probeErr = s.decideOnce()
		s.figures[longestWaitMillis] = max(s.figures[longestWaitMillis], millis(time.Since(start)))
	}
	event.Wait()
	return errors.Join(eventErr, probeErr)
}

// readPeak takes the kernel's own record, so that no moment is missed.
func (s *stage) readPeak() error {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.PID()))
	if err != nil {
		return err
	}
	_, field, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes float64
	_, err = fmt.Sscan(field, &kibibytes)
	s.figures[peakMegabytes] = kibibytes / 1024
	return err
}

func (s *stage) measureIdle() error {
	const idleFor = 2 * time.Second
	cpu, err := s.cpuDuring(func() error {
		time.Sleep(idleFor)
		return nil
	})
	s.figures[idlePercent] = 100 * float64(cpu) / float64(idleFor)
	return err
}

// compareWithRoom measures requests as things stand, and then without maxmemory. They go to so many keys, in turn.
func compareWithRoom(keys int, requests func(*stage) []request) func(*stage) error {
	return func(s *stage) error {
		const count = 1_000_000
		var cost [2]time.Duration
		for i := range cost {
			var err error
			cost[i], err = s.cpuDuring(func() error { return s.cycle(requests(s), keys, count) })
			if err != nil {
				return err
			}
			if err := inOrder(s, do("CONFIG SET maxmemory 0"), pause(2*slice)); err != nil {
				return err
			}
		}
		s.figures[crowdedCost] = float64(cost[0]) / float64(cost[1])
		return nil
	}
}
