//go:build linux

package main

import (
	"errors"
	"iter"
	"time"
)

// slice is short beside the seconds over which a shared machine's speed drifts,
// and long beside the time that a server needs to fill the caches again.
const slice = 100 * time.Millisecond

// interleave keeps both servers running, and lets the turns alternate at each of their pauses.
func interleave(turns [2]turn) (seen [2]figures, err error) {
	var errs [2]error
	var resume [2]func() (struct{}, bool)
	for i, t := range turns {
		resume[i], _ = iter.Pull(func(yield func(struct{}) bool) {
			t.pause = func() { yield(struct{}{}) }
			seen[i], errs[i] = t.run()
		})
	}
	for running := true; running; {
		_, first := resume[0]()
		_, second := resume[1]()
		running = first || second
	}
	return seen, errors.Join(errs[:]...)
}

// runSliced sends a load a slice at a time, and pauses after each.
func (g *generator) runSliced(l load, pause func()) (*outcome, error) {
	total := new(outcome)
	for left := l.duration; left > 0; left -= slice {
		part := l
		part.count, part.duration = l.count-total.requests, min(left, slice)
		seen, err := g.run(part)
		if err != nil {
			return nil, err
		}
		total.requests += seen.requests
		total.elapsed += seen.elapsed
		total.ownCPU += seen.ownCPU
		total.latency.merge(&seen.latency)
		pause()
	}
	return total, nil
}
