package compat_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

const invalidations = "__redis__:invalidate"

func invalidates(frame testkit.Reply) bool {
	return kindOf(frame) == "invalidate" || kindOf(frame) == "message" && frame.Items[1].Text == invalidations
}

// anyKeyOrder lets invalidations swap places with each other, but not with a reply.
// Where clients share a receiver, Redis puts those of the writer last.
func anyKeyOrder(p *pair, got, want testkit.Reply) bool {
	return unordered(p, got, want) && slices.EqualFunc(got.Items, want.Items, func(got, want testkit.Reply) bool {
		return got.Wire == want.Wire || invalidates(got) && invalidates(want)
	})
}

// anyFlushNotice is for a flush. Redis tells the client that flushes before its reply, and writes
// the null in the protocol of the client that tracks, which the receiver may not speak.
func anyFlushNotice(p *pair, got, want testkit.Reply) bool {
	oneNull := func(frames testkit.Reply) testkit.Reply {
		items := slices.Clone(frames.Items)
		for i := range items {
			items[i].Wire = strings.Replace(items[i].Wire, "$-1\r\n", "_\r\n", 1)
		}
		return arrayOf(items)
	}
	return unordered(p, oneNull(got), oneNull(want))
}

// anyBatching is for BCAST. Redis collects the keys of one turn of its event loop and
// sends them last, each once and sorted. The same keys must be named, in the same
// kind of frame, and everything else must be equal and in order.
func anyBatching(_ *pair, got, want testkit.Reply) bool {
	split := func(frames testkit.Reply) (others string, keys map[string]bool) {
		keys = map[string]bool{}
		for _, frame := range frames.Items {
			last := len(frame.Items) - 1
			if !invalidates(frame) || len(frame.Items[last].Items) == 0 {
				others += frame.Wire
				continue
			}
			for _, key := range frame.Items[last].Items {
				keys[string(frame.Kind)+kindOf(frame)+key.Wire] = true
			}
		}
		return others, keys
	}
	gotOthers, gotKeys := split(got)
	wantOthers, wantKeys := split(want)
	return gotOthers == wantOthers && maps.Equal(gotKeys, wantKeys)
}

// tracked runs a test in which member 1 tracks and member 2 writes. With RESP2,
// member 3 receives the invalidations.
func tracked(t *testing.T, both servers, options string, test func(a *audience)) {
	t.Helper()
	inBothProtocols(t, func(t *testing.T, protocol int) {
		a := both.gather(t, protocol, 2, protocol)
		enable := "1: CLIENT TRACKING ON " + options
		if protocol == 2 {
			enable += " REDIRECT @3"
		}
		a.play(exactly, "3: SUBSCRIBE "+invalidations, enable, "1: CLIENT TRACKINGINFO", "1: CLIENT GETREDIR")
		test(a)
	})
}

func TestInvalidationsAsInRedis(t *testing.T) {
	both := runBoth(t)
	for _, tc := range []struct {
		name, options string
		relax         relaxation
		steps         []string
	}{
		{"once for each read", "", exactly, []string{
			"1: GET a", "2: SET a 1", "2: SET a 2", "1: GET a ; GET a", "2: SET b 1", "2: DEL a", "1: MGET a b", "2: MSET b 1 a 1",
		}},
		{"only for a change", "", exactly, []string{
			"2: SET a text", "1: MGET a b", "2: SETNX a 1", "2: INCR a", "2: DEL b", "2: PERSIST a", "2: EXPIRE a 100000",
		}},
		{"in any database", "", exactly, []string{"1: GET a", "2: SELECT 5", "2: SET a 1"}},
		{"after the reply", "", exactly, []string{"1: GET a", "1: SET a 1", "1: MULTI ; GET a ; INCR a ; GET a ; EXEC", "2: DEL a"}},
		{"on a flush", "", exactly, []string{"1: GET a", "2: FLUSHALL", "2: SET a 1", "2: FLUSHDB"}},
		{"on its own flush", "NOLOOP", anyFlushNotice, []string{"1: FLUSHALL"}},
		{"until turned off", "", exactly, []string{"1: GET a", "1: CLIENT TRACKING OFF", "2: SET a 1", "2: FLUSHALL"}},
		{"until RESET", "", exactly, []string{"1: GET a", "1: RESET", "2: SET a 1", "1: CLIENT TRACKINGINFO"}},
		{"NOLOOP", "NOLOOP", exactly, []string{"1: MGET a b", "1: SET a 1", "2: MSET a 2 b 2"}},
		{"OPTIN", "OPTIN", exactly, []string{
			"1: GET a", "1: CLIENT CACHING YES ; GET b ; GET c", "2: MSET a 1 b 1 c 1", "1: CLIENT CACHING NO",
			"1: CLIENT CACHING YES ; MULTI ; GET a ; GET b ; EXEC ; GET c", "2: DEL a b c", "1: CLIENT CACHING YES ; CLIENT TRACKINGINFO",
		}},
		{"OPTOUT", "OPTOUT", exactly, []string{
			"1: GET a", "1: CLIENT CACHING NO ; GET b ; GET c", "2: MSET a 1 b 1 c 1", "1: CLIENT CACHING YES",
		}},
		{"BCAST", "BCAST", exactly, []string{
			"2: SET a 1", "2: SET a 2", "2: MSET b 1 a 1 b 2", "2: INCR c ; INCR a ; INCR c", "2: MULTI ; DEL c ; INCR b ; EXEC", "2: DEL c", "2: FLUSHALL",
		}},
		{"BCAST of its own", "BCAST", exactly, []string{"1: MSET b 1 a 1 b 2"}},
		{"PREFIX", "BCAST PREFIX user: PREFIX a NOLOOP", exactly, []string{
			"2: MSET user:1 1 user 1 ab 1 b 1", "1: SET user:2 1", "1: GET b", "2: DEL b",
		}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			tracked(t, both, tc.options, func(a *audience) { a.play(tc.relax, tc.steps...) })
		})
	}
}

