package engine

import (
	"sync"
	"testing"
)

// The bounds in this file are over ten standard deviations wide, so chance does not fail them.

func TestSamplesStandForAllCallsHoweverBriefAMetersLife(t *testing.T) {
	const calls = 1_000_000
	for _, life := range []int{1, 2, 10, 100, calls} {
		var weights int64
		for range calls / life {
			var m meter
			for range life {
				weights += m.sampleWeight()
			}
		}
		if weights < calls*0.9 || weights > calls*1.1 {
			t.Errorf("with %d calls to a meter, the samples stand for %d of %d", life, weights, calls)
		}
	}
}

func TestBatchesAreTimedThoughThePoolKeepsNone(t *testing.T) {
	const batches = 250 * timedEvery
	table := NewTable()
	table.Add(&Command{Name: "nothing", Arity: 1, Flags: Fast, Run: func(c *Call) error { return c.ReplyInt(0) }}, "test")
	e := New(newTestHost(t, "--http-port", "1"), table)
	session := e.NewSession(new(testConn))
	for range batches {
		e.batches = sync.Pool{New: e.batches.New}
		session.Serve([]byte("nothing\r\n"))
	}
	if timed := e.batchTimes.Read().Count; timed < 90 || timed > 450 {
		t.Errorf("%d of %d batches were timed", timed, batches)
	}
}
