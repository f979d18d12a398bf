//go:build linux

package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	megabyte = 1 << 20
	million  = 1_000_000
)

// trials takes the decisions of the two sides. Their sizes are fixed, since the targets go with them.
func trials(ours, yardstick workload) []scenario {
	list := slices.Concat(stallTrials(), spiralTrials(), boundTrials(), []scenario{
		{name: "stall-waiters", flags: roomForWaiters(), trial: waitersTrial(), goals: []goal{idleGoal()}},
		{name: "fan-out", trial: trial{event: fanOut}, goals: []goal{deliveryRatio(1)}},
	})
	for i := range list {
		s := &list[i]
		s.kind, s.ours, s.yardstick, s.goals = trying, ours, yardstick, append(s.goals, waitGoal())
	}
	return list
}

func capped(megabytes int, flags ...string) []string {
	return append([]string{"--maxmemory", fmt.Sprint(megabytes, "mb"), "--maxmemory-policy", "allkeys-lru"}, flags...)
}

// bounded is the manual's promise, with an exception of so many megabytes.
func bounded(maxmemory, exempt float64) goal { return peakGoal(1.25*maxmemory + 32 + exempt) }

func setTo(length int) request {
	return request{command: []string{"SET", "value:" + traffic.KeyWord, noise(length)}, reply: "+OK\r\n"}
}

func stallTrials() []scenario {
	sortedSet := func(members int) func(*stage) error { return each(members, newRequest("ZADD zset 1 {key}", ":1\r\n")) }
	others := all(each(million, newRequest("HSET hash {key} value", ":1\r\n")), each(million, newRequest("SADD set {key}", ":1\r\n")),
		each(million, newRequest("RPUSH list {key}", ":#\r\n")))
	// Every page is written to, so that all of it is resident.
	const bitmapBytes, pageBytes = 400 * megabyte, 4096
	bitmap := numbered(bitmapBytes/pageBytes, func(_ *stage, i int) []string {
		return []string{"SETBIT", "bitmap", fmt.Sprint(8*(bitmapBytes-i*pageBytes) - 1), "1"}
	})
	setBits := numbered(100, func(*stage, int) []string {
		return []string{"SETBIT", "bitmap", fmt.Sprint(rand.IntN(8 * bitmapBytes)), "1"}
	})
	hugeValues := all(sortedSet(million), bitmap)
	reserve := func(s *stage) error {
		if !s.isRedis {
			return do("BF.RESERVE filter 0.001 47700000")(s)
		}
		return do(fmt.Sprint("SETRANGE filter ", 90*megabyte, " x"))(s)
	}
	evicted := until("memory", func(info map[string]string) bool {
		return infoNumber(info, "used_memory") <= infoNumber(info, "maxmemory")+megabyte
	}, nil)
	return []scenario{
		{name: "stall-evict", flags: capped(130), goals: []goal{bounded(130, 90)},
			trial: trial{prepare: limiters(3_200_000), event: all(reserve, evicted)}},
		{name: "stall-save-zset", trial: trial{prepare: sortedSet(million), event: save(do("ZINCRBY zset 1 member"))}},
		{name: "stall-save-zset-4m", trial: trial{prepare: sortedSet(4 * million), event: save(do("ZINCRBY zset 1 member"))}},
		{name: "stall-save-others", trial: trial{prepare: others, event: save(do("HINCRBY hash field 1", "SPOP set", "LPOP list"))}},
		{name: "stall-save-bitmap", trial: trial{prepare: bitmap, event: save(setBits)}},
		{name: "stall-delete", trial: trial{prepare: hugeValues, event: do("DEL zset bitmap")}},
		{name: "stall-expire", trial: trial{prepare: hugeValues, event: do("PEXPIRE zset 1", "PEXPIRE bitmap 1")}},
		{name: "stall-flush", trial: trial{prepare: all(hugeValues, limiters(million)), event: do("FLUSHALL ASYNC")}},
		{name: "stall-empty-zset", trial: trial{prepare: sortedSet(million), event: do("ZREMRANGEBYRANK zset 0 -1")}},
		{name: "stall-grow-bitmap", trial: trial{prepare: bitmap, event: do("APPEND bitmap x")}},
		{name: "stall-copy-zset", trial: trial{prepare: sortedSet(million), event: do("COPY zset copy")}},
		{name: "stall-copy-bitmap", trial: trial{prepare: bitmap, event: do("COPY bitmap copy")}},
	}
}

