//go:build linux

package main

import (
	"errors"
	"time"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

// batch is requests that were due at the same moment and still await replies.
type batch struct {
	due     time.Duration
	waiting int
}

// stream is one connection's side of a load, without the socket. Times count from the load's start.
type stream struct {
	unsent  []byte
	batches []batch
	checker replyChecker
}

// queue adds count requests whose latency counts from due, however late they are sent.
func (s *stream) queue(t *traffic.Template, nextKey func() int, count int, due time.Duration) {
	for range count {
		s.unsent = t.Append(s.unsent, nextKey())
	}
	s.batches = append(s.batches, batch{due, count})
}

// receive checks data that arrived at now, and records the latency of each reply it completes.
func (s *stream) receive(data []byte, now time.Duration, latency *histogram) error {
	replies, err := s.checker.check(data)
	if err != nil {
		return err
	}
	done := 0
	for replies > 0 {
		if done == len(s.batches) {
			return errors.New("more replies than requests")
		}
		oldest := &s.batches[done]
		answered := min(replies, oldest.waiting)
		latency.add(now-oldest.due, answered)
		replies -= answered
		oldest.waiting -= answered
		if oldest.waiting == 0 {
			done++
		}
	}
	s.batches = s.batches[:copy(s.batches, s.batches[done:])]
	return nil
}

func (s *stream) idle() bool { return len(s.batches) == 0 }
