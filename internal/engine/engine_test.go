package engine

import (
	"testing"
)

func TestAClosedSessionLeavesNoWatch(t *testing.T) {
	e := newTestEngine(t, keyRow("guard", 0, func(c *Call) error {
		c.Cmd.KeyIndexes(c.Args, func(i int) { c.Watch(c.Key(i)) })
		return c.OK()
	}))
	s := e.NewSession(new(testConn))
	s.Serve([]byte("GUARD a b a\n"))
	if s.watch.Len() != 2 {
		t.Errorf("watching %d keys", s.watch.Len())
	}
	s.Close()
	if s.watch.Len() != 0 {
		t.Error("still watching")
	}
}

func TestTrackingForgetsClientsThatHaveLeft(t *testing.T) {
	e := newTestEngine(t, keyRow("read", ReadOnly, (*Call).OK))
	track := func() *Session {
		s := e.NewSession(new(testConn))
		s.StartTracking(new(TrackingOptions))
		s.Serve([]byte("READ k\n"))
		return s
	}
	defer track().Close()
	for range 100 {
		track().Close()
	}
	if ids, _ := e.tracking.readers.get([]byte("k")); len(ids) == 0 || len(ids) > 4 {
		t.Errorf("remembered: %v", ids)
	}
}

func TestOverviewIsUnreadyWhileLoading(t *testing.T) {
	e := newTestEngine(t)
	if s := e.Overview(false); s.Unready != "" {
		t.Errorf("got %+v", s)
	}
	e.phase.Store(loadingData)
	if s := e.Overview(true); s.Unready != "loading the data" || !s.Loading || s.Data != nil {
		t.Errorf("got %+v", s)
	}
}
