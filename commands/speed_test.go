package commands

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/util/invariants"
)

func skipUnlessAllocationsCount(t *testing.T) {
	t.Helper()
	if raceDetector {
		t.Skip("the race detector makes sync.Pool drop what it is given")
	}
	if invariants.Enabled {
		t.Skip("checking the order of locks allocates")
	}
}

const speedPlan = "metered: requests = SLIDING 1000000 10m, tokens = BUCKET 1000000 7000d, monthly = QUOTA 1000000000 MONTH TZ Europe/Berlin"

func TestHotCommandsAllocateNothing(t *testing.T) {
	skipUnlessAllocationsCount(t)
	c := newTestClient(t, newTestEngine(t))
	usePolicies(t, c.engine, speedPlan, examplePlan)
	c.do("CF.RESERVE cuckoo 2000000 BUCKETSIZE 255")
	c.do("BF.ADD filter item\nCL.OVERRIDE overridden RULE calls 'QUOTA 999 DAY TZ Asia/Tokyo'")
	for _, line := range []string{
		"CL.THROTTLE allowed 999999 1 60", "CL.THROTTLE refused 0 1 60", "GET allowed",
		"CL.LIMIT 1 b BUCKET 999 60000", "CL.LIMIT 1 w BUCKET 9 1000 WARMUP 500 MAXWAIT 60000", "CL.LIMIT 1 l LEAKY 1 1000 QUEUE 999",
		"CL.LIMIT 1 f FIXED 999 60000", "CL.LIMIT 1 s SLIDING 999 60000 CELLS 100 WEIGHTED", "CL.LIMIT 1 s SLIDING 1 60000 PEEK",
		"CL.SEEN seen 60000 0.001 ITEMS a b", "CL.SEEN seen 60000 0.001 PEEK ITEMS c",
		"CL.TAKE t BUCKET 999 60000 MAXWAIT 5", "CL.TAKE t BUCKET 999 60000 PEEK",
		"CL.TAKE q QUOTA 999 DAY TZ Asia/Tokyo", "CL.TAKE c CONCURRENT 1 1000 ID a", "CL.TAKE x FIXED 1 1000 PENALTY 1000 ALL",
		"CL.CHECK u metered COST tokens 5", "CL.SETTLE u metered 9000000000000 COST tokens -1", "CL.CHECK overridden plan ID a", "CL.RENEW overridden a",
		"SET k value PX 1000", "GET k", "INCR n", "INCREX n UBOUND 9999 EX 3600 ENX", "BF.EXISTS filter item",
		"CF.ADD cuckoo item", "CF.EXISTS cuckoo item", "CF.DEL cuckoo item",
	} {
		request := asArray(line)
		allocations := testing.AllocsPerRun(100, func() {
			c.replies = c.replies[:0]
			c.Serve(request)
		})
		if allocations != 0 || c.replies[0] == '-' {
			t.Errorf("%s: %v allocations, reply %q", line, allocations, c.replies)
		}
	}
}

const benchmarkKeys, benchmarkDepth = 1_000_000, 32

// shuffledPipelines has the request once for each key.
func shuffledPipelines(format string) [][]byte {
	const key = "rate:................"
	request := asArray(fmt.Sprintf(format, key))
	digitsAt := bytes.Index(request, []byte(key)) + len("rate:")
	pipelines := make([][]byte, benchmarkKeys/benchmarkDepth)
	for i, n := range rand.Perm(benchmarkKeys) {
		pipeline := append(pipelines[i/benchmarkDepth], request...)
		copy(pipeline[len(pipeline)-len(request)+digitsAt:], strconv.Itoa(n))
		pipelines[i/benchmarkDepth] = pipeline
	}
	return pipelines
}

func (c *testClient) serveInTurn(pipelines [][]byte, first, count int) {
	for i := range count {
		c.replies = c.replies[:0]
		c.Serve(pipelines[(first+i)%len(pipelines)])
		if c.replies[0] == '-' {
			c.t.Errorf("the reply is %q", c.replies)
			return
		}
	}
}

