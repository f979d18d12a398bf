package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/overview"
)

func TestHTTPKnowsKeysOfSeen(t *testing.T) {
	s := runWithHTTP(t, "--test-clock", "yes", "--repl-diskless-sync-delay", "0")
	s.Must("CL.CLOCK", "FREEZE")
	replica := runReplicaOf(s)
	replica.awaitStatus("the link", func(o overview.Snapshot) bool { return o.LinkUp })
	s.Must("CL.SEEN", "private\xff\"", "600000", "1e-9", "ITEMS", "a", "b", "c", "a")
	s.Must("CL.CLOCK", "ADVANCE", "1000")
	s.expectLookup("private\xff\"", `"outcome":"found"`, `"windowMs":600000,"errorRate":1e-9,"items":3,`, `"resetAfterMs":599000`)
	for _, end := range []string{"1", "2"} {
		s.Must("CL.SEEN", strings.Repeat("long", 100)+end, "600000", "0.01", "ITEMS", "a")
	}
	replica.awaitStatus("the keys", func(o overview.Snapshot) bool { return o.Data != nil && len(o.Data.SeenKeys) == 3 })
	if counts := replica.status().Seen; counts != (overview.SeenCounts{}) {
		t.Errorf("the replica has counted %+v", counts)
	}

	s.Must("CONFIG", "SET", "bf-max-filter-size", "1")
	s.Ask("CL.SEEN", "new", "600000", "0.01", "ITEMS", "a")
	s.expect("GET /metrics", nil, http.StatusOK,
		`cellserver_seen_key_items{db="0",key="private\\xff\""} 3`, `cellserver_seen_key_size_bytes{db="0",key="longlong`)
	s.Must("CONFIG", "SET", "requirepass", "secret")
	open := s.expect("GET /metrics", nil, http.StatusOK, "cellserver_seen_keys_incomplete 0\n",
		`cellserver_seen_items_total{result="new"} 5`+"\n", `cellserver_seen_items_total{result="seen"} 1`+"\n",
		`cellserver_seen_errors_total{cause="oom"} 0`+"\n", `cellserver_seen_errors_total{cause="size"} 1`+"\n")
	if strings.Contains(open, "private") {
		t.Errorf("a name got out:\n%s", open)
	}
}

func testPageShowsKeysOfSeen(t *testing.T, b *browser) {
	const markup = `<img src=x onerror="document.body.remove()">`
	s := runWithHTTP(t, "--test-clock", "yes")
	s.Must("CL.CLOCK", "FREEZE")
	b.open(s.address)
	b.awaitVerdict("good", "Ready")
	b.await(`document.getElementById("seen").hidden`, "true")

	s.Must("CL.SEEN", markup, "5400000", "1e-9", "ITEMS", "a", "b", "a")
	s.Must("CL.SEEN", strings.Repeat("long", 100), "1500", "0.001", "ITEMS", "a")
	s.Must("CONFIG", "SET", "bf-max-filter-size", "1")
	s.Ask("CL.SEEN", "new", "1000", "0.01", "ITEMS", "a")
	b.awaitText("#seen", "3 new, 1 seen before", "Calls that failed: 1 because a key had reached bf-max-filter-size.",
		markup+" 0 90 min 1e-9 2 ", "long… 0 1,500 ms 0.001 1 ")
	b.lookUp(markup)
	b.awaitText("#lookup-outcome", markup, "a key of CL.SEEN.")
	b.awaitText("#subject-seen", markup+" 0 90 min 1e-9 2 ", "in 90 min")
	b.resize(360)
	b.await(cellsOutOfSight, "<>")

	s.Must("FLUSHALL")
	b.awaitText("#seen-note", "There are no such keys now.")
	b.lookUp(markup)
	b.await(`document.getElementById("subject-seen").hidden`, "true")
}
