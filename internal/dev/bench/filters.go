//go:build linux

package main

import (
	"slices"
	"strings"
)

// filterScenarios compare the ways of asking whether an item has been seen with the yardstick.
func filterScenarios(set workload, keys int) []scenario {
	versus := func(name, title string, ours workload) scenario {
		return scenario{name: name, title: title, pace: pace{pipeline: 32}, ours: ours, yardstick: set, goals: []goal{speedup(1.5)}}
	}
	twiceAsFast := func(name, title string, ours workload) scenario {
		s := versus(name, title, ours)
		s.goals = []goal{speedup(2)}
		return s
	}
	adding := func(setup [][]string, add request) workload {
		return workload{setup: setup, fill: add, measured: add, newKeys: true, oneValue: true}
	}
	finding := func(setup [][]string, add, find request) workload {
		return workload{setup: setup, fill: add, measured: find, oneValue: true}
	}
	var (
		// A Bloom filter takes its slower case: adds set bits, and lookups find their item, testing every bit.
		bloom    = [][]string{strings.Fields("BF.RESERVE filter 0.001 10000000")}
		bloomAdd = newRequest("BF.ADD filter {key}", ":?\r\n")
		// The clock makes each item a new one.
		addToSmall = newRequest("BF.ADD {key} {now}", bloomAdd.reply)

		cuckoo    = [][]string{strings.Fields("CF.RESERVE filter 10000000")}
		cuckooAdd = newRequest("CF.ADD filter {key}", ":1\r\n")

		// The short window has the key forget as much as it records.
		seeAgeing = newRequest("CL.SEEN filter 2000 0.001 ITEMS {key}", "*1\r\n:?\r\n")
		see       = newRequest("CL.SEEN filter 600000 0.001 ITEMS {key}", seeAgeing.reply)
		seeAgain  = newRequest(strings.Join(see.command, " "), "*1\r\n:1\r\n")
	)
	// Each small filter starts half full.
	onSmall := func(measured request) workload {
		return workload{fill: addToSmall, history: slices.Repeat([]request{addToSmall}, 49), measured: measured, keys: max(keys/10, 1)}
	}
	return []scenario{
		twiceAsFast("bloom-add", "BF.ADD, against SET PX", adding(bloom, bloomAdd)),
		twiceAsFast("bloom-exists", "BF.EXISTS, against SET PX", finding(bloom, bloomAdd, newRequest("BF.EXISTS filter {key}", ":1\r\n"))),
		twiceAsFast("bloom-grown-add", "", adding(nil, bloomAdd)),
		twiceAsFast("bloom-grown-missing", "", finding(nil, bloomAdd, newRequest("BF.EXISTS filter {key}?", bloomAdd.reply))),
		twiceAsFast("bloom-small-add", "", onSmall(addToSmall)),
		twiceAsFast("bloom-small-missing", "", onSmall(newRequest("BF.EXISTS {key} {now}", bloomAdd.reply))),
		versus("cuckoo-add", "", adding(cuckoo, cuckooAdd)),
		versus("cuckoo-exists", "", finding(cuckoo, cuckooAdd, newRequest("CF.EXISTS filter {key}", ":1\r\n"))),
		versus("seen-growing", "", adding(nil, see)),
		versus("seen-ageing", "", adding(nil, seeAgeing)),
		versus("seen-repeating", "", finding(nil, see, seeAgain)),
		{name: "seen-small-keys", pace: pace{pipeline: 32}, yardstick: set,
			ours: repeat(newRequest("CL.SEEN {key} 600000 0.001 ITEMS item", seeAgeing.reply))},
	}
}
