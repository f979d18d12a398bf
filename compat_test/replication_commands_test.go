package compat_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// replicatesEveryCommand has each family work on its own keys, so that its commands find something to change.
func (p program) replicatesEveryCommand(t *testing.T) {
	for _, direction := range []string{"from Redis", "to Redis"} {
		parallel(t, direction, func(t *testing.T) {
			g := newGenerator(*seedFlag)
			primary, replica := p.newFolder(t).startRedis(promptRedis), p.start(t, "")
			if direction == "to Redis" {
				primary, replica = replica, primary
			}
			replica.follow(primary)
			for _, f := range families() {
				if f.name == "transactions" || f.name == "connection" {
					continue
				}
				primary.writeRandom(g, append(f.templates, template{syntax: "SET <key> <value>"}))
				replica.mirrors("after the commands on "+f.name, primary)
				latecomer := p.newFolder(t).startRedis("")
				latecomer.follow(primary)
				latecomer.mirrors("in a snapshot of "+f.name, primary)
				latecomer.Kill()
				primary.Must("FLUSHDB")
				primary.Must("FLUSHALL")
			}
			primary.hasRunEveryWrite()
			primary.servesWaiters()
			replica.mirrors("after serving waiters", primary)
			replica.passesOnShardMessages(primary)
		})
	}
}

func (r running) hasRunEveryWrite() {
	r.t.Helper()
	// DUMP's payloads differ between the servers, so TestDumpAndRestoreBothWays has RESTORE.
	stats := r.Must("INFO", "commandstats").Text
	docs := documented(r.Must("COMMAND", "DOCS"))
	for _, name := range r.Must("COMMAND", "LIST", "FILTERBY", "ACLCAT", "write").Texts() {
		isServed := slices.Contains(strings.Fields(servedGroups), field(docs[name], "group").Text) && !slices.Contains(strings.Fields(leftOut), name)
		if isServed && name != "restore" && !strings.Contains(stats, "cmdstat_"+name+":") {
			r.t.Errorf("no template has %s", name)
		}
	}
}

func (r running) servesWaiters() {
	r.t.Helper()
	waits := []string{"BLPOP jobs 0", "BRPOP none jobs 0", "BLMOVE jobs claimed LEFT RIGHT 0", "BRPOPLPUSH jobs claimed 0",
		"BLMPOP 0 1 jobs RIGHT COUNT 2", "BZPOPMIN due 0", "BZPOPMAX due 0", "BZMPOP 0 1 due MIN COUNT 2"}
	for _, line := range waits {
		if err := testkit.Connect(r.t, r.Addr).SendRaw([]byte(line + "\r\n")); err != nil {
			r.t.Fatal(err)
		}
	}
	r.await("blocked_clients:" + strconv.Itoa(len(waits)))
	r.Must("SELECT", "0")
	r.Must(strings.Fields("RPUSH jobs a b c d e f g h")...)
	r.Must(strings.Fields("ZADD due 1 a 2 b 3 c 4 d 5 e")...)
	r.says(":2", "LLEN", "jobs")
	r.says(":1", "ZCARD", "due")
}

func (r running) passesOnShardMessages(primary running) {
	r.t.Helper()
	listener := testkit.Connect(r.t, r.Addr)
	listener.Must("SSUBSCRIBE", "news")
	primary.Must("SPUBLISH", "news", "passed on")
	if message, err := listener.Receive(); err != nil || !slices.Equal(message.Texts(), []string{"smessage", "news", "passed on"}) {
		r.t.Errorf("%q, %v", message.Wire, err)
	}
	primary.Must("SET", "after", "the message")
	r.mirrors("after SPUBLISH", primary)
}
