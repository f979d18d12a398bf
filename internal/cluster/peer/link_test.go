package peer

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/door/server"
)

// fakeOwner greets, and answers each other request with the reply. It closes the connection after one that is unfinished.
func fakeOwner(t *testing.T, reply string) (addr string, requests *atomic.Int64) {
	listener, requests := listen(t), new(atomic.Int64)
	go server.AcceptAll(listener, slog.New(slog.DiscardHandler), func(socket net.Conn) {
		go func() {
			defer socket.Close()
			for client := testkit.NewClient(socket); ; {
				request, err := client.Receive()
				if err != nil {
					return
				}
				if request.Items[1].Text == "ASK" {
					_ = client.SendRaw([]byte("*2\r\n$1\r\n0\r\n$0\r\n\r\n"))
					continue
				}
				requests.Add(1)
				if client.SendRaw([]byte(reply)) != nil || !strings.HasSuffix(reply, "\n") {
					return
				}
			}
		}()
	})
	return listener.Addr().String(), requests
}

func TestWhatMayHaveRunIsAnErrorAndNotSentAgain(t *testing.T) {
	c := newTestCluster(t)
	c.addStandby()
	for reply, want := range map[string]string{
		"":                                "EOF",
		"*1\r\n$7\r\n\x00":                "EOF",
		"*1\r\n-CLUSTERDOWN too late\r\n": "CLUSTERDOWN too late",
		"-ERR unknown subcommand\r\n":     "unknown subcommand",
		"*0\r\n":                          "answers to 1 questions",
		"*1\r\n$0\r\n\r\n":                "malformed",
		"*1\r\n$99999999999\r\n":          "it announces",
		"*1\r\n+OK\r\n":                   "it answers",
	} {
		addr, requests := fakeOwner(t, reply)
		c.reachLastNodeAt(addr)
		if got := c.count(t.Context(), "a"); !strings.Contains(got, want) || requests.Load() != 1 {
			t.Errorf("%q: %s, after %d requests", reply, got, requests.Load())
		}
	}
}

func TestAConnectionThatWasClosedIsReplaced(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere, only one that has been idle is looked at")
	}
	c := newTestCluster(t)
	proxy := testkit.NewProxy(t, c.nodes[2].addr)
	c.reachLastNodeAt(proxy.Addr)
	for i := range 2 * connectionsPerLink {
		c.expect(fmt.Sprint(i+1), "a")
		proxy.DropConnections()
	}
}

func TestOneConnectionIsEnough(t *testing.T) {
	c := newTestCluster(t)
	c.expect("1", "a")
	c.nodes[2].conn.Must("CONFIG", "SET", "maxclients", "1")
	for count := 2; count < 50; count++ {
		c.expect(strconv.Itoa(count), "a")
	}
}

func TestAnOwnerThatRefusesTheLoginFailsAtOnceAndRecovers(t *testing.T) {
	c := newTestCluster(t)
	c.nodes[2].conn.Must("CONFIG", "SET", "requirepass", "secret")
	testkit.ExpectParts(t, c.count(t.Context(), "c", "a"), "1 "+c.nodes[2].addr+": it cannot be reached: NOAUTH")
	c.nodes[0].conn.Must("CONFIG", "SET", "masterauth", "secret")
	c.await("it is charged", func() bool { return c.count(t.Context(), "a") == "1" })
}

func TestQuestionsForADeadOwnerWaitOnlyIfItHasAReplica(t *testing.T) {
	c := newTestCluster(t)
	c.nodes[2].stop()
	if got := c.count(t.Context(), "a"); !strings.HasPrefix(got, c.nodes[2].addr+": it cannot be reached") {
		t.Error(got)
	}
	c.addStandby()
	wait := c.expectLater("1", "a")
	testkit.ExpectParts(t, c.count(briefly(t), "c", "a"), "1 no node has decided in time")
	c.loseLastNode()
	wait()
}

// freezeLastNode lets connections to it open, and nothing pass.
func (c *testCluster) freezeLastNode() *testkit.Proxy {
	proxy := testkit.NewProxy(c.t, c.nodes[2].addr)
	proxy.Stall(true)
	c.reachLastNodeAt(proxy.Addr)
	return proxy
}

func TestQuestionsThatWaitForAFrozenOwnerGoToTheNext(t *testing.T) {
	c := newTestCluster(t)
	c.freezeLastNode()
	wait := c.expectLater("1", "a")
	c.await("it waits", func() bool { return c.queued() == 1 })
	c.expect("1 1", "b", "c")
	c.loseLastNode()
	wait()
}

func TestWhatWaitsIsBoundedAndLeavesWithItsCaller(t *testing.T) {
	c := newTestCluster(t)
	proxy := c.freezeLastNode()
	ctx, leave := context.WithCancel(t.Context())
	var callers sync.WaitGroup
	long := "{a}" + strings.Repeat("x", fullAt)
	for range maxQueued / fullAt {
		callers.Go(func() { testkit.ExpectParts(t, c.count(ctx, long), errNoAnswer.Error()) })
	}
	c.await("they wait", func() bool { return c.queued() == maxQueued/fullAt })
	testkit.ExpectParts(t, c.count(t.Context(), "a"), errBacklog.Error())
	leave()
	callers.Wait()
	proxy.Stall(false)
	c.await("the queue is empty", func() bool { return c.queued() == 0 })
	c.expect("1", long)
}

func TestAFormerPrimaryMayAnswerBeforeItsConnectionsClose(t *testing.T) {
	c := newTestCluster(t)
	proxy := testkit.NewProxy(t, c.nodes[2].addr)
	c.reachLastNodeAt(proxy.Addr)
	sending := c.linkTo(&c.layout.Nodes[2])
	for c.nodes[2].peers() < connectionsPerLink {
		c.count(t.Context(), "d")
	}
	proxy.Stall(true)
	p := newParcel(nil)
	p.add(&charges("a")[0])
	sending.post(p)
	c.await("it is sent", func() bool { return c.queued() == 0 })
	c.loseLastNode()
	<-sending.needed.Done()
	proxy.Stall(false)
	if err := p.await(t.Context()); err != nil || p.outcomes[0].answer.Remaining != plenty-1 {
		t.Errorf("got %+v, %v", p.outcomes, err)
	}
	c.await("the connections close", func() bool { return c.nodes[2].peers() == 0 })
}
