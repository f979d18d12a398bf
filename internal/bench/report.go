//go:build linux

package main

import (
	"fmt"
	"io"
	"strings"
)

// result is a scenario with the median figures of its two sides.
type result struct {
	scenario        scenario
	ours, yardstick figures
}

func writeFigures(w io.Writer, results []result) {
	writeHeader(w, "Scenario", "Load", "Server", "Request", "Requests/s", "CPU ns/request",
		"p99 µs", "p99.9 µs", "Bytes/key", "Server busy", "Generator")
	for _, r := range results {
		writeSide(w, r.scenario, "ours", r.scenario.ours, r.ours)
		writeSide(w, r.scenario, "yardstick", r.scenario.yardstick, r.yardstick)
	}
}

func writeSide(w io.Writer, s scenario, server string, work workload, f figures) {
	whole := func(m metric) string { return fmt.Sprintf("%.0f", f[m]) }
	memory := whole(bytesPerKey)
	if work.oneValue {
		memory = "-"
	}
	load := fmt.Sprintf("pipeline %d", s.pace.pipeline)
	generator := fmt.Sprintf("%.0f%% busy", 100*f[generatorBusy])
	if s.pace.rate > 0 {
		// The generator spins, so only its lateness shows whether it kept up.
		load = fmt.Sprintf("%d/s", s.pace.rate)
		generator = fmt.Sprintf("p99 %s µs late", whole(sendLagMicros))
	}
	writeRow(w, s.name, load, server, "`"+work.measured.String()+"`", whole(requestsPerSecond), whole(cpuNanosPerRequest),
		whole(p99Micros), whole(p999Micros), memory, fmt.Sprintf("%.0f%%", 100*f[serverBusy]), generator)
}

func writeGoals(w io.Writer, results []result) {
	writeHeader(w, "Scenario", "Measure", "Result", "Target", "Met")
	for _, r := range results {
		for _, g := range r.scenario.goals {
			value := g.value(r.ours, r.yardstick)
			bound, met := "at most", "**no**"
			if g.atLeast {
				bound = "at least"
			}
			if g.metBy(value) {
				met = "yes"
			}
			writeRow(w, r.scenario.name, g.label, fmt.Sprintf("%.2f", value), fmt.Sprintf("%s %g", bound, g.target), met)
		}
	}
}

func writeHeader(w io.Writer, titles ...string) {
	fmt.Fprintln(w)
	writeRow(w, titles...)
	fmt.Fprintf(w, "%s|\n", strings.Repeat("|---", len(titles)))
}

func writeRow(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}
