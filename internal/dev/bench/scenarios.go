//go:build linux

package main

import (
	"slices"
	"strings"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// kind is what a scenario measures.
type kind int

const (
	serving      kind = iota // requests, for a set time
	snapshotting             // requests, for as long as a BGSAVE takes
	expiring                 // requests, from the moment when as many other keys expire
	filling                  // memory per key, as keys are added
	idling                   // memory per connection
	loadingDump              // a start on the dump.rdb that our side saved, on both sides
	loadingLog               // a start on the log that each side wrote
	trying                   // the waits, memory and CPU of a trial
	calling                  // decisions asked for through a Go client, for a set time
)

func (k kind) loads() bool  { return k == loadingDump || k == loadingLog }
func (k kind) weighs() bool { return k == filling || k == idling }

// rival is the server that runs a scenario's yardstick.
type rival int

const (
	redis rival = iota
	valkey
	itself
	earlierBuild
	floor     // a server that decides nothing
	ratelimit // envoyproxy/ratelimit, with its Redis
)

func (r rival) String() string {
	return [...]string{"Redis", "Valkey", "cellserver", "before", "floor", "ratelimit"}[r]
}

const manyConnections = 5000

// scenario compares our server with a yardstick, at the same pace.
type scenario struct {
	name        string
	title       string // in the chart; empty to leave it out
	kind        kind
	pace        pace
	connections int // if not those of the options
	// longer multiplies the length of a turn.
	longer    int
	flags     []string // for both servers, after those that turn persistence off
	ours      workload // runs on cellserver
	yardstick workload
	// learn, if set, finds the workload of both sides, with the help of a cellserver that is started for it.
	learn   func(*testkit.Process) (workload, error)
	against rival
	trial   trial
	goals   []goal
}

func (s *scenario) compareWithEarlierBuild() {
	s.against, s.yardstick, s.goals = earlierBuild, s.ours, nil
	if s.kind == serving && s.pace.pipeline > 0 {
		s.goals = []goal{cpuRatio(1.03)}
	}
}

// workload is what one side of a scenario sends.
type workload struct {
	setup    [][]string // commands to send first
	fill     request    // sent once for each key
	history  []request  // likewise, after the fill
	measured request
	keys     int // if not those of the options
	// warmUp is the least number of requests between the fill and the measurement.
	warmUp int
	// newKeys gives each measured request a key never sent before, not a random one of those filled.
	newKeys bool
	// oneValue says that the keys are items in a single value, so memory per key has no meaning.
	oneValue bool
	// replicated gives the server a replica.
	replicated bool
	// clustered makes the server the primary of a cluster's only shard.
	clustered bool
	// policies is the text of the server's policy file, if it has one.
	policies string
	// waiters is how many other clients are blocked meanwhile.
	waiters int
	// callers send the measured request, in a scenario of the Go client.
	callers callers
}

func scenarios(rate, keys int) []scenario {
	var (
		// Both keep a key for ten minutes or more. The burst is so large that every call is
		// allowed, and so writes; the pattern fails the run on a refusal.
		throttle = repeat(newRequest("CL.THROTTLE {key} 999999 1 600", "*5\r\n:0\r\n:1000000\r\n:#\r\n:-1\r\n:#\r\n"))
		set      = repeat(newRequest("SET {key} value PX 600000", "+OK\r\n"))

		replicated  = workload{fill: throttle.fill, measured: throttle.measured, replicated: true}
		hotThrottle = repeat(newRequest("CL.THROTTLE {key} 999999999 1 1", "*5\r\n:0\r\n:1000000000\r\n:#\r\n:-1\r\n:#\r\n"))

		// The clock gives each request a burst of its own, so that none is like the one before it.
		varied = repeat(newRequest("CL.THROTTLE {key} {now} 1 600", "*5\r\n:0\r\n:#\r\n:#\r\n:-1\r\n:#\r\n"))

		longKey      = strings.Repeat("x", 43) + traffic.KeyWord // 64 bytes
		longThrottle = repeat(newRequest("CL.THROTTLE "+longKey+" 999999 1 600", throttle.fill.reply))
		longSet      = repeat(newRequest("SET "+longKey+" value PX 600000", set.fill.reply))

		get  = workload{fill: set.fill, measured: newRequest("GET {key}", "$5\r\nvalue\r\n")}
		incr = repeat(newRequest("INCR {key}", ":#\r\n"))

		pipelined  = pace{pipeline: 32}
		shallow    = pace{pipeline: 4}
		oneAtATime = pace{pipeline: 1}
		fixedRate  = pace{rate: rate}

		logged = logFlags()
		// Compaction would turn a part of the log into a snapshot, and not the same part on both sides.
		uncompacted = []string{"--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"}
	)
	aboveFloor := func(name string, p pace) scenario {
		return scenario{name: name, pace: p, ours: throttle, yardstick: throttle, against: floor}
	}
	// A plain command must beat the faster of Redis and Valkey.
	plain := func(command string, work workload, against rival) scenario {
		return scenario{name: strings.ToLower(strings.Fields(command)[0] + "-" + against.String()), title: command,
			pace: pipelined, ours: work, yardstick: work, against: against, goals: []goal{speedup(1.3)}}
	}
	asPrompt := []goal{p99Ratio(1), p999Ratio(1)}
	return slices.Concat([]scenario{
		{name: "throttle-pipelined", title: "CL.THROTTLE, against SET PX", pace: pipelined, ours: throttle, yardstick: set, goals: []goal{speedup(2.4)}},
		{name: "throttle-shallow", pace: shallow, ours: throttle, yardstick: set},
		{name: "throttle-single", pace: oneAtATime, ours: throttle, yardstick: set, goals: []goal{speedup(1.05)}},
		aboveFloor("floor-pipelined", pipelined), aboveFloor("floor-shallow", shallow), aboveFloor("floor-single", oneAtATime),
		{name: "logged-pipelined", title: "The same, both with the log on", pace: pipelined, flags: logged, ours: throttle, yardstick: set, goals: []goal{speedup(1.5)}},
		// A shorter turn would have one compaction of the log or none, by chance.
		{name: "logged-single", pace: oneAtATime, longer: 10, flags: logged, ours: throttle, yardstick: set, goals: []goal{speedup(1)}},
	}, filterScenarios(set, keys), []scenario{
		plain("GET", get, redis), plain("GET", get, valkey),
		plain("SET PX", set, redis), plain("SET PX", set, valkey),
		plain("INCR", incr, redis), plain("INCR", incr, valkey),
		{name: "hot-key", pace: pipelined, ours: hotThrottle.on(1), yardstick: set.on(1)},
		{name: "varied-rules", pace: pipelined, ours: varied, yardstick: set},
		{name: "long-keys", pace: pipelined, ours: longThrottle, yardstick: longSet},
		{name: "many-connections", pace: oneAtATime, connections: manyConnections, ours: throttle, yardstick: set},

		{name: "many-keys", pace: pipelined, ours: throttle.on(10 * keys), yardstick: throttle, against: itself, goals: []goal{cpuRatio(1.3)}},
		{name: "replicated", pace: pipelined, ours: replicated, yardstick: throttle, against: itself, goals: []goal{cpuRatio(1.35)}},
		{name: "many-waiters", pace: pipelined, flags: roomForWaiters(), ours: workload{fill: throttle.fill, measured: throttle.measured, waiters: manyWaiters},
			yardstick: throttle, against: itself, goals: []goal{cpuRatio(1.05)}},
	}, limitScenarios(throttle, varied), []scenario{
		{name: "latency-steady", pace: fixedRate, ours: throttle, yardstick: set, goals: asPrompt},
		{name: "latency-growing", pace: fixedRate, ours: growing(throttle), yardstick: growing(set), goals: asPrompt},
		{name: "latency-expiring", kind: expiring, pace: fixedRate, ours: throttle, yardstick: set, goals: asPrompt},
		{name: "latency-snapshot", kind: snapshotting, pace: fixedRate, ours: throttle, yardstick: set, goals: asPrompt},

		{name: "memory-keys", kind: filling, ours: throttle.on(10 * keys), yardstick: set.on(10 * keys), goals: []goal{residentBytes(50)}},
		{name: "memory-connections", kind: idling, connections: manyConnections, ours: throttle, yardstick: set, goals: []goal{bytesRatio(1)}},
		{name: "load-dump", kind: loadingDump, ours: throttle, goals: []goal{loadRatio(1)}},
		{name: "load-log", kind: loadingLog, flags: uncompacted, ours: throttle, yardstick: set, goals: []goal{loadRatio(1)}},
	}, policyScenarios(throttle), clusterScenarios(throttle, keys), goClientScenarios(throttle), gatewayScenarios(keys),
		limiterScenarios(), libraryScenarios(), idiomScenarios(), trials(throttle, set))
}

func logFlags() []string { return []string{"--appendonly", "yes", "--appendfsync", "everysec"} }

func (w workload) on(keys int) workload {
	w.keys = keys
	return w
}

// growing adds keys. With the warm-up's there are a million, a little short of where Redis's table doubles.
func growing(w workload) workload {
	w.newKeys = true
	return w.on(800_000)
}

// repeat is the workload of a request that creates its own keys.
func repeat(r request) workload {
	return workload{fill: r, measured: r}
}
