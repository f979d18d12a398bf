package commands

import (
	"bytes"
	"context"
	"errors"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/keyspace"
)

// A testNode is the primary of the lower half of the slots, which has b. Another node has a.
type testNode struct {
	*testClient
	inner *engine.Engine
	view  layout.View
	now   time.Duration
}

const termEnd = time.Second

func newTestNode(t *testing.T) *testNode {
	e := newTestEngine(t, "--cluster-etcd", "http://127.0.0.1:1")
	n := &testNode{testClient: newTestClient(t, e), inner: e.inner()}
	self, other := n.inner.View().Self, layout.Process{Node: "other", Run: "run"}
	l := &layout.Layout{
		Nodes:  []layout.Node{{ID: self.Node, Run: self.Run}, {ID: other.Node, Run: other.Run, Place: layout.Place{IP: "192.0.2.1", Port: 7000}}},
		Shards: []layout.Shard{{Slots: slot.Between(0, 8191), Primary: self}, {Slots: slot.Between(8192, slot.Count-1), Primary: other}},
	}
	n.view = layout.View{State: &layout.State{Layout: l}, Self: self, Mine: &l.Shards[0], Term: &layout.Term{Now: func() time.Duration { return n.now }}}
	n.view.Term.SetEnd(termEnd)
	n.assume()
	return n
}

func (n *testNode) assume() {
	view := n.view
	n.inner.Assume(&view, nil)
}

// giveAway moves b's slot to the other node.
func (n *testNode) giveAway() {
	l := n.view.Next()
	l.Shards[0].Slots, l.Shards[1].Slots = slot.Between(0, 99), slot.Between(100, slot.Count-1)
	n.view.State, n.view.Mine, n.view.Held = &layout.State{Layout: l}, &l.Shards[0], slot.Set{}
	n.assume()
}

func (n *testNode) decide(key string) error {
	return n.inner.Decide(context.Background(), []limit.Question{{Key: []byte(key), Limit: 1, Period: time.Second, Cost: 1}})
}

func TestNothingIsServedAfterTheTerm(t *testing.T) {
	n := newTestNode(t)
	n.expect("SET b 1", "+OK")
	n.now = termEnd
	n.expect("GET b", "-CLUSTERDOWN The cluster is down")
	n.expect("GET a", "-MOVED 15495 192.0.2.1:7000")
	testkit.ExpectParts(t, n.ask("EVAL", "return redis.call('del', 'b')", "0").Text, "while the cluster is down")
	if err := n.decide("b"); err == nil {
		t.Error("another door still decides")
	}
	n.view.Term.SetEnd(2 * termEnd)
	n.expect("GET b", "$1 1")
}

func TestAPrimaryThatHasRestartedDoesNotSendClientsToItself(t *testing.T) {
	n := newTestNode(t)
	n.view.Self.Run, n.view.Mine, n.view.Term = "the next", nil, nil
	n.assume()
	n.expect("GET b", "-CLUSTERDOWN The cluster is down")
}

func TestAFencedPrimaryLetsBlockedClientsGo(t *testing.T) {
	n := newTestNode(t)
	n.expect("BLPOP b 0", "")
	n.view.Fenced = true
	n.assume()
	<-n.woken
	n.expect("", "-CLUSTERDOWN The cluster is down")
}

func TestAWriteThatOutlivesTheTermIsNotAcknowledged(t *testing.T) {
	for _, request := range []string{"SET b 1", "EVAL return(redis.call('set','b',1)) 0"} {
		n := newTestNode(t)
		onEffects((*Engine)(n.inner), func(keyspace.Effects) { n.now = termEnd })
		if _, open := n.Serve(asArray(request)); open || len(n.replies) > 0 {
			t.Errorf("%s is answered %q", request, n.replies)
		}
	}
}

func TestHeldRequestsLearnHowTheMoveEnded(t *testing.T) {
	for want, end := range map[string]func(*testNode){
		":1":                               func(n *testNode) { n.view.Held = slot.Set{}; n.assume() },
		"-MOVED 3300 192.0.2.1:7000":       (*testNode).giveAway,
		"-CLUSTERDOWN The cluster is down": func(n *testNode) { n.view.Overdue = true; n.assume() },
	} {
		n := newTestNode(t)
		n.view.Held = slot.Between(3000, 4000)
		n.assume()
		n.expect("INCR c", ":1")
		n.expect("INCR b", "")
		end(n)
		<-n.woken
		n.expect("", want)
	}
}

func TestATransactionIsSentOnIfItsSlotMovesMeanwhile(t *testing.T) {
	n := newTestNode(t)
	n.expect("MULTI\r\nINCR b", "+OK +QUEUED")
	n.giveAway()
	n.expect("EXEC\r\nEXEC", "-MOVED 3300 192.0.2.1:7000 -ERR EXEC without MULTI")
}

func TestArrivingKeysAreHiddenAndTakenOnlyDuringTheTerm(t *testing.T) {
	n := newTestNode(t)
	importer := n.inner.NewImporter(n.view.Term)
	apply := func(line string) error {
		defer importer.Release()
		return importer.Apply(context.Background(), bytes.Fields([]byte(line)))
	}
	if err := errors.Join(apply("SET a 1"), apply("BF.RESERVE {a}f 0.01 1 NONSCALING"), apply("BF.MADD {a}f x y")); err != nil {
		t.Fatal(err)
	}
	n.expect("DBSIZE\r\nKEYS *\r\nCLUSTER COUNTKEYSINSLOT 15495\r\nCLUSTER GETKEYSINSLOT 15495 1", ":0 *0 :0 *0")
	for _, line := range []string{"BF.LOADCHUNK {a}g 9 x", "LPUSH a 1", "GET a", "NOTHING", "SET a"} {
		if apply(line) == nil {
			t.Errorf("%s has passed unnoticed", line)
		}
	}
	n.view.Term = new(layout.Term)
	n.assume()
	if err := apply("SET a 2"); !errors.Is(err, engine.ErrTermEnded) {
		t.Errorf("in the next term: %v", err)
	}
}

func TestThePrimaryOfANewShardDropsItsOldKeysAtOnce(t *testing.T) {
	n := newTestNode(t)
	n.expect("SET b 1", "+OK")
	effects := captureEffects((*Engine)(n.inner))
	n.view.Mine, n.view.Term = &layout.Shard{Primary: n.view.Self}, new(layout.Term)
	n.assume()
	testkit.ExpectParts(t, effects(), "FLUSHDB")
	if used := n.inner.Keyspace().Used(); used != 0 {
		t.Errorf("%d bytes are in use", used)
	}
}
