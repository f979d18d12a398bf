//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"net/netip"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

const (
	// stallLimit is how long a server may leave every request unanswered.
	stallLimit = 10 * time.Second
	// pollMillis bounds a wait for replies, so that a stall is noticed.
	pollMillis = 100
)

// pace says when requests are sent. Either pipeline or rate is set.
type pace struct {
	// pipeline is how many requests a connection sends once it has all its replies.
	pipeline int
	// rolling replaces each request of a pipeline as soon as it is answered, as separate callers do.
	rolling bool
	// rate is requests per second over all connections, sent whether or not replies have come.
	rate int
}

// load is a stream of requests. No more are sent once count or duration is reached.
type load struct {
	request  request
	nextKey  func() int
	pace     pace
	count    int
	duration time.Duration
}

// outcome is what the generator saw of one load.
type outcome struct {
	requests int
	elapsed  time.Duration
	ownCPU   time.Duration
	latency  histogram
	sendLag  histogram // at a fixed rate, how far the generator itself was behind
}

// generator drives many connections from one thread. It uses epoll directly, because goroutines
// would cost more per request than the servers that it measures.
type generator struct {
	epoll   int
	sockets []int
	clock   traffic.Clock
	// sessions has one for each socket, from the first load over gRPC on.
	sessions []*grpcSession
	// interrupted, which any goroutine may set, makes a load at a fixed rate send no more.
	interrupted atomic.Bool
}

// newGenerator connects to an IPv4 address.
func newGenerator(addr netip.AddrPort, connections int) (*generator, error) {
	epoll, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	g := &generator{epoll: epoll}
	for range connections {
		if err := g.connect(addr); err != nil {
			g.close()
			return nil, fmt.Errorf("connect to %s: %w", addr, err)
		}
	}
	return g, nil
}

func (g *generator) connect(addr netip.AddrPort) error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	// An event carries the socket's index, not its descriptor.
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(len(g.sockets))}
	g.sockets = append(g.sockets, socket)
	return errors.Join(
		unix.Connect(socket, &unix.SockaddrInet4{Addr: addr.Addr().As4(), Port: int(addr.Port())}),
		unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.SetNonblock(socket, true),
		unix.EpollCtl(g.epoll, unix.EPOLL_CTL_ADD, socket, &event),
	)
}

func (g *generator) close() {
	for _, socket := range g.sockets {
		unix.Close(socket)
	}
	unix.Close(g.epoll)
}

// run sends a load and returns when every request has its reply.
func (g *generator) run(l load) (*outcome, error) {
	r := &loadRun{
		generator: g,
		load:      l,
		template:  l.request.template(&g.clock),
		streams:   make([]stream, len(g.sockets)),
		events:    make([]unix.EpollEvent, len(g.sockets)),
		input:     make([]byte, 64<<10),
		start:     time.Now(),
	}
	for i := range r.streams {
		r.streams[i].checker.pattern = l.request.reply
	}
	if l.request.protocol == overGRPC {
		r.speakGRPC()
	}
	drive := r.drivePipelines
	if l.pace.rate > 0 {
		drive = r.driveFixedRate
	}
	before := ownCPU()
	if err := drive(); err != nil {
		return nil, fmt.Errorf("%s: %w", l.request, err)
	}
	r.ownCPU = ownCPU() - before
	return &r.outcome, nil
}

// loadRun is a load in progress.
type loadRun struct {
	*generator
	load
	outcome
	template *traffic.Template
	streams  []stream
	events   []unix.EpollEvent
	input    []byte
	start    time.Time
}

func (r *loadRun) now() time.Duration { return time.Since(r.start) }

func (r *loadRun) speakGRPC() {
	for i := range r.streams {
		if i == len(r.sessions) {
			r.sessions = append(r.sessions, newGRPCSession())
		}
		r.sessions[i].limit = r.request.limit
		r.streams[i].grpc = r.sessions[i]
	}
}

func (r *loadRun) awaitingReplies() bool { return r.latency.total < r.requests }

func (r *loadRun) drivePipelines() error {
	for i := range r.streams {
		if err := r.refill(i, r.now()); err != nil {
			return err
		}
	}
	for r.awaitingReplies() {
		if err := r.poll(pollMillis); err != nil {
			return err
		}
	}
	return nil
}

// refill makes a connection's pipeline full, if the load has more requests.
func (r *loadRun) refill(i int, now time.Duration) error {
	count := min(r.pace.pipeline-r.streams[i].unanswered(), r.count-r.requests)
	if count == 0 || now >= r.duration {
		return r.flush(i)
	}
	return r.send(i, count, now)
}

// driveFixedRate spins rather than sleeps: a timer's slack would be counted as the server's latency.
func (r *loadRun) driveFixedRate() error {
	total := min(r.count, int(r.duration.Seconds()*float64(r.pace.rate)))
	for r.requests < total || r.awaitingReplies() {
		if r.interrupted.Load() {
			total = r.requests
		}
		due := time.Duration(r.requests) * time.Second / time.Duration(r.pace.rate)
		if now := r.now(); r.requests < total && due <= now {
			r.sendLag.add(now-due, 1)
			if err := r.send(r.requests%len(r.streams), 1, due); err != nil {
				return err
			}
		}
		if err := r.poll(0); err != nil {
			return err
		}
	}
	return nil
}

func (r *loadRun) send(i, count int, due time.Duration) error {
	r.streams[i].queue(r.template, r.nextKey, count, due)
	r.requests += count
	return r.flush(i)
}

// flush writes what the socket takes. A full socket holds requests, so a reply will come and
// prompt another try.
func (r *loadRun) flush(i int) error {
	s := &r.streams[i]
	if len(s.unsent) == 0 {
		return nil
	}
	n, err := unix.Write(r.sockets[i], s.unsent)
	if errors.Is(err, unix.EAGAIN) {
		return nil
	}
	if err != nil {
		return err
	}
	s.unsent = s.unsent[:copy(s.unsent, s.unsent[n:])]
	return nil
}

func (r *loadRun) poll(timeoutMillis int) error {
	ready, err := unix.EpollWait(r.epoll, r.events, timeoutMillis)
	if errors.Is(err, unix.EINTR) {
		return nil
	}
	if err != nil {
		return err
	}
	if ready == 0 && r.now()-r.elapsed > stallLimit {
		return fmt.Errorf("no reply for %v", stallLimit)
	}
	for _, event := range r.events[:ready] {
		if err := r.receive(int(event.Fd)); err != nil {
			return err
		}
	}
	return nil
}

func (r *loadRun) receive(i int) error {
	n, err := unix.Read(r.sockets[i], r.input)
	switch {
	case errors.Is(err, unix.EAGAIN):
		return nil
	case err != nil:
		return err
	case n == 0:
		return fmt.Errorf("the server closed a connection: %w", io.ErrUnexpectedEOF)
	}
	r.elapsed = r.now()
	if err := r.streams[i].receive(r.input[:n], r.elapsed, &r.latency); err != nil {
		return err
	}
	if r.pace.rolling || r.streams[i].idle() {
		return r.refill(i, r.elapsed)
	}
	return r.flush(i)
}
