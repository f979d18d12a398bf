package httplimit_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/cellserver/cellserver/httplimit"
	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/slot"
)

const (
	users  = 20
	remedy = `give them one hash tag, with a Prefix such as "{api}:"`
)

type keyFunc = func(*http.Request, string) string

// keyOf puts the request's query in place of the # of a pattern.
func keyOf(pattern string) keyFunc {
	return func(r *http.Request, _ string) string { return strings.ReplaceAll(pattern, "#", r.URL.RawQuery) }
}

// twoRules has a second rule that allows one request, so a key that is stored twice shows.
func twoRules(first, second string) []rule {
	return []rule{
		{Name: "wide", Count: 1000, Period: time.Second, Key: keyOf(first)},
		{Name: "narrow", Count: 1, Period: time.Second, Key: keyOf(second)},
	}
}

func from(user int) *http.Request { return get(fmt.Sprint("/?", user)) }

// A pair is two ordinary servers.
type pair [2]*redis.Client

func startPair(t *testing.T) (p pair) {
	_, p[0] = start(t)
	_, p[1] = start(t)
	return p
}

func (p pair) addrs() map[string]string {
	return map[string]string{"a": p[0].Options().Addr, "b": p[1].Options().Addr}
}

func (p pair) ring(t *testing.T) *redis.Ring { return newRing(t, &redis.RingOptions{Addrs: p.addrs()}) }

func (p pair) cluster(t *testing.T) *redis.ClusterClient {
	return clusterOver(t, p[0].Options().Addr, p[1].Options().Addr)
}

func (p pair) serversUsed(t *testing.T) int64 {
	return min(p[0].DBSize(t.Context()).Val(), 1) + min(p[1].DBSize(t.Context()).Val(), 1)
}

func newRing(t *testing.T, options *redis.RingOptions) *redis.Ring {
	ring := redis.NewRing(options)
	t.Cleanup(func() { ring.Close() })
	return ring
}

// evenSlots gives each address an equal share.
func evenSlots(addrs ...string) (slots []redis.ClusterSlot) {
	share := slot.Count / len(addrs)
	for i, addr := range addrs {
		slots = append(slots, redis.ClusterSlot{Start: i * share, End: (i+1)*share - 1, Nodes: []redis.ClusterNode{{Addr: addr}}})
	}
	return slots
}

// newCluster's client would retry if it were let.
func newCluster(t *testing.T, slots func() []redis.ClusterSlot) *redis.ClusterClient {
	cluster := redis.NewClusterClient(&redis.ClusterOptions{MaxRetries: 3, DialerRetries: 1,
		ClusterSlots: func(context.Context) ([]redis.ClusterSlot, error) { return slots(), nil }})
	t.Cleanup(func() { cluster.Close() })
	return cluster
}

func clusterOver(t *testing.T, addrs ...string) *redis.ClusterClient {
	return newCluster(t, func() []redis.ClusterSlot { return evenSlots(addrs...) })
}

func expectOneRequestEach(t *testing.T, h http.Handler) {
	t.Helper()
	for user := range users {
		expect(t, h, from(user), "204 1 0 1", "429 1 0 1 1")
	}
}

// expectFailure checks that a request gets no decision in either mode, and that OnError is told why.
func expectFailure(t *testing.T, client httplimit.Client, rules []rule, r *http.Request, reason string) {
	t.Helper()
	for mode, want := range map[httplimit.FailMode]string{httplimit.FailOpen: "204", httplimit.FailClosed: "503"} {
		var errs []error
		onError := func(_ *http.Request, err error) { errs = append(errs, err) }
		expect(t, build(t, client, config{Rules: rules, FailMode: mode, OnError: onError}), r, want)
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), reason) {
			t.Errorf("got the errors %v, want one with %q", errs, reason)
		}
	}
}

