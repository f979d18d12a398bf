package commands

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
	"github.com/cellserver/cellserver/internal/engine"
	"github.com/cellserver/cellserver/internal/seen"
	"github.com/cellserver/cellserver/keyspace"
)

// seenParts is the stored form of a filter that holds the numbers below count, until the year 2096.
func seenParts(count int) (parts []string) {
	terms := seen.Terms{Window: time.Minute, ErrorRate: 0.001}
	filter := seen.New(7, terms)
	var hashes seen.Hashes
	for i := range count {
		hashes = hashes.Append(filter.Seed(), []byte(strconv.Itoa(i)))
	}
	filter.Record(4e18, terms, hashes, func(bool) {})
	for _, part := range filter.Parts() {
		parts = append(parts, string(part))
	}
	return parts
}

// numbered is the items of a request, from first up.
func numbered(first, count int) string {
	var items strings.Builder
	for i := range count {
		fmt.Fprint(&items, " ", first+i)
	}
	return " ITEMS" + items.String()
}

// see sends a request that may be too long for an inline command, and counts the items that were seen.
func (c *testClient) see(request string) (seen int64, refusal string) {
	reply := c.ask(strings.Fields(request)...)
	if reply.IsError() {
		return 0, reply.Text
	}
	for _, item := range reply.Items {
		seen += item.Int
	}
	return seen, ""
}

func TestSeenRemembersForAWindowFromTheLatestSighting(t *testing.T) {
	newPlanClient(t).follow(`
		CL.SEEN k 1000 1e-9 PEEK ITEMS a => [0]
		EXISTS k => 0
		CL.SEEN k 1000 1e-9 ITEMS a b a => [0 0 1]
		+1000
		CL.SEEN k 1000 1e-9 ITEMS a c => [1 0]
		CL.SEEN k 1000 1e-9 PEEK ITEMS b d d => [1 0 0]
		CL.INFO k => [kind SEEN window_ms 1000 error_rate 1e-9 items 3 bytes 256 reset_after_ms 1000]
		+1
		CL.SEEN k 1000 1e-9 PEEK ITEMS a b c => [1 0 1]
		+999
		CL.SEEN k 1000 1e-9 PEEK ITEMS a b c => [1 0 1]
		+1
		EXISTS k => 0`)
}

func TestAnotherWindowHoldsForSightingsFromThenOn(t *testing.T) {
	newPlanClient(t).follow(`
		CL.SEEN k 1000 1e-9 ITEMS short => [0]
		CL.SEEN k 60000 1e-9 ITEMS long => [0]
		+1250
		CL.SEEN k 60000 1e-9 PEEK ITEMS short long => [0 1]
		CL.SEEN k 1000 1e-9 ITEMS long other => [0 0]
		PTTL k => 58751
		+58750
		CL.SEEN k 60000 1e-9 PEEK ITEMS long other => [1 0]`)
}

func TestAWriteGivesASeenKeyItsOwnExpiryBack(t *testing.T) {
	newPlanClient(t).follow(`
		CL.SEEN k 1000 1e-9 ITEMS a => [0]
		PERSIST k => 1
		+5000
		CL.INFO k => [kind SEEN window_ms 1000 error_rate 1e-9 items 0 bytes 200 reset_after_ms 0]
		CL.SEEN k 1000 1e-9 ITEMS a => [0]
		PTTL k => 1001
		COPY k copy => 1
		CL.SEEN copy 1000 1e-9 ITEMS a b => [1 0]
		CL.SEEN k 1000 1e-9 PEEK ITEMS a b => [1 0]`)
}

