//go:build linux

package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func sendAll(t *testing.T, server *testkit.Process, work workload, keys, count int) {
	t.Helper()
	g, nextKey, err := turn{options: options{keys: keys, connections: 1}, work: work}.fill(server)
	if err != nil {
		t.Fatal(err)
	}
	defer g.close()
	if err := prepare(g, work.measured, nextKey, count); err != nil {
		t.Error(err)
	}
}

func TestLimitersAllowEveryCall(t *testing.T) {
	server := testkit.RunRedis(t)
	for _, s := range limiterScenarios() {
		testkit.Connect(t, server.Addr).Must("FLUSHALL")
		sendAll(t, server, s.ours, 10, 100)
	}
}

func TestALogStopsGrowingAfterItsWarmUp(t *testing.T) {
	const keys, length = 4, 50
	server, log := testkit.RunRedis(t), traffic.Log(keys, length)
	sendAll(t, server, limiterLoad(log, log.AsScript), keys, 3*log.WarmUp)
	const countAll = "local n = 0 for _, key in ipairs(redis.call('KEYS', '*')) do n = n + redis.call('ZCARD', key) end return n"
	if entries := testkit.Connect(t, server.Addr).Must("EVAL", countAll, "0").Int; entries < keys*length || entries > keys*length*11/10 {
		t.Errorf("%d entries, want about %d", entries, keys*length)
	}
}

func TestIdiomsReturnExactlyTheSameEachTime(t *testing.T) {
	server := testkit.RunRedis(t)
	for _, s := range idiomScenarios() {
		if s.learn == nil {
			sendAll(t, server, s.ours, 1, 1)
			continue
		}
		work, err := s.learn(server)
		if err != nil || strings.ContainsAny(string(work.measured.reply), "#?~") {
			t.Fatalf("%s: %.100q, %v", s.name, work.measured.reply, err)
		}
		sendAll(t, server, work, 1, 0)
	}
}

func TestALibrarysRequestsAreReplayedAsSent(t *testing.T) {
	const script = "-- \"é\" \\ ] \t\r\nreturn redis.call('INCR', KEYS[1])"
	server := testkit.RunRedis(t)
	client := testkit.Connect(t, server.Addr)
	create, use := []string{"set", "a:{key}", "0"}, []string{"eval", script, "1", "a:{key}", ""}
	sent, err := record(server.Addr, func() error {
		client.Must(create...)
		client.Must(use...)
		client.Must("PING")
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	l := library{reply: ":#\r\n", fillReply: "+OK\r\n"}
	want := workload{setup: [][]string{{"SCRIPT", "LOAD", script}}, fill: request{command: create, reply: l.fillReply}, measured: request{command: use, reply: l.reply}}
	if got, err := l.replay(sent); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v from %q", got, err, sent)
	}
	if _, err := l.replay(sent[:1]); err == nil {
		t.Error("a library that sent no script was accepted")
	}
}
