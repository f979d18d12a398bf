package peer

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/limit"
)

func TestEachQuestionIsDecidedOnceByItsOwner(t *testing.T) {
	c := newTestCluster(t)
	c.expect("1 1 1 2 2 3", "a", "b", "c", "a", "b", "a")
	c.nodes[1].conn.Must("SADD", "{c}set", "x")
	testkit.ExpectParts(t, c.count(t.Context(), "c", "{c}set", "a"), "2 "+c.nodes[1].addr+": WRONGTYPE", " 4")
	for i, want := range []struct{ allowed, failed int64 }{{2, 0}, {2, 1}, {4, 0}} {
		if n := c.nodes[i]; n.Overview(false).Allowed != want.allowed || n.FailedDecisions()["wrongtype"] != want.failed {
			t.Errorf("node %d has allowed %d, and failed %v", i, n.Overview(false).Allowed, n.FailedDecisions())
		}
	}
	if c.Forwarded() != 7 {
		t.Errorf("%d forwarded", c.Forwarded())
	}
}

// An idleNode leaves every question as it is.
type idleNode struct{ Node }

func (idleNode) Decide(context.Context, []limit.Question) error { return nil }

func TestOwnQuestionsAllocateNothing(t *testing.T) {
	f, questions := &Forwarder{Node: idleNode{newTestCluster(t).Node}}, charges("b", "{b}other")
	if allocations := testing.AllocsPerRun(100, func() { _ = f.Decide(t.Context(), questions) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestManyCallersShareFewConnections(t *testing.T) {
	const callers = 3000
	c := newTestCluster(t)
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			if err := c.Decide(t.Context(), charges("a", "c")); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	c.expect(fmt.Sprint(callers+1, callers+1), "a", "c")
	if info, _ := c.nodes[2].conn.Info("stats"); info["total_connections_received"] != fmt.Sprint(1+c.nodes[2].peers()) || c.nodes[2].peers() > connectionsPerLink {
		t.Errorf("%s connections, of which %d are peers now", info["total_connections_received"], c.nodes[2].peers())
	}
}

func TestALargeCallKeepsItsOrder(t *testing.T) {
	c := newTestCluster(t)
	for key, count := range map[string]int{"a": 2*limit.MaxQuestionsSent + 1, "{a}" + strings.Repeat("x", 100<<10): 30} {
		questions := charges(slices.Repeat([]string{key}, count)...)
		err := c.Decide(t.Context(), questions)
		for i, q := range questions {
			if err != nil || q.Answer.Remaining != int64(plenty-1-i) {
				t.Fatalf("question %d of %d: %+v, %v", i, count, q.Answer, err)
			}
		}
	}
}

func TestAHeldSlotDelaysNoOtherAndIsFollowed(t *testing.T) {
	c := newTestCluster(t)
	c.hold(2, "a")
	wait := c.expectLater("1 2", "a", "a")
	c.awaitRequest(2)
	c.expect("1", "d")
	c.move("a", 1)
	c.nodes[2].conn.Must("CONFIG", "RESETSTAT")
	c.tell(2, 1)
	c.awaitRequest(2) // which it answers with MOVED
	c.tell(0)
	wait()
	if c.Forwarded() != 3 || c.nodes[1].Overview(false).Allowed != 2 {
		t.Errorf("%d forwarded, and the new owner has allowed %d", c.Forwarded(), c.nodes[1].Overview(false).Allowed)
	}
}

// A hookedNode does something just before its first decision.
type hookedNode struct {
	Node
	once func()
}

func (n hookedNode) Decide(ctx context.Context, questions []limit.Question) error {
	n.once()
	return n.Node.Decide(ctx, questions)
}

func TestASlotThatLeavesThisNodeIsFollowed(t *testing.T) {
	for want, keys := range map[string][]string{"1 1 2": {"b", "f", "b"}, "1 1 1 2": {"b", "a", "f", "b"}} {
		c := newTestCluster(t)
		c.Node = hookedNode{c.Node, sync.OnceFunc(func() {
			c.move("b", 1)
			c.tell(0, 1)
		})}
		c.expect(want, keys...)
		for cause, count := range c.nodes[0].FailedDecisions() {
			if count != 0 {
				t.Errorf("%d failures are counted as %s", count, cause)
			}
		}
	}
}

func TestAPauseEndsInAnErrorAndNoCharge(t *testing.T) {
	c := newTestCluster(t)
	c.nodes[2].conn.Must("CLIENT", "PAUSE", "60000", "WRITE")
	testkit.ExpectParts(t, c.count(briefly(t), "a"), "in time")
	c.Close() // so that nothing is still on its way
	c.await("the connections close", func() bool { return c.nodes[2].peers() == 0 })
	c.nodes[2].conn.Must("CLIENT", "UNPAUSE")
	if keys := c.nodes[2].conn.Must("DBSIZE").Int; keys != 0 {
		t.Errorf("%d keys", keys)
	}
	testkit.ExpectParts(t, c.count(t.Context(), "b", "a"), "1 ", errClosed.Error())
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
	t.Cleanup(cancel)
	return ctx
}

func BenchmarkDecide(b *testing.B) {
	c := newTestCluster(b)
	for _, way := range []struct {
		name, key string
		decide    func(context.Context, []limit.Question) error
	}{{"engine", "b", c.Node.Decide}, {"own", "b", c.Decide}, {"forwarded", "a", c.Decide}} {
		for _, callers := range []int{1, 64} {
			b.Run(fmt.Sprintf("%s/%d", way.name, callers), func(b *testing.B) {
				b.ReportAllocs()
				var all sync.WaitGroup
				for range callers {
					all.Go(func() {
						questions := charges("gateway:api:key:{" + way.key + "}0123456789")
						for range b.N / callers {
							if err := way.decide(b.Context(), questions); err != nil {
								b.Error(err)
							}
						}
					})
				}
				all.Wait()
			})
		}
	}
}
