package commands

import (
	"strings"
	"testing"
	"time"
)

// listenTo returns a function that compares the keys of the events of a name since it was last called.
func listenTo(t *testing.T, e *Engine, name string) (expect func(keys string)) {
	c := newTestClient(t, e)
	channel := "__keyevent@0__:" + name
	c.do("SUBSCRIBE " + channel)
	return func(want string) {
		t.Helper()
		var keys []string
		for _, message := range strings.Split(string(c.replies), channel+"\r\n")[1:] {
			keys = append(keys, strings.Fields(message)[1])
		}
		c.replies = nil
		if got := strings.Join(keys, " "); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestExpiryIsAnnouncedOnceHoweverItIsNoticed(t *testing.T) {
	e := newTestEngine(t, "--notify-keyspace-events", "Exn", "--test-clock", "yes")
	c, expired := newTestClient(t, e), listenTo(t, e, "expired")
	c.do("SET read 1 PX 5\nSET replaced 1 PX 5\nCL.THROTTLE limiter 1 1 1\nSET swept 1 EX 5")
	created := listenTo(t, e, "new")
	if err := e.inner().Host().Clock.Advance(2 * time.Second); err != nil {
		t.Fatal(err)
	}
	expired("")
	c.do("GET read\nGET read\nSET replaced 2\nCL.THROTTLE limiter 1 1 60")
	expired("read replaced limiter")
	created("replaced limiter")
	c.do("CL.CLOCK ADVANCE 4000")
	expired("swept")
}

func TestEvictionIsAnnounced(t *testing.T) {
	e := newTestEngine(t, "--notify-keyspace-events", "Ee", "--maxmemory-policy", "volatile-ttl")
	c, evicted := newTestClient(t, e), listenTo(t, e, "evicted")
	c.do("SET victim 1 EX 100\nCONFIG SET maxmemory 1\nSET other 1")
	evicted("victim")
}