func TestSeenTakesUpToItsLimitOfItems(t *testing.T) {
	c := newLoneClient(t)
	if _, refusal := c.see("CL.SEEN k 60000 0.001" + numbered(0, maxSeenItems+1)); refusal != string(errSeenItems) {
		t.Error("one too many:", refusal)
	}
	c.expect("EXISTS k", ":0")
	c.see("CL.SEEN k 60000 0.001" + numbered(0, maxSeenItems))
	if seen, refusal := c.see("CL.SEEN k 60000 0.001 PEEK" + numbered(0, maxSeenItems)); seen != maxSeenItems {
		t.Error(seen, refusal)
	}
	if used := c.ask("MEMORY", "USAGE", "k").Int; used > maxSeenItems*4 || used < maxSeenItems*3 {
		t.Errorf("they take %d bytes", used)
	}
}

func TestAPipelineOnALargeSeenKeyAnswersAsSingleRequestsDo(t *testing.T) {
	forms := []string{
		"CL.SEEN k 60000 0.001 ITEMS ?", "CL.SEEN k 60000 0.001 ITEMS ?", "CL.SEEN k 60000 0.001 PEEK ITEMS ?", "CL.SEEN k 90000 1e-9 ITEMS ? ?",
		"CL.SEEN k 60000 2 ITEMS ?", "CL.SEEN k 0 0.001 ITEMS ?", "CL.SEEN k", "CL.SEEN", "CL.SEEN text 60000 0.001 ITEMS ?", "CL.SEEN ? 60000 1e-12 ITEMS a",
	}
	random := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for range 100 {
		form := forms[random.IntN(len(forms))]
		for range 1 << random.IntN(6) {
			lines = append(lines, fillIn(random, form, 200_000))
		}
	}
	together, apart := newLoneClient(t), newLoneClient(t)
	parts := seenParts(90_000)
	for _, c := range []*testClient{together, apart} {
		c.do("SET text x")
		for i, part := range parts {
			c.ask("CL.SEENLOAD", "k", strconv.Itoa(64*i), part)
		}
	}
	var want strings.Builder
	for _, line := range lines {
		want.WriteString(apart.do(line))
	}
	if together.do(strings.Join(lines, "\n")) != want.String() || together.do("DUMP k") != apart.do("DUMP k") {
		t.Error("the pipeline has other answers, or has left another key")
	}
}

func TestACallWithoutRoomRecordsNothingAndTheRoomComesBack(t *testing.T) {
	for setting, want := range map[string]replyError{"maxmemory": engine.ErrOOM, "bf-max-filter-size": errFilterTooLarge} {
		s := newCopiedServer(t)
		const call = "CL.SEEN k 60000 1e-9"
		s.see(call + numbered(0, 20_000))
		_ = s.engine.AdvanceClock(30 * time.Second)
		s.do(call + " ITEMS late\nCONFIG SET " + setting + " 50kb")
		if _, refusal := s.see(call + " ITEMS late new"); refusal != string(want) {
			t.Errorf("%s: got %q", setting, refusal)
		}
		s.expect(call+" PEEK ITEMS new\n"+call+" ITEMS late", "*1 :0 *1 :1")
		_ = s.engine.AdvanceClock(31 * time.Second)
		s.do(call + " ITEMS first-try")
		s.expect(call+" ITEMS late new", "*2 :1 :0")
		s.expectCopiesToAgree(setting)
	}
	c := newLoneClient(t, "--bf-max-filter-size", "100")
	c.expect("CL.SEEN k 1000 0.001 ITEMS a\nEXISTS k", "-"+string(errFilterTooLarge)+" :0")
}

func TestASeenKeyFillsItsSizeLimitAndNoMore(t *testing.T) {
	const limit = 64 << 10
	for _, batch := range []int{3, 100, 3000} {
		c, refusal := newLoneClient(t, "--bf-max-filter-size", strconv.Itoa(limit)), ""
		for first := 0; refusal == ""; first += batch {
			_, refusal = c.see("CL.SEEN k 60000 0.001" + numbered(first, batch))
		}
		if used := c.ask("MEMORY", "USAGE", "k").Int; used > limit || used < limit*3/4 {
			t.Errorf("in calls of %d, it has reached %d bytes", batch, used)
		}
	}
}

