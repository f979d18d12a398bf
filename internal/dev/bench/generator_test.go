//go:build linux

package main

import (
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestGeneratorAgainstRedis(t *testing.T) {
	server := testkit.RunRedis(t)
	client := testkit.Connect(t, server.Addr)
	g, err := newGenerator(netip.MustParseAddrPort(server.Addr), 3)
	if err != nil {
		t.Fatal(err)
	}
	defer g.close()
	nextKey, _ := workload{}.keyOrder(1)

	const count = 1001
	for _, p := range []pace{{pipeline: 1}, {pipeline: 32}, {rate: 1_000_000}} {
		client.Must("FLUSHALL")
		seen, err := g.run(load{newRequest("INCR {key}", ":1\r\n"), nextKey, p, count, time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		if keys := client.Must("DBSIZE").Int; seen.requests != count || seen.latency.total != count || keys != count {
			t.Errorf("%+v: %d requests, %d replies and %d keys, want %d", p, seen.requests, seen.latency.total, keys, count)
		}
	}

	_, err = g.run(load{newRequest("NOSUCH {key}", "+OK\r\n"), nextKey, pace{pipeline: 1}, 1, time.Minute})
	if err == nil || !strings.Contains(err.Error(), "unknown command") {
		t.Errorf("got %v, want the server's error", err)
	}
}