func TestKeysThatBelongTogetherAreLimited(t *testing.T) {
	taggedName := twoRules("all", "#")
	taggedName[0].Name = "{wide}"
	for name, c := range map[string]struct {
		config  config
		servers int64
	}{
		"one rule":          {config{Rules: twoRules("", "#")[1:]}, 2},
		"throttle":          {config{Rules: []rule{{Name: "r", Algorithm: httplimit.Throttle, Count: 1, Period: time.Second, Key: keyOf("#")}}}, 2},
		"tag in the prefix": {config{Rules: twoRules("a#", "b#"), Prefix: "{api}:"}, 1},
		"tag in a name":     {config{Rules: taggedName}, 1},
		"tag in the keys":   {config{Rules: twoRules("{#}a", "{#}b")}, 2},
		"one subject":       {config{Rules: twoRules("#", "#")}, 2},
	} {
		for kind, connect := range map[string]func(pair, *testing.T) httplimit.Client{
			"ring":    func(p pair, t *testing.T) httplimit.Client { return p.ring(t) },
			"cluster": func(p pair, t *testing.T) httplimit.Client { return p.cluster(t) },
		} {
			t.Run(name+" on a "+kind, func(t *testing.T) {
				servers := startPair(t)
				expectOneRequestEach(t, build(t, connect(servers, t), c.config))
				if used := servers.serversUsed(t); used != c.servers {
					t.Errorf("the keys are on %d servers, not %d", used, c.servers)
				}
			})
		}
	}
}

func TestKeysApartOnARingAreAnError(t *testing.T) {
	servers := startPair(t)
	ring := servers.ring(t)
	long := strings.Repeat("x", 256)
	for _, rules := range [][]rule{
		twoRules("#", "all"), twoRules("", "#"), twoRules("{#}", "{other}"), twoRules("{#}", ""),
		twoRules("{#}", "{#}"+long), twoRules("{}#a", "{}#b"),
	} {
		for _, client := range []httplimit.Client{ring, struct{ *redis.Ring }{ring}} {
			for user := range users {
				expectFailure(t, client, rules, from(user), remedy)
			}
		}
	}
	expectFailure(t, ring, twoRules("#", "all"), from(0), `rules "wide" and "narrow"`)
	if servers.serversUsed(t) != 0 {
		t.Error("a request was charged")
	}
}

func TestKeysOnDifferentPrimariesAreAnError(t *testing.T) {
	servers := startPair(t)
	cluster := servers.cluster(t)
	for _, client := range []httplimit.Client{cluster, struct{ *redis.ClusterClient }{cluster}} {
		expectFailure(t, client, twoRules("{a}", "{b}"), from(0), remedy) // slots 15495 and 3300
	}
	if servers.serversUsed(t) != 0 {
		t.Error("a request was charged")
	}
}

func TestOneServerTakesAnyKeys(t *testing.T) {
	srv, plain := start(t)
	ring := newRing(t, &redis.RingOptions{Addrs: map[string]string{"a": srv.Addr()}})
	for _, client := range []httplimit.Client{plain, ring, clusterOver(t, srv.Addr())} {
		srv.FastForward(time.Minute)
		expectOneRequestEach(t, build(t, client, config{Rules: twoRules("a#", "b#")}))
	}
}

func TestAHiddenRingIsNotChecked(t *testing.T) {
	hidden := struct{ httplimit.Client }{startPair(t).ring(t)}
	expectOneRequestEach(t, build(t, hidden, config{Rules: twoRules("all", "#")}))
}

func TestTheCheckFollowsSetAddrs(t *testing.T) {
	both := startPair(t).addrs()
	one := map[string]string{"a": both["a"]}
	ring := newRing(t, &redis.RingOptions{Addrs: one})
	h := build(t, ring, config{Rules: twoRules("a#", "b#"), FailMode: httplimit.FailClosed, OnError: func(*http.Request, error) {}})
	expect(t, h, from(0), "204 1 0 1")
	ring.SetAddrs(both)
	expect(t, h, from(0), "503")
	ring.SetAddrs(one)
	expect(t, h, from(0), "429 1 0 1 1")
}

func TestTheLastShardThatIsUpTakesAnyKeys(t *testing.T) {
	addrs := startPair(t).addrs()
	var secondIsDown atomic.Bool
	ring := newRing(t, &redis.RingOptions{Addrs: addrs, HeartbeatFrequency: time.Millisecond,
		HeartbeatFn: func(_ context.Context, shard *redis.Client) bool {
			return shard.Options().Addr == addrs["a"] || !secondIsDown.Load()
		}})
	rules := twoRules("a#", "b#")
	secondIsDown.Store(true)
	testkit.WaitUntil(t, "one shard is up", func() bool { return ring.Len() == 1 })
	expectOneRequestEach(t, build(t, ring, config{Rules: rules}))
	secondIsDown.Store(false)
	testkit.WaitUntil(t, "both shards are up", func() bool { return ring.Len() == 2 })
	expectFailure(t, ring, rules, from(0), remedy)
}