func TestACopyThatHasNothingToSweepAgesAllTheSame(t *testing.T) {
	s := newCopiedServer(t)
	const call = "CL.SEEN k 60000 0.001"
	for _, items := range []string{numbered(0, 10_000), numbered(10_000, 90_000), " ITEMS a"} {
		_ = s.engine.AdvanceClock(31 * time.Second)
		s.see(call + items)
	}
	s.replicate()
	copied := s.ask("DUMP", "k").Text
	s.stream = []keyspace.Effects{{Commands: testkit.AppendCommand(asArray("SELECT 0"), "RESTORE", "k", s.ask("PEXPIRETIME", "k").Text, copied, "REPLACE", "ABSTTL")}}
	_ = s.engine.AdvanceClock(time.Second)
	s.expect("CONFIG SET bf-max-filter-size 1kb\n"+call+" ITEMS b", "+OK -"+string(errFilterTooLarge))
	if s.ask("DUMP", "k").Text == copied {
		t.Error("the refusal had nothing to sweep")
	}
	s.expectCopiesToAgree("a refusal")
}

func TestOnlyAllKeysPoliciesEvictASeenKey(t *testing.T) {
	for policy, want := range map[string]string{"volatile-ttl": ":1", "volatile-lru": ":1", "volatile-random": ":1", "allkeys-random": ":0"} {
		c := newLoneClient(t, "--maxmemory-policy", policy)
		c.do("CL.SEEN k 1000 0.001 ITEMS a\nSET cached x EX 100\nCONFIG SET maxmemory 1\nSET other x")
		c.expect("EXISTS cached\nEXISTS k", ":0 "+want)
	}
}

func TestCopiesOfASeenKeyFollowItsGrowthAndAgeing(t *testing.T) {
	s := newCopiedServer(t)
	s.replica.inner().Host().Settings.Load().BloomMaxSize = 1000
	for round := range 40 {
		items := 20
		if round/10 == 1 {
			items = 3000
		}
		s.see("CL.SEEN k 60000 0.001" + numbered(round*1000, items))
		_ = s.engine.AdvanceClock(7 * time.Second)
		if round == 15 {
			s.do("SAVE")
		}
		if round%8 == 7 {
			s.expectCopiesToAgree(fmt.Sprint("round ", round))
		}
	}
}

func TestTheEffectOfSeenHasItsTimeAndNoItems(t *testing.T) {
	c := newPlanClient(t)
	c.ask("CL.SEENAT", "k", timelineStart+"000000", "1000", "0.01", "7", strings.Repeat("x", seen.HashSize))
	effects := captureEffects(c.engine)
	c.do("CL.SEEN k 1000 0.01 PEEK ITEMS secret\nCL.SEEN k 1000 0.01 ITEMS secret")
	if got := effects(); !strings.HasPrefix(got, "[CL.SEENAT k "+timelineStart+"000000 1000 0.01 7 ") || strings.Contains(got, "secret") {
		t.Errorf("got %q", got)
	}
}

func TestSeenLoadTakesPartsInTheirOrder(t *testing.T) {
	c, parts := newLoneClient(t), seenParts(20_000)
	for _, step := range [][3]string{
		{"64", parts[1], "ERR the key's next block is number 0"},
		{"0", parts[1], "ERR the state of CL.SEEN is of a later version"},
		{"0", parts[0][:99], "ERR the state of CL.SEEN is not valid"},
		{"0", parts[0], "OK"},
		{"0", parts[0], "ERR the key's next block is number 64"},
		{"64", "", "ERR the state of CL.SEEN is not valid"},
		{"64", parts[1], "OK"},
	} {
		if got := c.ask("CL.SEENLOAD", "k", step[0], step[1]).Text; got != step[2] {
			t.Errorf("block %s: got %q, want %q", step[0], got, step[2])
		}
	}
	if seen, _ := c.see("CL.SEEN k 60000 0.001 PEEK" + numbered(0, 20_000)); seen != 20_000 {
		t.Errorf("%d items are there", seen)
	}
}
