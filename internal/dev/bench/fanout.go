//go:build linux

package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// fanOut publishes to many subscribers, a pipeline at a time, and finds the CPU that a delivery takes.
func fanOut(s *stage) error {
	const subscribers, messages, depth = 500, 16_000, 32
	message := strings.Repeat("m", 32)
	confirmation := len("*3\r\n$9\r\nsubscribe\r\n$4\r\nnews\r\n:1\r\n")
	delivery := len(testkit.AppendCommand(nil, "message", "news", message))
	listeners, err := s.connect(subscribers)
	if err != nil {
		return err
	}
	for _, socket := range listeners.sockets {
		if _, err := unix.Write(socket, []byte("SUBSCRIBE news\r\n")); err != nil {
			return err
		}
	}
	if err := listeners.discard(subscribers * confirmation); err != nil {
		return err
	}
	publisher, err := s.dial()
	if err != nil {
		return err
	}
	pipeline := bytes.Repeat(testkit.AppendCommand(nil, "PUBLISH", "news", message), depth)
	cpu, err := s.cpuDuring(func() (err error) {
		for sent := 0; sent < messages && err == nil; sent += depth {
			err = errors.Join(s.exchange(publisher, pipeline, depth), listeners.discard(subscribers*depth*delivery))
		}
		return err
	})
	s.figures[cpuNanosPerRequest] = float64(cpu) / (subscribers * messages)
	return err
}

// discard reads so many bytes from all the connections together.
func (g *generator) discard(bytes int) error {
	events, input := make([]unix.EpollEvent, len(g.sockets)), make([]byte, 64<<10)
	for bytes > 0 {
		ready, err := unix.EpollWait(g.epoll, events, int(stallLimit.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil || ready == 0:
			return cmp.Or(err, fmt.Errorf("%d bytes did not come in %v", bytes, stallLimit))
		}
		for _, event := range events[:ready] {
			n, err := unix.Read(g.sockets[event.Fd], input)
			if err != nil || n == 0 {
				return cmp.Or(err, io.ErrUnexpectedEOF)
			}
			bytes -= n
		}
	}
	return nil
}
