package commands

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestHotCommandsAllocateNothing(t *testing.T) {
	if raceDetector {
		t.Skip("the race detector makes sync.Pool drop what it is given")
	}
	c := newTestClient(t, newTestEngine(t))
	c.do("BF.ADD filter item")
	for _, line := range []string{
		"CL.THROTTLE allowed 999999 1 60", "CL.THROTTLE refused 0 1 60", "GET allowed",
		"CL.LIMIT 1 b BUCKET 999 60000", "CL.LIMIT 1 w BUCKET 9 1000 WARMUP 500 MAXWAIT 60000", "CL.LIMIT 1 l LEAKY 1 1000 QUEUE 999",
		"CL.LIMIT 1 f FIXED 999 60000", "CL.LIMIT 1 s SLIDING 999 60000 CELLS 100 WEIGHTED", "CL.LIMIT 1 s SLIDING 1 60000 PEEK",
		"SET k value PX 1000", "GET k", "INCR n", "INCREX n UBOUND 9999 EX 3600 ENX", "BF.EXISTS filter item",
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
	pipelines := make([][]byte, benchmarkKeys/benchmarkDepth)
	for i, n := range rand.Perm(benchmarkKeys) {
		pipelines[i/benchmarkDepth] = append(pipelines[i/benchmarkDepth], asArray(fmt.Sprintf(format, fmt.Sprintf("rate:%016d", n)))...)
	}
	return pipelines
}

func (c *testClient) serveInTurn(pipelines [][]byte, first, count int) {
	for i := range count {
		c.replies = c.replies[:0]
		if c.Serve(pipelines[(first+i)%len(pipelines)]); c.replies[0] == '-' {
			c.t.Errorf("the reply is %q", c.replies)
			return
		}
	}
}

// BenchmarkPipeline times one request among pipelines of 32 over a million keys, without sockets.
func BenchmarkPipeline(b *testing.B) {
	for _, format := range []string{"CL.THROTTLE %s 999999 1 600", "SET %s value PX 600000", "INCR %s",
		"CL.LIMIT 1 %s BUCKET 1 600000 CAPACITY 999999", "CL.LIMIT 1 %s FIXED 999999 600000", "CL.LIMIT 1 %s SLIDING 999999 600000",
	} {
		b.Run(fmt.Sprintf(format, "key"), func(b *testing.B) {
			c, pipelines := newLoneClient(b), shuffledPipelines(format)
			c.serveInTurn(pipelines, 0, len(pipelines))
			for i := 0; b.Loop(); i++ {
				if i%benchmarkDepth == 0 {
					c.serveInTurn(pipelines, i/benchmarkDepth, 1)
				}
			}
		})
	}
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