// Time stands still in a transaction, so the key is read before it expires however slow the machine is.
func TestExpiryInvalidatesAsInRedis(t *testing.T) {
	tracked(t, runBoth(t), "NOLOOP", func(a *audience) {
		reader, listener := a.members[0], a.members[0]
		if reader.redis.Must("CLIENT", "GETREDIR").Int > 0 {
			listener = a.members[2]
		}
		reader.same("MULTI", "SET a 1 PX 20", "GET a", "EXEC")
		got, ourErr := listener.ours.Receive()
		want, redisErr := listener.redis.Receive()
		if ourErr != nil || redisErr != nil || got.Wire != want.Wire {
			a.t.Fatalf("got %q (%v), want %q (%v)", got.Wire, ourErr, want.Wire, redisErr)
		}
		a.play(exactly, "2: SET a 2")
	})
}

func TestBrokenRedirectionAsInRedis(t *testing.T) {
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		a := both.gather(t, protocol, 2, protocol)
		a.play(exactly, "1: CLIENT TRACKING ON REDIRECT @3", "1: MGET a b", "2: SET a 1")
		a.members = a.members[:2]
		a.play(exactly, "2: CLIENT KILL ID @3", "1: CLIENT TRACKINGINFO", "2: SET b 1", "1: CLIENT TRACKINGINFO",
			"1: CLIENT GETREDIR", "1: CLIENT TRACKING ON REDIRECT @3", "1: CLIENT TRACKING ON", "1: CLIENT TRACKINGINFO")
	})
}

// TestTrackingOptionsAsInRedis tries each set of options on top of each other.
func TestTrackingOptionsAsInRedis(t *testing.T) {
	options := []string{
		"OFF", "ON", "on optin", "ON OPTOUT", "ON NOLOOP", "ON BCAST", "ON BCAST PREFIX b PREFIX ab", "ON BCAST PREFIX a",
		"ON BCAST PREFIX c PREFIX cd", "ON BCAST PREFIX c PREFIX c", "ON PREFIX a", "ON BCAST PREFIX", "ON BCAST OPTIN",
		"ON OPTIN OPTOUT", "ON REDIRECT @1", "ON REDIRECT @2", "ON REDIRECT @2 REDIRECT @2", "ON REDIRECT 0",
		"ON REDIRECT 999999999", "ON REDIRECT x", "OFF BCAST PREFIX a", "ON NOSUCH", "MAYBE", "",
	}
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		a := both.gather(t, protocol, protocol)
		for _, first := range options {
			for _, second := range options {
				a.play(exactly, "1: CLIENT TRACKING OFF ; CLIENT TRACKING "+first+" ; CLIENT TRACKING "+second+
					" ; CLIENT GETREDIR ; CLIENT CACHING YES ; CLIENT CACHING no ; CLIENT CACHING x ; CLIENT TRACKINGINFO")
			}
		}
	})
}

func TestRandomTracking(t *testing.T) {
	const (
		read  = "(GET <key>|MGET {<key>}|EXISTS {<key>}|STRLEN <key>|TYPE <key>|GETRANGE <key> 0 1)"
		write = "(SET <key> 1 [NX|XX|GET]|INCR <key>|APPEND <key> x|MSET {<key> 1}|DEL {<key>}|GETDEL <key>|RENAME <key> <key>|" +
			"COPY <key> <key> [REPLACE]|EXPIRE <key> (100000|-1)|PERSIST <key>|SETBIT <key> 2 (0|1))"
	)
	both := runBoth(t)
	for _, mode := range []struct {
		name, options string
		relax         relaxation
	}{
		{"by key", "[OPTIN|OPTOUT]", anyKeyOrder},
		{"broadcast", "[BCAST [{PREFIX <prefix>}]]", anyBatching},
	} {
		templates := slices.Concat(slices.Repeat([]template{{read, mode.relax}, {write, mode.relax}}, 8), []template{
			{"CLIENT TRACKING ON " + mode.options + " [NOLOOP] [REDIRECT <member>]", exactly},
			// Without the flush, Redis would go on invalidating what was read before the OFF.
			{"FLUSHALL ; CLIENT TRACKING OFF [; CLIENT TRACKING ON " + mode.options + "]", anyFlushNotice},
			{"CLIENT (GETREDIR|TRACKINGINFO)", exactly},
			{"CLIENT CACHING (YES|NO) ; {" + read + " ;} " + read, mode.relax},
			{"[CLIENT CACHING (YES|NO) ;] MULTI ; {" + read + " ;|" + write + " ;} (EXEC|EXEC|DISCARD)", mode.relax},
			{"(FLUSHDB|SELECT 0|SELECT 1|SELECT 1)", anyFlushNotice},
		})
		t.Run(mode.name, func(t *testing.T) {
			forEachSeed(t, func(t *testing.T, g *generator) {
				g.pools["key"] = oneOf("a", "ab", "b", "user:1", "")
				g.pools["prefix"] = oneOf("a", "ab", "b", "user:", "")
				g.pools["member"] = oneOf("@1", "@2", "@3", "@5", "@5")
				a := both.gather(t, 3, 3, 2, 3, 2)
				a.play(exactly, "5: SUBSCRIBE "+invalidations)
				a.playRandom(g, templates)
			})
		})
	}
}
