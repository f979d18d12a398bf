//go:build linux

package main

import (
	"crypto/sha1"
	_ "embed"
	"fmt"
)

//go:embed gcra.lua
var gcraScript string

// kind is what a scenario measures.
type kind int

const (
	serving      kind = iota // requests, for a set time
	snapshotting             // requests, for as long as a BGSAVE takes
	loadingDump              // a start on the dump.rdb that our side saved, on both sides
	loadingLog               // a start on the log that each side wrote
)

func (k kind) loads() bool { return k == loadingDump || k == loadingLog }

// scenario compares our server with a yardstick, at the same pace.
type scenario struct {
	name      string
	kind      kind
	pace      pace
	flags     []string // for both servers, after those that turn persistence off
	ours      workload // runs on cellserver
	yardstick workload // runs on Redis, unless againstSelf
	goals     []goal
	// againstSelf runs the yardstick on cellserver too, to compare two of its commands.
	againstSelf bool
}

// workload is what one side of a scenario sends.
type workload struct {
	setup    []string // a command to send first, if any
	fill     request  // sent once for each key
	measured request
	// newKeys gives each measured request a key never sent before, not a random one of those filled.
	newKeys bool
	// oneValue says that the keys are items in a single value, so memory per key has no meaning.
	oneValue bool
	// replicated gives the server a replica.
	replicated bool
}

func scenarios(rate int) []scenario {
	var (
		// Both keep a key for ten minutes or more. The burst is so large that every call is
		// allowed, and so writes; the pattern fails the run on a refusal.
		throttle = repeat(newRequest("CL.THROTTLE {key} 999999 1 600", "*5\r\n:0\r\n:1000000\r\n:#\r\n:-1\r\n:#\r\n"))
		set      = repeat(newRequest("SET {key} value PX 600000", "+OK\r\n"))

		get  = workload{fill: set.fill, measured: newRequest("GET {key}", "$5\r\nvalue\r\n")}
		incr = repeat(newRequest("INCR {key}", ":#\r\n"))

		// Each takes its slower case: adds set bits, and lookups find their item, testing every bit.
		reserve     = []string{"BF.RESERVE", "filter", "0.001", "10000000"}
		add         = newRequest("BF.ADD filter {key}", ":?\r\n")
		exists      = newRequest("BF.EXISTS filter {key}", ":1\r\n")
		bloomAdd    = workload{setup: reserve, fill: add, measured: add, newKeys: true, oneValue: true}
		bloomExists = workload{setup: reserve, fill: add, measured: exists, oneValue: true}

		// The rule is that of throttle, so this too always writes.
		evalGCRA = newRequest(fmt.Sprintf("EVALSHA %x 1 {key} 1000000 1 600", sha1.Sum([]byte(gcraScript))), "*4\r\n:0\r\n:#\r\n:-1\r\n:#\r\n")
		luaGCRA  = workload{setup: []string{"SCRIPT", "LOAD", gcraScript}, fill: evalGCRA, measured: evalGCRA}

		pipelined  = pace{pipeline: 32}
		oneAtATime = pace{pipeline: 1}
		fixedRate  = pace{rate: rate}

		logged = []string{"--appendonly", "yes", "--appendfsync", "everysec"}
		// Compaction would turn a part of the log into a snapshot, and not the same part on both sides.
		uncompacted = []string{"--appendonly", "yes", "--auto-aof-rewrite-percentage", "0"}
	)
	// Each rule has the limit of throttle, and keeps a key at least as long.
	limit := func(name, rule string) scenario {
		allowed := newRequest("CL.LIMIT 1 {key} "+rule, "*7\r\n:0\r\n:1000000\r\n:#\r\n:-1\r\n:#\r\n:#\r\n:0\r\n")
		return scenario{name: name, pace: pipelined, ours: repeat(allowed), yardstick: throttle, againstSelf: true, goals: []goal{cpuRatio(1.5)}}
	}
	return []scenario{
		{name: "throttle-pipelined", pace: pipelined, ours: throttle, yardstick: set, goals: []goal{cpuRatio(0.8), residentBytes(58)}},
		{name: "throttle-single", pace: oneAtATime, ours: throttle, yardstick: set, goals: []goal{speedup(1)}},
		{name: "throttle-fixed-rate", pace: fixedRate, ours: throttle, yardstick: set, goals: []goal{p99Ratio(1), p999Ratio(1)}},
		limit("limit-bucket", "BUCKET 1 600000 CAPACITY 1000000"),
		limit("limit-leaky", "LEAKY 1 600000 QUEUE 999999"),
		// All keys expire at a window's edge, so this takes the longest period, whose next edge is in 2033.
		limit("limit-fixed", "FIXED 1000000 1000000000000"),
		limit("limit-sliding", "SLIDING 1000000 600000"),
		{name: "get", pace: pipelined, ours: get, yardstick: get, goals: []goal{speedup(1.3)}},
		{name: "set", pace: pipelined, ours: set, yardstick: set, goals: []goal{speedup(1.3)}},
		{name: "incr", pace: pipelined, ours: incr, yardstick: incr, goals: []goal{speedup(1.3)}},
		{name: "bloom-add", pace: pipelined, ours: bloomAdd, yardstick: set, goals: []goal{speedup(1.5)}},
		{name: "bloom-exists", pace: pipelined, ours: bloomExists, yardstick: set, goals: []goal{speedup(1.5)}},
		{name: "lua-gcra", pace: pipelined, ours: luaGCRA, yardstick: luaGCRA, goals: []goal{cpuRatio(1.5)}},
		{name: "logged-pipelined", pace: pipelined, flags: logged, ours: throttle, yardstick: set, goals: []goal{cpuRatio(1)}},
		{name: "logged-single", pace: oneAtATime, flags: logged, ours: throttle, yardstick: set, goals: []goal{cpuRatio(1.25)}},
		{name: "replicated", pace: pipelined, ours: workload{fill: throttle.fill, measured: throttle.measured, replicated: true},
			yardstick: throttle, againstSelf: true, goals: []goal{cpuRatio(1.35)}},
		{name: "load-dump", kind: loadingDump, ours: throttle, goals: []goal{loadRatio(1)}},
		{name: "load-log", kind: loadingLog, flags: uncompacted, ours: throttle, yardstick: set, goals: []goal{loadRatio(1)}},
		{name: "snapshot", kind: snapshotting, pace: fixedRate, ours: throttle, yardstick: set},
	}
}

// repeat is the workload of a request that creates its own keys.
func repeat(r request) workload {
	return workload{fill: r, measured: r}
}