// BenchmarkPipeline times one request among pipelines of 32 over a million keys, without
// sockets. Its profile is cmd/cellserver/default.pgo, so it covers what should be fast.
func BenchmarkPipeline(b *testing.B) {
	const (
		throttle = "CL.THROTTLE %s 999999 1 600"
		set      = "SET %s value PX 600000"
		add      = "BF.ADD filter %s"
		reserve  = "BF.RESERVE filter 0.001 2000000"
	)
	for _, load := range []struct {
		name, request string
		setup         string // sent once, by another client
		fill          string // sent for each key, if not the request
	}{
		{name: "throttle", request: throttle},
		{name: "refused", request: "CL.THROTTLE %s 0 1 600"},
		{name: "logged", request: throttle, setup: "CONFIG SET appendonly yes"},
		{name: "replicated", request: throttle, setup: "PSYNC ? -1"},
		{name: "get", request: "GET %s", fill: set},
		{name: "set", request: set},
		{name: "incr", request: "INCR %s"},
		{name: "bloom-add", request: add, setup: reserve},
		{name: "bloom-exists", request: "BF.EXISTS filter %s", setup: reserve, fill: add},
		{name: "bloom-grown", request: "BF.EXISTS filter %s?", fill: add},
		{name: "bloom-small", request: "BF.ADD %s item"},
		{name: "cuckoo-addnx", request: "CF.ADDNX filter %s", setup: "CF.RESERVE filter 4000000"},
		{name: "cuckoo-exists", request: "CF.EXISTS filter %s", setup: "CF.RESERVE filter 4000000", fill: "CF.ADD filter %s"},
		{name: "seen", request: "CL.SEEN filter 200 0.001 ITEMS %s"},
		{name: "bucket", request: "CL.LIMIT 1 %s BUCKET 1 600000 CAPACITY 999999"},
		{name: "take", request: "CL.TAKE %s BUCKET 1 600000 CAPACITY 999999"},
		{name: "leaky", request: "CL.LIMIT 1 %s LEAKY 1 600000 QUEUE 999999"},
		{name: "fixed", request: "CL.LIMIT 1 %s FIXED 999999 600000"},
		{name: "sliding", request: "CL.LIMIT 1 %s SLIDING 999999 600000"},
		{name: "quota", request: "CL.TAKE %s QUOTA 999999 YEAR TZ Europe/Berlin"},
		{name: "concurrent", request: "CL.TAKE %s CONCURRENT 999999 600000 ID caller"},
		{name: "check", request: "CL.CHECK %s metered COST tokens 1000 COST monthly 1000"},
	} {
		b.Run(load.name, func(b *testing.B) {
			c, pipelines := newLoneClient(b, "--save", ""), shuffledPipelines(load.request)
			startTestEngine(b, c.engine)
			usePolicies(b, c.engine, speedPlan)
			if load.setup != "" {
				newTestClient(b, c.engine).Serve(asArray(load.setup))
			}
			c.serveInTurn(shuffledPipelines(cmp.Or(load.fill, load.request)), 0, len(pipelines))
			for i := 0; b.Loop(); i++ {
				if i%benchmarkDepth == 0 {
					c.serveInTurn(pipelines, i/benchmarkDepth, 1)
				}
			}
		})
	}
	benchmarkLimiters(b, "script-")
}

// BenchmarkTwoCores reports the median of how much more CL.THROTTLE two clients
// get done than one. Two engines share nothing, so they show what the machine allows.
func BenchmarkTwoCores(b *testing.B) {
	const perTurn = 2000
	pipelines := shuffledPipelines("CL.THROTTLE %s 999999 1 600")
	first, apart := newLoneClient(b), newLoneClient(b)
	second := newTestClient(b, first.engine)
	first.serveInTurn(pipelines, 0, len(pipelines))
	apart.serveInTurn(pipelines, 0, len(pipelines))
	rate := func(clients ...*testClient) float64 {
		var running sync.WaitGroup
		began := time.Now()
		for _, c := range clients {
			running.Go(func() { c.serveInTurn(pipelines, rand.IntN(len(pipelines)), perTurn) })
		}
		running.Wait()
		return float64(len(clients)) / time.Since(began).Seconds()
	}
	var oneEngine, twoEngines []float64
	for b.Loop() {
		alone := rate(first)
		oneEngine, twoEngines = append(oneEngine, rate(first, second)/alone), append(twoEngines, rate(first, apart)/alone)
	}
	median := func(ratios []float64) float64 { return slices.Sorted(slices.Values(ratios))[len(ratios)/2] }
	b.ReportMetric(median(oneEngine), "x-one-engine")
	b.ReportMetric(median(twoEngines), "x-two-engines")
}
