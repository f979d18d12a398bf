package peer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/commands"
	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
	"github.com/cellserver/cellserver/internal/config"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/door/server"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/limit"
	"github.com/cellserver/cellserver/internal/slot"
	"github.com/cellserver/cellserver/internal/vfs"
)

// A testCluster is three primaries in this process, which have the keys b, c and a. The first forwards.
type testCluster struct {
	*Forwarder
	t      testing.TB
	nodes  []*testNode
	layout *layout.Layout
}

type testNode struct {
	*engine.Engine
	conn testkit.Conn
	addr string
	term layout.Term
	stop func()
}

// A greeter stands in for the protocol.
type greeter struct{ engine.Member }

func (greeter) Answer(context.Context, ownership.Request) (ownership.Reply, error) {
	return ownership.Reply{}, nil
}
func (greeter) Leave() func()            { return func() {} }
func (greeter) Health() ownership.Health { return ownership.Health{} }

func newTestCluster(t testing.TB) *testCluster {
	c := &testCluster{t: t, layout: new(layout.Layout)}
	for _, slots := range []slot.Set{slot.Between(0, 4999), slot.Between(5000, 9999), slot.Between(10000, slot.Count-1)} {
		n := startNode(t)
		self := n.View().Self
		c.nodes = append(c.nodes, n)
		c.layout.Nodes = append(c.layout.Nodes, layout.Node{ID: self.Node, Run: self.Run, Place: placeOf(n.addr)})
		c.layout.Shards = append(c.layout.Shards, layout.Shard{ID: self.Node, Slots: slots, Primary: self})
	}
	c.tell(0, 1, 2)
	c.Forwarder = &Forwarder{Node: c.nodes[0].Engine, Settings: c.nodes[0].Host().Settings}
	t.Cleanup(c.Close)
	return c
}

func listen(t testing.TB) net.Listener {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func placeOf(addr string) layout.Place {
	return layout.Place{IP: "127.0.0.1", Port: int64(netip.MustParseAddrPort(addr).Port())}
}

func startNode(t testing.TB) *testNode {
	// Nothing here connects to etcd.
	settings, err := config.FromFlags([]string{"--cluster-etcd", "http://127.0.0.1:1", "--appendonly", "no", "--save", "", "--client-query-buffer-limit", "1mb"})
	files := vfs.NewMemory()
	if err != nil || files.MkdirAll(settings.Dir) != nil {
		t.Fatal(err)
	}
	host := commands.Host{Settings: config.NewStore(settings), Clock: new(clock.Clock), Log: slog.New(slog.DiscardHandler), Files: files}
	host.Clock.Freeze()
	listener := listen(t)
	ctx, cancel := context.WithCancel(context.Background())
	running := server.Start(ctx, []net.Listener{listener}, host)
	<-running.Loaded
	n := &testNode{Engine: (*engine.Engine)(running.Engine), addr: listener.Addr().String()}
	n.stop = sync.OnceFunc(func() {
		cancel()
		_ = running.Wait()
	})
	t.Cleanup(n.stop)
	n.SetMember(greeter{})
	n.term.SetEnd(layout.Forever)
	n.conn = testkit.Connect(t, n.addr)
	return n
}

// tell gives some of the nodes the layout as it now is.
func (c *testCluster) tell(nodes ...int) {
	for _, i := range nodes {
		n, state := c.nodes[i], &layout.State{Layout: c.layout.Next(), Leases: map[string]layout.Lease{"standby": 1}}
		self := n.View().Self
		n.Assume(&layout.View{State: state, Self: self, Mine: state.LedBy(self), Term: &n.term}, nil)
	}
}

// hold has a node hold the slot of a key, until it is next told the layout.
func (c *testCluster) hold(node int, key string) {
	view := *c.nodes[node].View()
	view.Held.Add(slot.Of([]byte(key)))
	c.nodes[node].Assume(&view, nil)
}

func (c *testCluster) move(key string, to int) {
	var moved slot.Set
	moved.Add(slot.Of([]byte(key)))
	for i := range c.layout.Shards {
		c.layout.Shards[i].Slots = c.layout.Shards[i].Slots.Without(moved)
	}
	c.layout.Shards[to].Slots = c.layout.Shards[to].Slots.With(moved)
}

// addStandby gives the last shard a replica that could take over.
func (c *testCluster) addStandby() {
	c.layout.Shards[2].Synced = []layout.Process{{Node: "standby", Run: "standby"}}
	c.tell(0)
}

// loseLastNode gives its slots to the second.
func (c *testCluster) loseLastNode() {
	c.move("a", 1)
	c.layout.Shards = c.layout.Shards[:2]
	c.tell(1, 0)
}

// reachLastNodeAt has the first node look for the last at another address.
func (c *testCluster) reachLastNodeAt(addr string) {
	c.layout.Nodes[2].Place = placeOf(addr)
	c.tell(0)
}

const plenty = 1 << 20

func charges(keys ...string) (questions []limit.Question) {
	for _, key := range keys {
		questions = append(questions, limit.Question{Key: []byte(key), Limit: plenty, Period: time.Hour, Cost: 1})
	}
	return questions
}

// count charges the keys, and tells what each has counted, or its error.
func (c *testCluster) count(ctx context.Context, keys ...string) string {
	questions := charges(keys...)
	err := c.Decide(ctx, questions)
	var counts []string
	var first error
	for _, q := range questions {
		clear(q.Key) // as a caller may
		if first = cmp.Or(first, q.Err); q.Err != nil {
			counts = append(counts, q.Err.Error())
		} else {
			counts = append(counts, fmt.Sprint(plenty-q.Answer.Remaining))
		}
	}
	if !errors.Is(err, first) {
		c.t.Errorf("Decide returns %v, but the first error is %v", err, first)
	}
	return strings.Join(counts, " ")
}

func (c *testCluster) expect(want string, keys ...string) {
	c.t.Helper()
	if got := c.count(c.t.Context(), keys...); got != want {
		c.t.Errorf("%s: got %s, want %s", keys, got, want)
	}
}

// expectLater returns what waits for the outcome.
func (c *testCluster) expectLater(want string, keys ...string) (wait func()) {
	var asking sync.WaitGroup
	asking.Go(func() { c.expect(want, keys...) })
	return asking.Wait
}

func (c *testCluster) await(what string, isSo func() bool) {
	c.t.Helper()
	testkit.WaitUntil(c.t, what, isSo)
}

// awaitRequest returns when the node has answered a forwarder since its statistics were reset.
func (c *testCluster) awaitRequest(node int) {
	c.await("a request comes", func() bool {
		return strings.Contains(c.nodes[node].conn.Must("INFO", "commandstats").Text, "cl.peer|decide")
	})
}

// queued counts the parcels that wait for a connection.
func (c *testCluster) queued() (count int) {
	c.lock.Lock()
	links := slices.Collect(maps.Values(c.links))
	c.lock.Unlock()
	for _, l := range links {
		l.lock.Lock()
		count += len(l.queue)
		l.lock.Unlock()
	}
	return count
}

// peers counts the connections that other nodes have to this one.
func (n *testNode) peers() int { return strings.Count(n.conn.Must("CLIENT", "LIST").Text, "\n") - 1 }
