package compat_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const (
	databases = 16
	// historyShown is how many earlier commands a failure shows.
	historyShown = 25
)

// servers are our server and a live Redis, started with the same flags.
type servers struct{ ours, redis string }

func runBoth(t *testing.T, flags ...string) servers {
	t.Helper()
	return servers{redis: testkit.RunRedis(t, flags...).Addr, ours: runOurs(t, flags...)}
}

// comparison sends the same commands to both servers, over any number of
// connections, and ends its test at the first difference.
type comparison struct {
	t        *testing.T
	servers  servers
	protocol int
	pairs    int
	history  []string
	// slowest is the longest that a command took to reach both servers and return.
	slowest time.Duration
}

func (s servers) compare(t *testing.T, protocol int) *comparison {
	return &comparison{t: t, servers: s, protocol: protocol}
}

// pair is one connection to each server.
type pair struct {
	*comparison
	name        string
	ours, redis testkit.Conn

	inTransaction bool
	// queued are the relaxations of the commands of the open transaction.
	queued []relaxation
}

func (c *comparison) connect() *pair {
	c.t.Helper()
	c.pairs++
	return &pair{
		comparison: c,
		name:       "connection " + strconv.Itoa(c.pairs),
		ours:       connect(c.t, c.servers.ours, c.protocol),
		redis:      connect(c.t, c.servers.redis, c.protocol),
	}
}

// same sends each line, in the syntax of transcripts, and compares the bytes.
func (p *pair) same(lines ...string) {
	p.t.Helper()
	for _, line := range lines {
		args, err := splitWords(line)
		if err != nil {
			p.t.Fatal(err)
		}
		p.send(exactly, args...)
	}
}

// send compares the replies to a command, and returns that of Redis.
func (p *pair) send(relax relaxation, args ...string) testkit.Reply {
	p.t.Helper()
	start := time.Now()
	want, redisErr := p.redis.Do(args...)
	got, ourErr := p.ours.Do(args...)
	p.slowest = max(p.slowest, time.Since(start))
	p.history = append(p.history, p.name+": "+joinWords(args))
	if redisErr != nil || ourErr != nil {
		p.fail(fmt.Sprint(got.Wire, ourErr), fmt.Sprint(want.Wire, redisErr))
	}
	if !p.agree(relax, got, want) {
		p.fail(got.Wire, want.Wire)
	}
	switch command := strings.ToUpper(args[0]); {
	case want.Wire == "+QUEUED\r\n":
		p.queued = append(p.queued, relax)
	case command == "MULTI" && !want.IsError():
		p.inTransaction = true
	case command == "EXEC", !want.IsError() && (command == "DISCARD" || command == "RESET"):
		p.inTransaction, p.queued = false, nil
	}
	return want
}

// sendRandom is send for a generated command. It leaves out those to which
// Redis gives no reply or two, after which its connection is out of step,
// and those that it gets wrong.
func (p *pair) sendRandom(relax relaxation, args []string) (reply testkit.Reply) {
	p.t.Helper()
	index := func(word string) int {
		return slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, word) })
	}
	if p.inTransaction && index("AUTH") >= 0 {
		return reply // if it fails, the reply to EXEC lacks an element
	}
	if index("FUNCTION") < 0 && hasSpoiltScript(args) {
		return reply
	}
	if index("FUNCTION") == 0 && index("LIST") == 1 && index("a\r\nb") > 0 {
		return reply // the error repeats the line break
	}
	if popsAtRandom(args) {
		return reply // the servers' sets would differ from then on
	}
	if setsHugeIndex(args) {
		return reply
	}
	for i, arg := range args[:len(args)-1] {
		takesDigest := strings.EqualFold(arg, "IFDEQ") || strings.EqualFold(arg, "IFDNE")
		if takesDigest && len(args[i+1]) != len(digestOfA) && index("GET") >= 0 {
			return reply // SET answers with the old value, and then with an error
		}
	}
	if mayBlock(args) && !p.inTransaction {
		p.same("MULTI") // where it cannot wait; TestRandomWaiters lets it
		p.send(relax, args...)
		return p.send(exactly, "EXEC")
	}
	return p.send(relax, args...)
}

// setsHugeIndex is true of an LSET that Redis gets wrong: on a short list, it
// looks only at the index's low 32 bits.
func setsHugeIndex(args []string) bool {
	if len(args) != 4 || !strings.EqualFold(args[0], "LSET") {
		return false
	}
	_, err := strconv.ParseInt(args[2], 10, 32)
	return errors.Is(err, strconv.ErrRange)
}

// agree never relaxes an error, a null or the type of a reply.
func (p *pair) agree(relax relaxation, got, want testkit.Reply) bool {
	if got.Wire == want.Wire {
		return true
	}
	return got.Kind == want.Kind && !want.IsError() && !got.Null && !want.Null && relax(p, got, want)
}

func (c *comparison) fail(got, want string) {
	c.t.Helper()
	last := len(c.history) - 1
	c.t.Fatalf("%.300s\n  Redis %.1500s\n  ours  %.1500s\nafter\n  %s", c.history[last], quote(want), quote(got),
		strings.Join(c.history[max(0, last-historyShown):last], "\n  "))
}

// sameContents compares the type, value and expiry of every key in every database.
func (p *pair) sameContents() {
	p.t.Helper()
	readers := map[string]func(*pair, string){}
	for _, f := range families() {
		readers[f.valueType] = f.sameValue
	}
	for db := range databases {
		p.send(exactly, "SELECT", strconv.Itoa(db))
		p.send(exactly, "DBSIZE")
		for _, key := range p.send(unordered, "KEYS", "*").Texts() {
			readers[p.send(exactly, "TYPE", key).Text](p, key)
			p.send(deadlineWithinDrift(time.Millisecond), "PEXPIRETIME", key)
		}
	}
}

// sameScan follows each server's own cursors to the end, and compares the sets of elements found.
func (p *pair) sameScan(command []string, options ...string) {
	p.t.Helper()
	scan := func(conn testkit.Conn) string {
		var found []string
		for cursor := "0"; ; {
			reply := conn.Must(slices.Concat(command, []string{cursor}, options)...)
			found = append(found, reply.Items[1].Texts()...)
			cursor = reply.Items[0].Text
			if cursor == "0" {
				slices.Sort(found)
				return joinWords(slices.Compact(found))
			}
		}
	}
	p.history = append(p.history, p.name+": "+joinWords(slices.Concat(command, []string{"CURSOR"}, options)))
	if got, want := scan(p.ours), scan(p.redis); got != want {
		p.fail(got, want)
	}
}
