//go:build linux

package main

import (
	"math"
	"slices"
)

// metric is one thing measured in a turn.
type metric int

const (
	requestsPerSecond metric = iota
	cpuNanosPerRequest
	p50Micros
	p99Micros
	p999Micros
	bytesEach     // resident, for a key or a connection
	serverBusy    // share of its core
	generatorBusy // share of its core
	sendLagMicros // p99 of how late the generator sent, at a fixed rate
	loadMillis    // from starting the process until it answers with its data
	snapshotMillis
	megabytesBefore // resident before a snapshot
	peakMegabytes   // resident during one, with child processes, or in a trial, without
	longestWaitMillis
	idlePercent // of a core
	crowdedCost // of a request, as a multiple of its cost without maxmemory
	metricCount
)

// figures holds a value for each metric.
type figures [metricCount]float64

// medians takes each metric's median over one or more rounds.
func medians(rounds []figures) figures {
	var result figures
	for m := range metricCount {
		values := make([]float64, len(rounds))
		for i, round := range rounds {
			values[i] = round[m]
		}
		slices.Sort(values)
		result[m] = (values[(len(values)-1)/2] + values[len(values)/2]) / 2
	}
	return result
}

// goal is a target for a number derived from both sides' figures.
type goal struct {
	label     string
	value     func(ours, yardstick figures) float64
	target    float64
	atLeast   bool // otherwise at most
	mayBeZero bool
	// isDifference lets the value be zero or less.
	isDifference bool
}

func (g goal) metBy(value float64) bool {
	switch {
	case g.isDifference:
		return value <= g.target
	case value == 0 && g.mayBeZero:
		return true
	case value <= 0 || math.IsInf(value, 0): // a turn too short to register
		return false
	case g.atLeast:
		return value >= g.target
	default:
		return value <= g.target
	}
}

func ratioOf(m metric) func(ours, yardstick figures) float64 {
	return func(ours, yardstick figures) float64 { return ours[m] / yardstick[m] }
}

func cpuRatio(atMost float64) goal {
	return goal{label: "CPU per request, ours / yardstick", value: ratioOf(cpuNanosPerRequest), target: atMost}
}

func p99Ratio(atMost float64) goal {
	return goal{label: "p99, ours / yardstick", value: ratioOf(p99Micros), target: atMost}
}

func p999Ratio(atMost float64) goal {
	return goal{label: "p99.9, ours / yardstick", value: ratioOf(p999Micros), target: atMost}
}

func speedup(atLeast float64) goal {
	value := func(ours, yardstick figures) float64 {
		return yardstick[cpuNanosPerRequest] / ours[cpuNanosPerRequest]
	}
	return goal{label: "requests per CPU second, ours / yardstick", value: value, target: atLeast, atLeast: true}
}

func loadRatio(atMost float64) goal {
	return goal{label: "time to load, ours / yardstick", value: ratioOf(loadMillis), target: atMost}
}

func residentBytes(atMost float64) goal {
	return goal{label: "resident bytes per key, ours", value: own(bytesEach), target: atMost}
}

func bytesRatio(atMost float64) goal {
	return goal{label: "resident bytes, ours / yardstick", value: ratioOf(bytesEach), target: atMost}
}

func extraBytes(atMost float64) goal {
	value := func(ours, yardstick figures) float64 { return ours[bytesEach] - yardstick[bytesEach] }
	return goal{label: "resident bytes per key, ours - yardstick", value: value, target: atMost, isDifference: true}
}

func own(m metric) func(ours, _ figures) float64 {
	return func(ours, _ figures) float64 { return ours[m] }
}

func waitGoal() goal {
	const alwaysFineMillis = 20
	value := func(ours, yardstick figures) float64 {
		return ours[longestWaitMillis] / max(yardstick[longestWaitMillis], alwaysFineMillis)
	}
	return goal{label: "longest wait, ours / the yardstick's or 20 ms", value: value, target: 1}
}

func peakGoal(megabytes float64) goal {
	return goal{label: "peak resident MB, ours", value: own(peakMegabytes), target: megabytes}
}

func idleGoal() goal {
	return goal{label: "idle CPU in percent, ours", value: own(idlePercent), target: 5, mayBeZero: true}
}

func crowdedGoal() goal {
	return goal{label: "CPU per request, ours / ours without maxmemory", value: own(crowdedCost), target: 1.5}
}

func deliveryRatio(atMost float64) goal {
	return goal{label: "CPU per delivery, ours / yardstick", value: ratioOf(cpuNanosPerRequest), target: atMost}
}
