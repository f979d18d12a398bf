//go:build linux

package main

import (
	"fmt"
	"time"
)

// limitScenarios compare each rule of CL.LIMIT and CL.TAKE with CL.THROTTLE. Each rule has the same limit as that, and keeps a key at least as long.
func limitScenarios(throttle, variedThrottle workload) (all []scenario) {
	const (
		allowed = "*7\r\n:0\r\n:1000000\r\n:#\r\n:-1\r\n:#\r\n:#\r\n:0\r\n"
		// The cells of the full window are days, so that none ends during a turn.
		cells, fullWindow = 10, "SLIDING 1000000 864000000"
	)
	var eachCell []request
	for age := range cells {
		at := time.Now().AddDate(0, 0, -age-1)
		eachCell = append(eachCell, newRequest(fmt.Sprintf("CL.TAKE {key} %s AT %d", fullWindow, at.UnixMilli()), allowed))
	}
	for _, command := range []struct{ name, start string }{{"limit-", "CL.LIMIT 1 {key} "}, {"take-", "CL.TAKE {key} "}} {
		add := func(name, rule string, history ...request) {
			ours := repeat(newRequest(command.start+rule, allowed))
			ours.history = history
			all = append(all, scenario{name: command.name + name, pace: pace{pipeline: 32},
				ours: ours, yardstick: throttle, against: itself, goals: []goal{cpuRatio(1.3)}})
		}
		add("bucket", "BUCKET 1 600000 CAPACITY 1000000")
		add("leaky", "LEAKY 1 600000 QUEUE 999999")
		// All keys expire at a window's edge, so this takes the longest period, whose next edge is in 2033.
		add("fixed", "FIXED 1000000 1000000000000")
		add("sliding", "SLIDING 1000000 600000")
		add("sliding-full", fullWindow, eachCell...)
		add("quota", "QUOTA 1000000 YEAR TZ Europe/Berlin")
		// The clock gives each request a lease of its own.
		add("concurrent", "CONCURRENT 1000000 600000 ID {now}")
	}
	varied := repeat(newRequest("CL.TAKE {key} BUCKET 1 600000 CAPACITY {now}", "*7\r\n:0\r\n:#\r\n:#\r\n:-1\r\n:#\r\n:#\r\n:0\r\n"))
	return append(all, scenario{name: "take-varied", pace: pace{pipeline: 32}, ours: varied, yardstick: variedThrottle, against: itself, goals: []goal{cpuRatio(1.3)}})
}
