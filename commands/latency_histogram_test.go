package commands

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/testkit"
)

// newTimedClient has the commands SLOW and QUICK, which take as many microseconds as their first argument says.
func newTimedClient(t *testing.T) *testClient {
	c := newLoneClient(t)
	take := func(c *call) error {
		micros, _ := parseInt(c.Args[1])
		_ = c.Engine.Host().Clock.Advance(time.Duration(micros) * time.Microsecond)
		return c.OK()
	}
	c.engine.inner().Table().Add(&command{Name: "slow", Arity: -2, Run: take}, "server")
	c.engine.inner().Table().Add(&command{Name: "quick", Arity: -2, Flags: fast, Run: take}, "server")
	return c
}

// histogramOf returns a command's calls, and how many took no longer than each bound.
func histogramOf(c *testClient, name string) (calls int64, within map[int64]int64) {
	c.t.Helper()
	fields := c.ask("LATENCY", "HISTOGRAM", name).Map()[name].Map()
	within = map[int64]int64{}
	for pair := range slices.Chunk(fields["histogram_usec"].Items, 2) {
		within[pair[0].Int] = pair[1].Int
	}
	return fields["calls"].Int, within
}

func TestLatencyHistogramInBothProtocols(t *testing.T) {
	c := newTimedClient(t)
	c.do("SLOW 0\nSLOW 3\nSLOW 4\nSLOW 20\nSLOW 5000000")
	c.expect("LATENCY HISTOGRAM slow", "*2 $4 slow *4 $5 calls :5 $14 histogram_usec *8 :1 :1 :4 :3 :33 :4 :1082130 :5")
	c.do("HELLO 3")
	c.expect("LATENCY HISTOGRAM slow", "%1 $4 slow %2 $5 calls :5 $14 histogram_usec %4 :1 :1 :4 :3 :33 :4 :1082130 :5")
	c.expect("LATENCY HISTOGRAM quick", "%0")
}

func TestLatencyHistogramChoosesCommandsAsRedisDoes(t *testing.T) {
	for names, want := range map[string]string{
		"":                              "client|getname client|id get incr set",
		"GET unknown get":               "get get",
		"client CLIENT|Id":              "client|getname client|id client|id",
		"client|id|x client| |id get|x": "",
		"del strlen":                    "",
	} {
		c := newLoneClient(t)
		c.do("SET k v\nGET k\nINCR k\nSTRLEN\nCLIENT ID\nCLIENT GETNAME")
		var shown []string
		for pair := range slices.Chunk(c.ask(strings.Fields("LATENCY HISTOGRAM "+names)...).Items, 2) {
			shown = append(shown, pair[0].Text)
		}
		if got := strings.Join(shown, " "); got != want {
			t.Errorf("%q shows %q, want %q", names, got, want)
		}
	}
}

func TestLatencyStatsShowTheChosenPercentiles(t *testing.T) {
	c := newTimedClient(t)
	c.do(strings.Repeat("SLOW 1\n", 98) + "SLOW 100\nSLOW 2000")
	for _, section := range []string{"latencystats", "all", "everything"} {
		testkit.ExpectParts(t, c.do("INFO "+section), "# Latencystats\r\n", "\nlatency_percentiles_usec_slow:p50=1.023,p99=102.399,p99.9=2031.615\r")
	}
	if usual := c.do("INFO\nINFO default"); strings.Contains(usual, "Latencystats") {
		t.Error("the section is among the usual ones")
	}
	c.do(`CONFIG SET latency-tracking-info-percentiles "100 0 33.3333333 0.001"`)
	testkit.ExpectParts(t, c.do("INFO latencystats"), "_slow:p100=2031.615,p0=0.992,p33.333333=1.023,p0.001=1.023\r")
	c.do(`CONFIG SET latency-tracking-info-percentiles ""`)
	testkit.ExpectParts(t, c.do("INFO latencystats"), "_slow:\r")
}

func TestSampledHistogramsCountEveryCallAndNeverFall(t *testing.T) {
	c := newTimedClient(t)
	var quicker, slower int64
	for round := range int64(200) {
		c.do(strings.Repeat("QUICK 1\nQUICK 1\nQUICK 1\nQUICK 100\n", 125))
		calls, within := histogramOf(c, "quick")
		if calls != 500*(round+1) || within[1] < quicker || calls-within[1] < slower {
			t.Fatalf("round %d: %d calls, %v, after %d quicker and %d slower", round, calls, within, quicker, slower)
		}
		quicker, slower = within[1], calls-within[1]
	}
	// Of 1500 samples, so these bounds are ten standard deviations away.
	if slower < 10_000 || slower > 40_000 {
		t.Errorf("%d of 100000 calls are slower, want about a quarter", slower)
	}
}

func TestALongRequestDoesNotStandForQuickOnes(t *testing.T) {
	c := newTimedClient(t)
	for range 100 {
		c.do(strings.Repeat("QUICK 1\n", 9) + "QUICK 100" + strings.Repeat(" x", 20))
	}
	if calls, within := histogramOf(c, "quick"); calls != 1000 || within[1] != 900 {
		t.Errorf("%d calls, %v", calls, within)
	}
}

func TestHistogramsAgreeWithConcurrentAndNestedCalls(t *testing.T) {
	c := newLoneClient(t)
	var group sync.WaitGroup
	for i := range 4 {
		other := newTestClient(t, c.engine)
		group.Go(func() {
			for range 100 {
				other.do(strings.Repeat(fmt.Sprintf("GET %d\n", i), 8) + "MULTI\nGET k\nEVAL \"redis.call('get','k')\" 0\nEXEC\nLATENCY HISTOGRAM")
			}
		})
	}
	group.Wait()
	for name, want := range map[string]int64{"get": 4000, "exec": 400, "eval": 400} {
		if calls, _ := histogramOf(c, name); calls != want {
			t.Errorf("%s has %d calls, want %d", name, calls, want)
		}
	}
}

func TestOnlyCallsWhileLatencyTrackingIsOnAreCounted(t *testing.T) {
	c := newLoneClient(t, "--latency-tracking", "no")
	gets := strings.Repeat("GET k\n", 300)
	expectCalls := func(name string, want int64) {
		t.Helper()
		if calls, _ := histogramOf(c, name); calls != want {
			t.Errorf("%s has %d calls, want %d", name, calls, want)
		}
	}
	c.do(gets)
	c.expect("LATENCY HISTOGRAM", "*0")
	c.do("CONFIG SET latency-tracking yes\n" + gets + "CONFIG SET latency-tracking no\n" + gets)
	expectCalls("get", 300)
	c.expect("INFO latencystats", "$16 # Latencystats")
	c.do("CONFIG SET latency-tracking no\nCONFIG SET latency-tracking yes\nGET k")
	expectCalls("get", 301)
	expectCalls("config|set", 2)
}

func TestResetStatEmptiesTheHistograms(t *testing.T) {
	c := newTimedClient(t)
	c.do(strings.Repeat("QUICK 100\n", 300) + "CONFIG RESETSTAT")
	c.expect("LATENCY HISTOGRAM", "*2 $16 config|resetstat *4 $5 calls :1 $14 histogram_usec *2 :1 :1")
	c.do("QUICK 2")
	c.expect("LATENCY HISTOGRAM quick", "*2 $5 quick *4 $5 calls :1 $14 histogram_usec *2 :2 :1")
}