func spiralTrials() []scenario {
	const keys = 100_000
	fill := func(megabytes int) func(*stage) error { return each(megabytes*900, setTo(1000)) }
	idleClients := func(s *stage) error {
		g, err := s.connect(manyConnections)
		if err != nil {
			return err
		}
		_, err = g.run(load{newRequest("EXISTS {key}", ":?\r\n"), func() int { return 0 }, pace{pipeline: 1}, manyConnections, prepareLimit})
		return err
	}
	filters := func(s *stage) error {
		if !s.isRedis {
			return each(600_000, newRequest("BF.ADD filter:{key} item", ":1\r\n"))(s)
		}
		return each(600_000, setTo(240))(s)
	}
	// A replica that has left still makes its primary keep a backlog.
	backlog := all(slowTransfer(true, nil), fill(80), fill(80), fill(80), fill(80))
	// A primary that cannot be reached is enough. Decisions are refused there, so reads stand in for them.
	follow := func(s *stage) error {
		s.work.measured = newRequest("EXISTS {key}", ":1\r\n")
		port, err := testkit.FreePort()
		return errors.Join(err, do("REPLICAOF 127.0.0.1 "+port, "CONFIG SET maxmemory 50mb")(s))
	}
	// Redis refuses SET above maxmemory, where a limiter that exists goes on deciding.
	lower := func(s *stage) error {
		if s.isRedis {
			s.work.measured = newRequest("PEXPIRE {key} 600000", ":1\r\n")
		}
		return do("CONFIG SET maxmemory 50mb")(s)
	}
	decisions := all((*stage).measureIdle, compareWithRoom(keys, func(s *stage) []request { return []request{s.work.measured} }))
	// A value of another length is a new allocation, and so makes garbage.
	rewrites := all((*stage).measureIdle, compareWithRoom(70_000, func(*stage) []request { return []request{setTo(400), setTo(1000)} }))
	list := []scenario{
		{name: "spiral-clients", flags: capped(100), goals: []goal{bounded(100, 50)},
			trial: trial{prepare: all(fill(110), limiters(keys), idleClients), after: decisions}},
		{name: "spiral-rewrites", flags: capped(100), goals: []goal{bounded(100, 50)},
			trial: trial{prepare: all(fill(98), idleClients), after: rewrites}},
		{name: "spiral-filters", flags: capped(100), goals: []goal{bounded(100, 0)},
			trial: trial{prepare: all(filters, limiters(keys)), after: decisions}},
		{name: "spiral-backlog", flags: capped(100, "--repl-backlog-size", "200mb", "--repl-diskless-sync-delay", "0"),
			goals: []goal{bounded(100, 250)}, trial: trial{prepare: all(backlog, limiters(keys)), after: decisions}},
		{name: "spiral-replica", trial: trial{prepare: all(fill(200), limiters(keys), follow), after: decisions}},
		{name: "spiral-lowered", trial: trial{prepare: all(fill(200), limiters(keys), lower), after: decisions}},
	}
	for i := range list {
		list[i].goals = append(list[i].goals, idleGoal(), crowdedGoal())
	}
	return list
}

func boundTrials() []scenario {
	const keys = 180_000 // of 1,000 bytes, which nearly fill 200 MB
	overwrite := each(keys, setTo(1000))
	transferring := capped(200, "--repl-diskless-sync-delay", "0")
	logged := []string{"--appendonly", "yes"}
	track := all(do("HELLO 3", "CLIENT TRACKING ON"), numbered(million, func(_ *stage, i int) []string {
		return []string{"GET", fmt.Sprintf("%s%08d", traffic.KeyPrefix, i)}
	}))
	text := noise(2000)
	mixed := numbered(2*million, func(_ *stage, i int) []string {
		if i%100 == 0 {
			return []string{"SELECT", fmt.Sprint(i / 100 % 4)}
		}
		return []string{"SET", fmt.Sprint("key:", i), text[:rand.IntN(250)+i%10/9*rand.IntN(1750)]}
	})
	const perDatabase = 250
	databases := numbered(1024*(1+perDatabase), func(s *stage, i int) []string {
		if i%(1+perDatabase) == 0 {
			return []string{"SELECT", fmt.Sprint(i / (1 + perDatabase))}
		}
		return s.work.fill.on(fmt.Sprintf("%s%08d", traffic.KeyPrefix, i))
	})
	return []scenario{
		{name: "bound-backup", flags: transferring, goals: []goal{bounded(200, 0)},
			trial: trial{prepare: overwrite, event: slowTransfer(false, overwrite)}},
		{name: "bound-replica", flags: transferring, goals: []goal{bounded(200, 0)},
			trial: trial{prepare: overwrite, event: slowTransfer(true, overwrite)}},
		{name: "bound-save", flags: transferring, goals: []goal{bounded(200, 0)}, trial: trial{prepare: overwrite, event: save(overwrite)}},
		{name: "bound-tracking", flags: capped(100), goals: []goal{bounded(100, 0)},
			trial: trial{prepare: all(each(50_000, setTo(1000)), limiters(million)), event: track}},
		{name: "bound-mixed", flags: capped(100), goals: []goal{bounded(100, 0)}, trial: trial{event: mixed}},
		{name: "bound-replica-logged", flags: slices.Concat(transferring, logged), goals: []goal{bounded(200, 0)},
			trial: trial{prepare: overwrite, event: slowTransfer(true, overwrite)}},
		{name: "bound-mixed-logged", flags: capped(100, logged...), goals: []goal{bounded(100, 0)}, trial: trial{event: mixed}},
		{name: "bound-reply", flags: capped(10, "--client-output-buffer-limit", "normal 16mb 0 0"), goals: []goal{bounded(10, 16)},
			trial: trial{prepare: do(fmt.Sprint("SETRANGE value ", megabyte-1, " x")), event: oversizedReply}},
		{name: "bound-databases", flags: []string{"--databases", "1024"}, goals: []goal{peakGoal(100), idleGoal()},
			trial: trial{event: databases, after: (*stage).measureIdle}},
	}
}

func oversizedReply(s *stage) error {
	if _, err := s.client.Do(append([]string{"MGET"}, slices.Repeat([]string{"value"}, 500)...)...); err == nil {
		return errors.New("a reply over the output limit was sent")
	}
	return nil
}
