package commands

import (
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestLCSHasRedissLimitInLessMemory(t *testing.T) {
	c := newLoneClient(t)
	c.do("SETRANGE a 8190 x\nSETRANGE b 16382 y")
	if allocated := testkit.AllocatedBy(func() { c.expect("LCS a b LEN", ":8190") }); allocated > 20*megabyte {
		t.Errorf("%d bytes allocated", allocated)
	}
	c.expect("APPEND b y\nLCS a b LEN", ":16384 -ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len")
}

func TestALongLCSWorksWhereItMustKeepItsLocks(t *testing.T) {
	e := newTestEngine(t)
	c, tracker := newTestClient(t, e), newTracker(t, e, "")
	c.do("SETRANGE k 1000 x\nSETRANGE other 2000 y")
	c.expect("MULTI\nLCS k other LEN\nEXEC", "+OK +QUEUED *1 :1000")
	tracker.expect("LCS k other LEN", ":1000")
	c.do("DEL k")
	tracker.expect("", invalidatesK)
}
