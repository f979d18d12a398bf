//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	// maxRequests bounds a measurement. With the default keys, it leaves a filter under its capacity.
	maxRequests = 8_000_000
	// maxKeys leaves room in eight digits for the new keys of a warm-up and a measurement.
	maxKeys = 50_000_000
	// prepareLimit bounds the fill and the warm-up, each.
	prepareLimit    = 2 * time.Minute
	preparePipeline = 32
)

// turn is one side of a scenario, measured once on a new server.
type turn struct {
	options
	kind    kind
	runs    rival // what program is
	program testkit.Program
	work    workload
	pace    pace
	trial   trial
	pause   func()           // nil unless the turn is interleaved with another
	saved   string           // the folder to load, in a scenario that loads one
	gateway string           // where requests go, if not to the RESP port
	backend *testkit.Process // a second server, whose CPU counts too
}

func (t turn) run() (figures, error) {
	if t.kind.loads() {
		return t.measureLoad()
	}
	if t.work.measured.protocol != overRESP || t.runs == floor {
		return t.measureGateway()
	}
	measureOn := t.measure
	switch t.kind {
	case filling:
		measureOn = t.measureFilling
	case idling:
		measureOn = t.measureIdling
	case trying:
		measureOn = t.measureTrial
	case calling:
		measureOn = t.measureCallers
	}
	var f figures
	err := t.withMeasuredServer(func(server *testkit.Process) (err error) {
		f, err = measureOn(server)
		return err
	})
	return f, err
}

// withMeasuredServer gives the server the company that the workload asks for.
func (t turn) withMeasuredServer(use func(*testkit.Process) error) error {
	switch {
	case t.work.clustered:
		return t.withCluster(use)
	case t.work.policies != "":
		return t.withPolicyFile(use)
	case t.work.replicated:
		return withServer(t.program, func(server *testkit.Process) error {
			return t.withReplica(server, func() error { return use(server) })
		})
	}
	return withServer(t.program, use)
}

// withServer stops the server rather than killing it, so that it leaves whole files and no child running.
func withServer(program testkit.Program, use func(*testkit.Process) error) error {
	server, err := testkit.Start(program)
	if err != nil {
		return err
	}
	if err := errors.Join(use(server), server.Stop()); err != nil {
		return fmt.Errorf("%w\n%s printed:\n%s", err, program.Path, server.Output())
	}
	return nil
}

func (t turn) measure(server *testkit.Process) (figures, error) {
	empty, err := t.usageOf(server)
	if err != nil {
		return figures{}, err
	}
	if t.work.waiters > 0 {
		waiters, err := blockWaiters(server, t.work.waiters)
		if err != nil {
			return figures{}, err
		}
		defer waiters.close()
	}
	g, measuredKeys, err := t.fill(server)
	if err != nil {
		return figures{}, err
	}
	defer g.close()

	// The warm-up lets a table finish the growth that the fill began.
	if err := prepare(g, t.work.measured, measuredKeys, max(t.keys/4, t.work.warmUp)); err != nil {
		return figures{}, err
	}

	measure := t.measureRequests
	switch t.kind {
	case snapshotting:
		measure = t.measureSnapshot
	case expiring:
		measure = t.measureExpiry
	}
	f, err := measure(server, g, load{t.work.measured, measuredKeys, t.pace, maxRequests, t.duration})
	if err != nil {
		return figures{}, err
	}
	full, err := t.usageOf(server)
	f[bytesEach] = float64(full.resident-empty.resident) / float64(t.keys)
	return f, err
}

// fill writes every key once. It returns the generator, still connected, and the keys to send next.
func (t turn) fill(server *testkit.Process) (g *generator, nextKey func() int, err error) {
	for _, command := range t.work.setup {
		if _, err := call(server, command...); err != nil {
			return nil, nil, err
		}
	}
	if g, err = newGenerator(netip.MustParseAddrPort(cmp.Or(t.gateway, server.Addr)), t.connections); err != nil {
		return nil, nil, err
	}
	for _, r := range append([]request{t.work.fill}, t.work.history...) {
		var fillKeys func() int
		fillKeys, nextKey = t.work.keyOrder(t.keys)
		if err := prepare(g, r, fillKeys, t.keys); err != nil {
			g.close()
			return nil, nil, err
		}
	}
	return g, nextKey, nil
}

// measureRequests counts the server's CPU during the pauses too, so that work which it puts off is not free.
func (t turn) measureRequests(server *testkit.Process, g *generator, l load) (figures, error) {
	run := g.run
	if t.pause != nil {
		t.pause() // until the other side is ready
		run = func(l load) (*outcome, error) { return g.runSliced(l, t.pause) }
	}
	before, err := t.usageOf(server)
	if err != nil {
		return figures{}, err
	}
	seen, err := run(l)
	if err != nil {
		return figures{}, err
	}
	after, err := t.usageOf(server)
	return figuresOf(seen, after.cpu-before.cpu, seen.ownCPU), err
}

func (t turn) usageOf(server *testkit.Process) (usage, error) {
	used, err := readUsage(server.PID())
	if err != nil || t.backend == nil {
		return used, err
	}
	behind, err := readUsage(t.backend.PID())
	return usage{used.cpu + behind.cpu, used.resident + behind.resident}, err
}

func call(server *testkit.Process, command ...string) (testkit.Reply, error) {
	client, err := testkit.Dial(server.Addr)
	if err != nil {
		return testkit.Reply{}, err
	}
	defer client.Close()
	return client.Call(command...)
}

// keyOrder returns the key numbers for the fill and for what follows. They are the same in every turn.
func (w workload) keyOrder(keys int) (fill, measured func() int) {
	last := -1
	fill = func() int {
		last++
		return last
	}
	if w.newKeys {
		return fill, fill
	}
	random := rand.New(rand.NewPCG(1, 2))
	return fill, func() int { return random.IntN(keys) }
}

// prepare is bounded by count, so that a faster server is no warmer than a slower one.
func prepare(g *generator, r request, nextKey func() int, count int) error {
	seen, err := g.run(load{r, nextKey, pace{pipeline: preparePipeline}, count, prepareLimit})
	if err == nil && seen.requests < count {
		err = fmt.Errorf("%s: only %d of %d requests in %v", r, seen.requests, count, prepareLimit)
	}
	return err
}

func figuresOf(seen *outcome, serverCPU, generatorCPU time.Duration) figures {
	micros := func(d time.Duration) float64 { return float64(d) / float64(time.Microsecond) }
	return figures{
		requestsPerSecond:  float64(seen.requests) / seen.elapsed.Seconds(),
		cpuNanosPerRequest: float64(serverCPU) / float64(seen.requests),
		p50Micros:          micros(seen.latency.quantile(0.5)),
		p99Micros:          micros(seen.latency.quantile(0.99)),
		p999Micros:         micros(seen.latency.quantile(0.999)),
		serverBusy:         float64(serverCPU) / float64(seen.elapsed),
		generatorBusy:      float64(generatorCPU) / float64(seen.elapsed),
		sendLagMicros:      micros(seen.sendLag.quantile(0.99)),
	}
}
