package commands

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

func TestMessagesReachChannelAndPatternSubscribers(t *testing.T) {
	e := newTestEngine(t)
	listener, publisher := newTestClient(t, e), newTestClient(t, e)
	listener.expect("SUBSCRIBE news\nPSUBSCRIBE n*", "*3 $9 subscribe $4 news :1 *3 $10 psubscribe $2 n* :2")
	publisher.expect("PUBLISH news hi\nPUBLISH other hi\nPUBSUB NUMSUB news", ":2 :0 *2 $4 news :1")
	listener.expect("PING", "*3 $7 message $4 news $2 hi *4 $8 pmessage $2 n* $4 news $2 hi *2 $4 pong $0")
	listener.Close()
	publisher.expect("PUBLISH news hi\nPUBSUB CHANNELS\nPUBSUB NUMPAT", ":0 *0 :0")
}

func TestASlowSubscriberIsCutOffAtItsLimits(t *testing.T) {
	e := newTestEngine(t, "--client-output-buffer-limit", "pubsub 10kb 2kb 60")
	publisher, message := newTestClient(t, e), "PUBLISH c "+strings.Repeat("x", 1000)+"\n"
	for name, overload := range map[string]func(){
		"hard": func() { publisher.do(strings.Repeat(message, 100)) },
		"soft": func() { _ = e.AdvanceClock(61 * time.Second); publisher.do(message) },
	} {
		slow := newTestClient(t, e)
		slow.do("SUBSCRIBE c")
		publisher.do(strings.Repeat(message, 3))
		if slow.aborted {
			t.Errorf("%s: cut off too early", name)
		}
		overload()
		if !slow.aborted || slow.Unsent() > 11<<10 {
			t.Errorf("%s: aborted is %v, with %d bytes unsent", name, slow.aborted, slow.Unsent())
		}
	}
	if info := publisher.do("INFO stats"); !strings.Contains(info, "client_output_buffer_limit_disconnections:2") {
		t.Error(info)
	}
}

// A countedClient notes each time that something is queued for it.
type countedClient struct {
	*testClient
	writes int
}

func (c *countedClient) Queue(pushes []byte) {
	c.writes++
	c.Send(pushes)
}

func TestARunOfMessagesTakesOneWriteForEachSubscriber(t *testing.T) {
	e := newTestEngine(t)
	var listeners []*countedClient
	for range 200 {
		listener := &countedClient{testClient: &testClient{t: t}}
		listener.Session = e.NewSession(listener)
		t.Cleanup(listener.Close)
		listener.do("SUBSCRIBE c")
		listener.writes = 0
		listeners = append(listeners, listener)
	}
	var requests, want []string
	for i := range 32 {
		requests = append(requests, fmt.Sprintf("PUBLISH c %02d", i))
		want = append(want, fmt.Sprintf("*3 $7 message $1 c $2 %02d", i))
	}
	newTestClient(t, e).do(strings.Join(requests, "\n"))
	for _, listener := range listeners {
		if listener.writes != 1 {
			t.Fatalf("%d writes", listener.writes)
		}
		listener.expect("", strings.Join(want, " "))
	}
}

func TestAMessageComesBeforeTheRepliesToLaterRequests(t *testing.T) {
	e := newTestEngine(t)
	listener := newTestClient(t, e)
	listener.do("SUBSCRIBE c")
	e.inner().Table().Add(&command{Name: "meanwhile", Arity: 1, Run: func(c *call) error {
		var elsewhere sync.WaitGroup
		elsewhere.Go(func() { listener.expect("UNSUBSCRIBE", "*3 $7 message $1 c $2 hi *3 $11 unsubscribe $1 c :0") })
		elsewhere.Wait()
		return c.OK()
	}}, "server")
	newTestClient(t, e).expect("PUBLISH c hi\nMEANWHILE", ":1 +OK")
	listener.expect("PING", "+PONG")
}

func newTracker(t *testing.T, e *Engine, options string) *testClient {
	c := newTestClient(t, e)
	c.do("HELLO 3")
	c.expect("CLIENT TRACKING ON "+options, "+OK")
	return c
}

const invalidatesK = ">2 $10 invalidate *1 $1 k"

func TestEveryKindOfChangeInvalidatesOnce(t *testing.T) {
	for _, c := range []struct{ setup, read, change, want string }{
		{"SET k v", "GET k", "SET k w\nSET k x", invalidatesK},
		{"", "BF.EXISTS k a", "BF.ADD k a", invalidatesK},
		{"BF.ADD k a", "BF.EXISTS k b", "BF.ADD k b", invalidatesK},
		{"BF.ADD k a", "BF.EXISTS k b", "BF.ADD k a", ""},
		{"", "GET k", "CL.THROTTLE k 1 1 1", invalidatesK},
		{"SET k v EX 1", "GET k", "CL.CLOCK ADVANCE 1000", invalidatesK},
		{"SET k v", "MGET j k", "RENAME k other", invalidatesK},
		{"", "GET k", "FLUSHALL\nSET k v", ">2 $10 invalidate _"},
	} {
		e := newTestEngine(t, "--test-clock", "yes")
		writer := newTestClient(t, e)
		writer.do(c.setup)
		tracker := newTracker(t, e, "")
		tracker.do(c.read)
		writer.do(c.change)
		tracker.expect("", c.want)
	}
}

func TestAnInvalidationNeverOvertakesTheValueItIsAbout(t *testing.T) {
	e := newTestEngine(t)
	writer := newTestClient(t, e)
	e.inner().Table().Add(&command{Name: "meanwhile", Arity: 1, Run: func(c *call) error {
		var elsewhere sync.WaitGroup
		elsewhere.Go(func() { writer.do("SET k v") })
		elsewhere.Wait()
		return c.OK()
	}}, "server")
	newTracker(t, e, "").expect("GET k\nMEANWHILE", "_ +OK "+invalidatesK)
}

func TestTrackingModes(t *testing.T) {
	for _, c := range []struct{ options, script, want string }{
		{"OPTIN", "GET k\nSET k v", "_ +OK"},
		{"OPTIN", "CLIENT CACHING YES\nGET j\nGET k\nSET k v", "+OK _ _ +OK"},
		{"OPTIN", "CLIENT CACHING YES\nMULTI\nPING\nGET k\nEXEC\nSET k v", "+OK +OK +QUEUED +QUEUED *2 +PONG _ +OK " + invalidatesK},
		{"OPTOUT", "CLIENT CACHING NO\nGET k\nSET k v", "+OK _ +OK"},
		{"NOLOOP", "GET k\nSET k v", "_ +OK"},
		{"BCAST PREFIX k", "SET j v\nSET k v", "+OK +OK " + invalidatesK},
	} {
		newTracker(t, newTestEngine(t), c.options).expect(c.script, c.want)
	}
}

func TestTheTrackingTableIsBounded(t *testing.T) {
	e := newTestEngine(t, "--tracking-table-max-keys", "10")
	tracker, invalidations := newTracker(t, e, ""), 0
	for i := range 100 {
		invalidations += strings.Count(tracker.do(fmt.Sprint("GET ", i)), "invalidate")
	}
	if invalidations != 90 {
		t.Errorf("%d keys invalidated", invalidations)
	}
	testkit.ExpectParts(t, tracker.do("INFO stats"), "tracking_total_keys:10\r")
}
