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
	// grpc, if set, frames the requests and takes the checker's place. Its replies may overtake each other, but are timed as if in order.
	grpc *grpcSession
}

// queue adds count requests whose latency counts from due, however late they are sent.
func (s *stream) queue(t *traffic.Template, nextKey func() int, count int, due time.Duration) {
	for range count {
		if s.grpc != nil {
			s.unsent = s.grpc.appendCall(s.unsent, t, nextKey())
		} else {
			s.unsent = t.Append(s.unsent, nextKey())
		}
	}
	s.batches = append(s.batches, batch{due, count})
}

// receive checks data that arrived at now, and records the latency of each reply it completes.
func (s *stream) receive(data []byte, now time.Duration, latency *histogram) error {
	replies, err := s.check(data)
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

func (s *stream) check(data []byte) (replies int, err error) {
	if s.grpc == nil {
		return s.checker.check(data)
	}
	replies, err = s.grpc.check(data)
	s.unsent = s.grpc.appendOutput(s.unsent)
	return replies, err
}

func (s *stream) idle() bool { return len(s.batches) == 0 }

func (s *stream) unanswered() (count int) {
	for _, b := range s.batches {
		count += b.waiting
	}
	return count
}
