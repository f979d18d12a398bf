package commands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/overview"
)

func expectSeenCounts(t *testing.T, e *Engine, want overview.SeenCounts) {
	t.Helper()
	if got := e.Overview(false).Seen; got != want {
		t.Errorf("the counts are %+v, and should be %+v", got, want)
	}
}

func TestRecordedItemsAreCountedByTheirAnswer(t *testing.T) {
	c := newLoneClient(t)
	c.do("CL.SEEN k 600000 1e-9 ITEMS a b a\nMULTI\nCL.SEEN k 600000 1e-9 ITEMS b c\nEXEC")
	want := overview.SeenCounts{New: 3, Seen: 2}
	expectSeenCounts(t, c.engine, want)

	c.do("CL.SEEN k 600000 1e-9 PEEK ITEMS a z\nCL.SEEN k 0 1e-9 ITEMS a\nCONFIG RESETSTAT")
	c.expect("CL.SEENAT other 4000000000000000000 600000 1e-9 7 0123456789abcdef", "+OK")
	expectSeenCounts(t, c.engine, want)
}

func TestRefusedSightingsAreCountedByCause(t *testing.T) {
	c := newLoneClient(t)
	c.do("CL.SEEN k 600000 1e-9 ITEMS a\nCONFIG SET bf-max-filter-size 1")
	testkit.ExpectParts(t, c.do("CL.SEEN k 600000 1e-9 ITEMS a b c"), "bf-max-filter-size")
	c.do("CONFIG SET maxmemory 1")
	testkit.ExpectParts(t, c.do("CL.SEEN k 600000 1e-9 ITEMS b\nCL.SEEN l 600000 1e-9 ITEMS b"), "-OOM")
	expectSeenCounts(t, c.engine, overview.SeenCounts{New: 1, FailedForMemory: 2, FailedForSize: 1})
}

func TestAScriptsSightingsAreCountedOnce(t *testing.T) {
	const record = "redis.pcall('cl.seen', 'k', 600000, '1e-9', 'items', 'a', 'a')"
	s := newTrialServer(t)
	s.onlyInUndoneRun(record)
	expectSeenCounts(t, s.engine, overview.SeenCounts{})
	s.ask("EVAL", record+undo, "1", "k")
	s.ask("EVAL", record, "1", "k")
	s.expectRuns("alone:2 undone_by_command:2")
	want := overview.SeenCounts{New: 1, Seen: 3}
	expectSeenCounts(t, s.engine, want)

	s.do("DEL k\nCONFIG SET bf-max-filter-size 1")
	s.onlyInUndoneRun(record)
	expectSeenCounts(t, s.engine, want)
}

func TestOverviewListsTheLargestKeysOfSeenBesideTheFilters(t *testing.T) {
	c := newLoneClient(t)
	c.do("SELECT 3\nBF.ADD filter item")
	for i := range 100 {
		c.do(fmt.Sprintf("CL.SEEN small%d 600000 0.01 ITEMS a", i))
	}
	if c.engine.Overview(true).Data.MoreSeenKeys {
		t.Error("some keys are said to be left out")
	}
	request := strings.Fields("CL.SEEN large 600000 1e-9 ITEMS")
	for i := range 1000 {
		request = append(request, fmt.Sprint(i))
	}
	c.ask(request...)
	data := c.engine.Overview(true).Data
	if len(data.SeenKeys) != 100 || !data.MoreSeenKeys || len(data.Filters) != 1 || data.MoreFilters {
		t.Fatalf("got %+v", data)
	}
	got := data.SeenKeys[0]
	if got.Key != "large" || got.DB != 3 || got.Items != 1000 || got.Size <= data.SeenKeys[1].Size {
		t.Errorf("the largest is %+v", got)
	}
	testkit.ExpectParts(t, c.do("CL.INFO large"), fmt.Sprintf("bytes\r\n:%d\r\n", got.Size))
}
