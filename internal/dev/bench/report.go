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

// summary is a turn's progress line.
func summary(k kind, f figures) string {
	switch {
	case k.loads():
		return fmt.Sprintf("loaded in %.0f ms", f[loadMillis])
	case k == trying:
		return fmt.Sprintf("longest wait %.1f ms, peak %.0f MB", f[longestWaitMillis], f[peakMegabytes])
	case k.weighs():
		return fmt.Sprintf("%.0f bytes each", f[bytesEach])
	}
	return fmt.Sprintf("%.0f ns of CPU per request, p99 %.0f µs", f[cpuNanosPerRequest], f[p99Micros])
}

func (f figures) whole(m metric) string { return fmt.Sprintf("%.0f", f[m]) }

func writeFigures(w io.Writer, results []result) {
	var rows [][]string
	for _, r := range results {
		if k := r.scenario.kind; !k.loads() && !k.weighs() && k != trying && k != calling {
			rows = append(rows,
				sideRow(r.scenario, "ours", r.scenario.ours, r.ours),
				sideRow(r.scenario, r.scenario.against.String(), r.scenario.yardstick, r.yardstick))
		}
	}
	writeTable(w, rows, "Scenario", "Load", "Server", "Request", "Requests/s", "CPU ns/request",
		"p99 µs", "p99.9 µs", "Bytes/key", "Server busy", "Generator")
}

func sideRow(s scenario, server string, work workload, f figures) []string {
	whole := f.whole
	memory := whole(bytesEach)
	if work.oneValue || work.keys == 1 || s.kind != serving {
		memory = "-"
	}
	load := fmt.Sprintf("pipeline %d", s.pace.pipeline)
	if s.pace.rolling {
		load = fmt.Sprintf("%d callers", s.connections*s.pace.pipeline)
	}
	generator := fmt.Sprintf("%.0f%% busy", 100*f[generatorBusy])
	if s.pace.rate > 0 {
		// The generator spins, so only its lateness shows whether it kept up.
		load = fmt.Sprintf("%d/s", s.pace.rate)
		generator = fmt.Sprintf("p99 %s µs late", whole(sendLagMicros))
	}
	return []string{s.name, load, server, "`" + work.measured.String() + "`", whole(requestsPerSecond), whole(cpuNanosPerRequest),
		whole(p99Micros), whole(p999Micros), memory, fmt.Sprintf("%.0f%%", 100*f[serverBusy]), generator}
}

func writeSnapshots(w io.Writer, results []result) {
	var rows [][]string
	for _, r := range results {
		row := func(server string, f figures) []string {
			return []string{r.scenario.name, server, f.whole(snapshotMillis), f.whole(megabytesBefore), f.whole(peakMegabytes)}
		}
		if r.scenario.kind == snapshotting {
			rows = append(rows, row("ours", r.ours), row("yardstick", r.yardstick))
		}
	}
	writeTable(w, rows, "Scenario", "Server", "BGSAVE ms", "Resident MB before", "Peak resident MB")
}

func writeLoads(w io.Writer, results []result) {
	var rows [][]string
	for _, r := range results {
		if r.scenario.kind.loads() {
			rows = append(rows, []string{r.scenario.name, r.ours.whole(loadMillis), r.yardstick.whole(loadMillis)})
		}
	}
	writeTable(w, rows, "Scenario", "Ours, ms to load", "Yardstick, ms to load")
}

func writeMemory(w io.Writer, results []result) {
	var rows [][]string
	for _, r := range results {
		if r.scenario.kind.weighs() {
			rows = append(rows, []string{r.scenario.name, r.ours.whole(bytesEach), r.yardstick.whole(bytesEach)})
		}
	}
	writeTable(w, rows, "Scenario", "Ours, resident bytes each", "Yardstick, resident bytes each")
}

func writeTrials(w io.Writer, results []result) {
	var rows [][]string
	for _, r := range results {
		both := func(format string, m metric) string {
			return fmt.Sprintf(format+", "+format, r.ours[m], r.yardstick[m])
		}
		if r.scenario.kind == trying {
			rows = append(rows, []string{r.scenario.name, both("%.1f", longestWaitMillis), both("%.0f", peakMegabytes),
				both("%.1f", idlePercent), both("%.2f", crowdedCost), both("%.0f", cpuNanosPerRequest)})
		}
	}
	writeTable(w, rows, "Scenario: ours, yardstick", "Longest wait ms", "Peak resident MB", "Idle CPU %", "Cost under maxmemory", "CPU ns/delivery")
}

func writeGoals(w io.Writer, results []result) {
	var rows [][]string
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
			rows = append(rows, []string{r.scenario.name, g.label, fmt.Sprintf("%.2f", value), fmt.Sprintf("%s %g", bound, g.target), met})
		}
	}
	writeTable(w, rows, "Scenario", "Measure", "Result", "Target", "Met")
}

func writeTable(w io.Writer, rows [][]string, titles ...string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintln(w)
	writeRow(w, titles...)
	fmt.Fprintf(w, "%s|\n", strings.Repeat("|---", len(titles)))
	for _, row := range rows {
		writeRow(w, row...)
	}
}

func writeRow(w io.Writer, cells ...string) {
	fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
}
