package cluster_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// A sample is a key, how to make it, and how to read all of it.
type sample struct{ make, read string }

// redisSamples are of the types that Redis has without modules. K stands for the key.
func redisSamples() []sample {
	many := func(format string) (words string) {
		var all strings.Builder
		for i := range 300 {
			fmt.Fprintf(&all, format, i, strings.Repeat("x", 1000))
		}
		return all.String()
	}
	return []sample{
		{"SET K text", "GET K"},
		{"SETRANGE K 300000 end", "GET K"},
		{"HSET K a 1 b 2", "HMGET K a b"},
		{"HSET K" + many(" %d %s"), "HMGET K 0 150 299"},
		{"RPUSH K a b a", "LRANGE K 0 -1"},
		{"RPUSH K" + many(" %d%s"), "LRANGE K 0 -1"},
		{"SADD K 1 2 3", "SORT K"},
		{"ZADD K 0.1 a -inf b", "ZRANGE K 0 -1 WITHSCORES"},
		{"PFADD K a b c", "PFCOUNT K"},
	}
}

func allSamples() []sample {
	return append(redisSamples(),
		sample{"BF.MADD K a b c", "BF.MEXISTS K a b c d"},
		sample{"BF.INSERT K CAPACITY 300000 ITEMS a b", "BF.MEXISTS K a b c"},
		sample{"CF.INSERT K ITEMS a b c", "CF.MEXISTS K a b c d"},
		sample{"CF.INSERT K CAPACITY 300000 ITEMS a a a a a b", "CF.COUNT K a"},
		sample{"CL.THROTTLE K 5 1 86400", "GET K"},
		sample{"CL.TAKE K SLIDING 5 86400000", "GET K"},
		sample{"CL.TAKE K CONCURRENT 5 86400000 ID a", "GET K"},
		sample{"CL.OVERRIDE K BLOCK", "CL.INFO K"},
		sample{"CL.SEEN K 86400000 0.001 ITEMS a b", "DUMP K"},
		sample{"CL.SEEN K 86400000 1e-15 ITEMS" + numbers(33_000), "DUMP K"},
	)
}

func numbers(count int) string {
	var all strings.Builder
	for i := range count {
		fmt.Fprint(&all, " ", i)
	}
	return all.String()
}

// contents are the replies to reads, by their requests.
type contents map[string]string

// fill writes each sample under several keys, half of them with an expiry.
func fill(t *testing.T, r *router, samples []sample) contents {
	t.Helper()
	const copies = 8
	held := contents{}
	for i, s := range samples {
		for n := range copies {
			key := fmt.Sprintf("sample:%d:%d", i, n)
			request := func(text string) []string { return strings.Fields(strings.Replace(text, " K", " "+key, 1)) }
			r.must(t, request(s.make)...)
			if n%2 == 0 && !strings.HasPrefix(s.make, "CL.") {
				r.must(t, "EXPIRE", key, strconv.Itoa(86400+n))
			}
			for _, read := range [][]string{request(s.read), {"PEXPIRETIME", key}} {
				held[strings.Join(read, " ")] = r.must(t, read...).Wire
			}
		}
	}
	return held
}

func (held contents) keys() int64 { return int64(len(held) / 2) }

func (held contents) expectAt(t *testing.T, r *router) {
	t.Helper()
	for request, want := range held {
		if got := r.must(t, strings.Fields(request)...).Wire; got != want {
			t.Fatalf("%s: got %.80q, want %.80q", request, got, want)
		}
	}
}

// expectKeys waits until the primaries hold so many keys in all, and no copy of another's.
func expectKeys(t *testing.T, c *testkit.Cluster, want int64) {
	t.Helper()
	var shown, held int64
	for _, l := range slices.DeleteFunc(c.Status(), func(l testkit.Listing) bool { return l.Role != "primary" }) {
		conn := testkit.Connect(t, l.Node.Addr)
		own := conn.Must("DBSIZE").Int
		shown, held = shown+own, held+int64(len(conn.Must("KEYS", "*").Items))
		awaitText(t, func() string { return conn.Must("INFO", "keyspace").Text }, fmt.Sprintf("keys=%d,", own))
	}
	if shown != want || held != want {
		t.Errorf("DBSIZE adds up to %d and KEYS to %d, want %d", shown, held, want)
	}
}
