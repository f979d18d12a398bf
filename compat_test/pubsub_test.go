package compat_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// anyPatternOrder is for one message that matches several patterns of a connection.
func anyPatternOrder(_ *pair, got, want testkit.Reply) bool {
	return withNamesSorted(got, "pmessage") == withNamesSorted(want, "pmessage")
}

// anyLeavingOrder is for leaving all channels or patterns. The counts must still fall in step.
func anyLeavingOrder(_ *pair, got, want testkit.Reply) bool {
	return withNamesSorted(got, "unsubscribe", "punsubscribe", "sunsubscribe") == withNamesSorted(want, "unsubscribe", "punsubscribe", "sunsubscribe")
}

// withNamesSorted describes frames, with the channels or patterns sorted across those of the given kinds.
func withNamesSorted(frames testkit.Reply, kinds ...string) string {
	var rest, movable []string
	for _, frame := range frames.Items {
		if slices.Contains(kinds, kindOf(frame)) {
			movable = append(movable, frame.Items[1].Wire)
			frame.Wire = string(frame.Kind) + arrayOf(slices.Delete(slices.Clone(frame.Items), 1, 2)).Wire
		}
		rest = append(rest, frame.Wire)
	}
	slices.Sort(movable)
	return strings.Join(append(rest, movable...), "")
}

func TestSubscriptionsAsInRedis(t *testing.T) {
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		a := both.gather(t, protocol, protocol, 2)
		a.play(exactly,
			"1: UNSUBSCRIBE", "1: PUNSUBSCRIBE", "1: UNSUBSCRIBE never", "1: SUBSCRIBE", "3: PUBLISH news",
			`1: SUBSCRIBE news news ""`, "1: PSUBSCRIBE n*", "2: PSUBSCRIBE n*", "2: SELECT 3",
			"3: PUBLISH news hello", `3: PUBLISH "" ""`, `3: PUBLISH "n\r\n" "\x00\xff"`, "3: PUBLISH NEWS unheard",
			"3: PUBSUB NUMSUB news none news", "3: PUBSUB NUMSUB", "3: PUBSUB NUMPAT", "3: PUBSUB CHANNELS n*",
			"3: PUBSUB", "3: PUBSUB NOSUCH", "3: PUBSUB NUMPAT extra", "3: PUBSUB CHANNELS a b",
			// RESP2 refuses most commands while subscribed.
			"1: PING", "1: PING text", "1: PING a b", "1: GET a", "1: GET", "1: NOSUCH", "1: CLIENT GETNAME",
			"1: PUBLISH news own", "1: MULTI ; PUBLISH news queued ; PING ; EXEC",
			`1: UNSUBSCRIBE news ""`, "1: GET a", "1: UNSUBSCRIBE", "1: PUNSUBSCRIBE", "1: GET a",
			"1: MULTI ; SUBSCRIBE news ; PUBLISH news inside ; GET a ; EXEC", "3: PUBLISH news after",
			"1: RESET", "3: PUBLISH news unheard", "1: GET a",
			"3: MULTI ; PUBLISH news first ; PUBLISH news second ; EXEC", "3: MULTI ; PUBLISH news never ; DISCARD",
			"1: SSUBSCRIBE news", "1: GET a", "3: PUBLISH news unheard", "3: SPUBLISH news heard", "1: SUNSUBSCRIBE", "1: SUNSUBSCRIBE",
			"1: MULTI ; SSUBSCRIBE news ; SPUBLISH news inside ; EXEC", "1: RESET", "3: SPUBLISH news unheard",
		)
	})
}

func TestRandomSubscriptions(t *testing.T) {
	publish := template{"PUBLISH <channel> <value>", anyPatternOrder}
	templates := []template{
		publish, publish, publish,
		{"SUBSCRIBE {<channel>}", exactly},
		{"PSUBSCRIBE {<channels>}", exactly},
		{"(UNSUBSCRIBE [{<channel>}]|PUNSUBSCRIBE [{<channels>}])", anyLeavingOrder},
		{"UNSUBSCRIBE ; PUNSUBSCRIBE ; SUNSUBSCRIBE", anyLeavingOrder},
		{"(SSUBSCRIBE {<channel>}|SPUBLISH <channel> <value>|SPUBLISH <channel> <value>|PUBSUB SHARDNUMSUB [{<channel>}])", exactly},
		{"SUNSUBSCRIBE [{<channel>}]", anyLeavingOrder},
		{"PUBSUB (CHANNELS|SHARDCHANNELS) [<channels>]", eachFrame(unordered)},
		{"PUBSUB (NUMSUB [{<channel>}]|NUMPAT)", exactly},
		{"(PING [<value>]|GET a|SELECT 1|CLIENT GETNAME)", exactly},
		{"(RESET|HELLO 2|HELLO 3|HELLO 3)", eachFrame(exceptFields("modules"))},
		{"MULTI ; {PUBLISH <channel> <value> ;|SUBSCRIBE <channel> ;|UNSUBSCRIBE <channel> ;|PING ;} (EXEC|EXEC|DISCARD)", anyPatternOrder},
	}
	both := runBoth(t)
	forEachSeed(t, func(t *testing.T, g *generator) {
		g.pools["channel"] = mostly(oneOf("news", "news.eu", "nets", "sport"), oneOf("", "*", "a\r\nb", "\xff"))
		g.pools["channels"] = mostly(oneOf("*", "news*", "ne[tw]s", "?port"), oneOf("", "news", `\*`, "[^n]*", "["))
		both.gather(t, 2, 2, 3, 3).playRandom(g, templates)
	})
}

func TestRepliesAreLeftOutAsInRedis(t *testing.T) {
	both := runBoth(t)
	inBothProtocols(t, func(t *testing.T, protocol int) {
		both.gather(t, protocol).play(exactly,
			"1: CLIENT REPLY ON ; CLIENT REPLY MAYBE ; CLIENT REPLY SKIP ; INCR a ; INCR a",
			"1: CLIENT REPLY OFF ; INCR a ; NOSUCH ; LPOP a ; CLIENT REPLY SKIP ; INCR a ; INCR a ; CLIENT REPLY ON ; GET a",
			"1: CLIENT REPLY SKIP ; CLIENT REPLY SKIP ; GET a ; GET a", "1: CLIENT REPLY SKIP ; CLIENT REPLY ON ; GET a",
			"1: CLIENT REPLY SKIP ; MULTI ; GET a ; EXEC", "1: MULTI ; GET a ; EXEC ; CLIENT REPLY SKIP ; NOSUCH ; GET a",
			"1: CLIENT REPLY OFF ; MULTI ; INCR a ; EXEC ; RESET ; GET a",
			"1: CLIENT REPLY SKIP ; BLPOP none 0.001 ; GET a", "1: CLIENT REPLY OFF ; BLPOP none 0.001 ; CLIENT REPLY ON",
			"1: CLIENT REPLY SKIP ; RESET ; GET a", "1: CLIENT REPLY OFF ; MULTI ; SUBSCRIBE news ; DISCARD ; CLIENT REPLY ON",
			"1: CLIENT REPLY OFF ; SUBSCRIBE news ; SUBSCRIBE ; PING ; UNSUBSCRIBE ; CLIENT REPLY ON")
	})
}
