package httplimit_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/cellserver/cellserver/httplimit"
	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	allowed  = "*7\r\n:0\r\n:5\r\n:4\r\n:-1\r\n:1000\r\n:0\r\n:0"
	tryAgain = "-TRYAGAIN Multiple keys request during rehashing of slot"
	hangUp   = ""
)

// A mockNode gives its replies to CL.LIMIT in turn, and then repeats the last.
type mockNode struct {
	net.Listener
	mu      sync.Mutex
	replies []string
	heard   []string
}

func startNode(t *testing.T, replies ...string) *mockNode {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	node := &mockNode{Listener: listener, replies: replies}
	go func() { _ = redcon.Serve(listener, node.serve, nil, nil) }()
	return node
}

func (n *mockNode) addr() string { return n.Addr().String() }

func (n *mockNode) serve(conn redcon.Conn, cmd redcon.Command) {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch name := strings.ToUpper(string(cmd.Args[0])); name {
	case "ASKING":
		n.heard = append(n.heard, name)
		conn.WriteString("OK")
	case "CL.LIMIT":
		n.heard = append(n.heard, name)
		n.giveNextReply(conn)
	default:
		conn.WriteError("ERR unknown command")
	}
}

func (n *mockNode) giveNextReply(conn redcon.Conn) {
	reply := n.replies[0]
	if len(n.replies) > 1 {
		n.replies = n.replies[1:]
	}
	if reply == hangUp {
		conn.Close()
		return
	}
	conn.WriteRaw([]byte(reply + "\r\n"))
}

func (n *mockNode) expectHeard(t *testing.T, want ...string) {
	t.Helper()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !slices.Equal(n.heard, want) {
		t.Errorf("the node heard %q, want %q", n.heard, want)
	}
}

func failingClosed(t *testing.T, client httplimit.Client) http.Handler {
	return build(t, client, config{FailMode: httplimit.FailClosed, OnError: func(*http.Request, error) {}})
}

func TestRedirectsAreFollowedAndALostReplyIsNot(t *testing.T) {
	for redirect, heard := range map[string][]string{"MOVED": {"CL.LIMIT"}, "ASK": {"ASKING", "CL.LIMIT"}} {
		for reply, want := range map[string]string{allowed: "204 5 4 1", hangUp: "503"} {
			t.Run(redirect+" then "+want, func(t *testing.T) {
				target := startNode(t, reply, allowed)
				source := startNode(t, fmt.Sprintf("-%s 1 %s", redirect, target.addr()))
				expect(t, failingClosed(t, clusterOver(t, source.addr())), get("/"), want)
				source.expectHeard(t, "CL.LIMIT")
				target.expectHeard(t, heard...)
			})
		}
	}
}

func TestOtherFailuresAreNotRepeated(t *testing.T) {
	for _, reply := range []string{hangUp, "-CLUSTERDOWN The cluster is down", "-LOADING The data is being loaded"} {
		node := startNode(t, reply, allowed)
		expect(t, failingClosed(t, clusterOver(t, node.addr())), get("/"), "503")
		node.expectHeard(t, "CL.LIMIT")

		shard := startNode(t, reply, allowed)
		ring := newRing(t, &redis.RingOptions{Addrs: map[string]string{"a": shard.addr()}})
		expect(t, failingClosed(t, ring), get("/"), "503")
		shard.expectHeard(t, "CL.LIMIT")
	}
}

func TestTryAgainIsRepeatedBriefly(t *testing.T) {
	for _, c := range []struct {
		replies []string
		timeout time.Duration
		want    string
	}{
		{[]string{tryAgain, tryAgain, allowed}, time.Second, "204 5 4 1 after 30ms"},
		{[]string{tryAgain, tryAgain, tryAgain, tryAgain}, time.Second, "503 after 70ms"},
		{[]string{tryAgain, tryAgain}, 15 * time.Millisecond, "503 after 15ms"},
		{[]string{tryAgain, hangUp}, time.Second, "503 after 10ms"},
	} {
		node := startNode(t, c.replies...)
		h := failingClosed(t, outsideBubble(t, clusterOver(t, node.addr())))
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), c.timeout)
			defer cancel()
			began := time.Now()
			status := answer(h, get("/").WithContext(ctx))
			if got := fmt.Sprint(status, " after ", time.Since(began)); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
		node.expectHeard(t, slices.Repeat([]string{"CL.LIMIT"}, len(c.replies))...)
	}
}

func TestCrossSlotNamesTheRemedy(t *testing.T) {
	node := startNode(t, "-CROSSSLOT Keys in request don't hash to the same slot")
	cluster := clusterOver(t, node.addr())
	for _, client := range []httplimit.Client{cluster, struct{ httplimit.Client }{cluster}} {
		expectFailure(t, client, twoRules("#", "#"), from(0), remedy)
	}
}

func TestADeadPrimaryIsLeftForItsSuccessor(t *testing.T) {
	dying := startNode(t, allowed, hangUp)
	var primary atomic.Pointer[mockNode]
	primary.Store(dying)
	h := failingClosed(t, newCluster(t, func() []redis.ClusterSlot { return evenSlots(primary.Load().addr()) }))
	expect(t, h, get("/"), "204 5 4 1")
	primary.Store(startNode(t, allowed))
	expect(t, h, get("/"), "503")
	testkit.WaitUntil(t, "the new primary decides", func() bool { return answer(h, get("/")) == "204 5 4 1" })
}
