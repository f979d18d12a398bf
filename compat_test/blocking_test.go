package compat_test

import (
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

var blockingCommand = regexp.MustCompile(`(?i)^B([LR]POP|LMOVE|RPOPLPUSH|[LZ]MPOP|ZPOPM(IN|AX))$`)

func mayBlock(args []string) bool { return blockingCommand.MatchString(args[0]) }

// A waiter is a pair whose last command may not have been answered yet.
type waiter struct {
	*pair
	ourID, redisID string
	waiting        bool
}

func (c *comparison) connectWaiter() *waiter {
	p := c.connect()
	id := func(conn testkit.Conn) string { return strconv.FormatInt(clientID(conn), 10) }
	return &waiter{pair: p, ourID: id(p.ours), redisID: id(p.redis)}
}

// start sends a command and a PING, and returns when both servers have answered them or blocked.
func (w *waiter) start(observer *pair, args []string) {
	w.t.Helper()
	w.history = append(w.history, w.name+": "+joinWords(args))
	w.same("CLIENT GETNAME")
	request := testkit.AppendCommand(testkit.AppendCommand(nil, args...), "PING")
	sendAndSettle(w.t, w.ours, observer.ours, w.ourID, request)
	sendAndSettle(w.t, w.redis, observer.redis, w.redisID, request)
	w.waiting = true
}

// sendAndSettle returns when the observer sees that the client with that id is blocked, or has got to a PING.
func sendAndSettle(t *testing.T, conn, observer testkit.Conn, id string, request []byte) {
	t.Helper()
	if err := conn.SendRaw(request); err != nil {
		t.Fatal(err)
	}
	for deadline := time.Now().Add(testkit.DefaultTimeout); time.Now().Before(deadline); {
		line := observer.Must("CLIENT", "LIST", "ID", id).Text
		if strings.Contains(line, " flags=b ") || strings.Contains(line, " cmd=ping ") {
			return
		}
	}
	t.Fatalf("%q has neither blocked nor been answered", request)
}

// collect compares the replies, if Redis no longer blocks the waiter.
func (w *waiter) collect(observer *pair) {
	w.t.Helper()
	if !w.waiting || strings.Contains(observer.redis.Must("CLIENT", "LIST", "ID", w.redisID).Text, " flags=b ") {
		return
	}
	w.waiting = false
	for range 2 {
		got, ourErr := w.ours.Receive()
		want, redisErr := w.redis.Receive()
		if got.Wire != want.Wire || ourErr != nil || redisErr != nil {
			w.history = append(w.history, "the reply to "+w.name)
			w.fail(got.Wire, want.Wire)
		}
	}
}

func (w *waiter) unblock(observer *pair, how ...string) {
	w.t.Helper()
	w.history = append(w.history, "unblocking "+w.name)
	got := observer.ours.Must(append([]string{"CLIENT", "UNBLOCK", w.ourID}, how...)...)
	want := observer.redis.Must(append([]string{"CLIENT", "UNBLOCK", w.redisID}, how...)...)
	if got.Wire != want.Wire {
		w.fail(got.Wire, want.Wire)
	}
}

var blockedClients = regexp.MustCompile(`\nblocked_clients:\d+`)

func (p *pair) sameBlockedCount() {
	p.t.Helper()
	count := func(conn testkit.Conn) string { return blockedClients.FindString(conn.Must("INFO", "clients").Text) }
	if got, want := count(p.ours), count(p.redis); got != want {
		p.fail(got, want)
	}
}

// TestRandomWaiters has clients wait for a few keys, which others fill in every way that there is.
func TestRandomWaiters(t *testing.T) {
	waits := template{syntax: "((BLPOP|BRPOP|BZPOPMIN|BZPOPMAX) {<q>} 0|BLMOVE <q> <q> (LEFT|RIGHT) (LEFT|RIGHT) 0|BRPOPLPUSH <q> <q> 1000.5|" +
		"BLMPOP 0 2 <q> <q> (LEFT|RIGHT) [COUNT 2]|BZMPOP 0 2 <q> <q> (MIN|MAX) [COUNT 2])"}
	writes := template{syntax: "(RPUSH <q> {<element>}|LPUSH <q> a|ZADD <q> {<score> <element>}|DEL {<q>}|DEL {<q>}|SET <q> 1|RENAME <q> <q>|" +
		"COPY <q> <q> DB (0|1) REPLACE|MOVE <q> (0|1)|LMOVE <q> <q> LEFT LEFT|SORT <q> ALPHA STORE a|ZUNIONSTORE b 1 <q>|" +
		"(SELECT (0|0|1)|FLUSHDB))"}
	both := runBoth(t, "--notify-keyspace-events", "AKn")
	inBothProtocols(t, func(t *testing.T, protocol int) {
		forEachSeed(t, func(t *testing.T, g *generator) {
			g.pools["q"], g.pools["score"] = oneOf("a", "b", "c", "d"), oneOf("1", "2.5", "-3")
			c := both.compare(t, protocol)
			writer, listener := c.connect(), both.compare(t, 2).connect()
			listener.comparison = c
			writer.same("FLUSHALL")
			listener.same("PSUBSCRIBE __*")
			waiters := make([]*waiter, 6)
			for i := range waiters {
				waiters[i] = c.connectWaiter()
			}
			waiters[0].same("SELECT 1")
			write := func() []string {
				args := g.command(writes)
				// Redis forgets the waiters when a stored result replaces a key of another type.
				if destination := map[string]string{"SORT": "a", "ZUNIONSTORE": "b"}[args[0]]; destination != "" {
					writer.same("DEL " + destination)
				}
				return args
			}
			for range sequenceLength {
				switch w := pick(g, waiters); {
				case g.oneIn(12):
					w.unblock(writer, g.command(template{syntax: "[TIMEOUT|ERROR]"})...)
				case !w.waiting:
					w.start(writer, g.command(waits))
				case g.oneIn(3):
					writer.same("MULTI")
					for range 3 {
						writer.send(exactly, write()...)
					}
					writer.same("EXEC")
				case g.oneIn(5):
					writer.send(exactly, slices.Concat([]string{"EVAL", "redis.pcall(unpack(ARGV)) return redis.call('DBSIZE')", "0"}, write())...)
				default:
					writer.send(exactly, write()...)
				}
				writer.sameBlockedCount()
				for _, w := range waiters {
					w.collect(writer)
				}
				listener.sameEvents(func(testkit.Reply) bool { return true })
			}
			for _, w := range waiters {
				w.unblock(writer)
			}
			writer.sameContents()
		})
	})
}

func TestSwappedDatabasesServeWaitersAsInRedis(t *testing.T) {
	c := runBoth(t).compare(t, 2)
	writer, first, second := c.connect(), c.connectWaiter(), c.connectWaiter()
	writer.same("SELECT 1", "RPUSH a x", "SET b text")
	first.start(writer, []string{"BLPOP", "b", "0"})
	second.start(writer, []string{"BLPOP", "a", "0"})
	writer.same("SWAPDB 1 0", "DBSIZE", "SELECT 0", "DBSIZE")
	writer.sameBlockedCount()
	second.collect(writer)
	if second.waiting {
		t.Error("Redis has not served the waiter")
	}
}

// The push races with the server's noticing of the closed connection.
func TestNothingIsTakenForAClientThatHasLeft(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells of a closed connection before it is read")
	}
	addr := runOurs(t)
	pusher := connect(t, addr, 2)
	for i := range int64(100) {
		leaver := connect(t, addr, 2)
		id := strconv.FormatInt(clientID(leaver), 10)
		sendAndSettle(t, leaver, pusher, id, testkit.AppendCommand(nil, "BLPOP", "jobs", "0"))
		leaver.Close()
		pusher.Must("RPUSH", "jobs", "job")
		if taken := pusher.Must("DEL", "jobs").Int == 0; taken {
			t.Fatalf("job %d went to a closed connection", i)
		}
	}
}
