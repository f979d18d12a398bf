package commands

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/dev/bench/traffic"
)

const loadKeys = 100_000

// A loadClient sends one request in batches, on random keys that no other client uses.
type loadClient struct {
	*testClient
	template       *traffic.Template
	firstKey, keys int
	batch          []byte
}

// newLoadClient creates its keys. Clients of one engine must differ in their number.
func newLoadClient(b *testing.B, e *Engine, number, keys int, command []string) *loadClient {
	c := &loadClient{testClient: newTestClient(b, e), template: traffic.NewTemplate(command, new(traffic.Clock)), firstKey: number * loadKeys, keys: keys}
	for key := range keys {
		c.send(c.template.Append(c.batch[:0], c.firstKey+key))
	}
	return c
}

func newScriptClient(b *testing.B, e *Engine, number int, l traffic.Limiter) *loadClient {
	load, call := l.AsScript()
	newTestClient(b, e).ask(load...)
	c := newLoadClient(b, e, number, cmp.Or(l.Keys, loadKeys), call)
	for range l.WarmUp/benchmarkDepth + 1 {
		c.sendBatch()
	}
	allowed, _, _ := strings.Cut(l.Reply, "#")
	if bytes.Count(c.replies, []byte(allowed)) != benchmarkDepth {
		b.Fatalf("not every call was allowed: %q", c.replies)
	}
	return c
}

func (c *loadClient) send(batch []byte) {
	c.batch, c.replies = batch, c.replies[:0]
	c.Serve(batch)
	if c.replies[0] == '-' && !c.t.Failed() {
		c.t.Errorf("the reply is %q", c.replies)
	}
}

// sendBatch builds each batch anew, since some requests tell the time.
func (c *loadClient) sendBatch() {
	batch := c.batch[:0]
	for range benchmarkDepth {
		batch = c.template.Append(batch, c.firstKey+rand.IntN(c.keys))
	}
	c.send(batch)
}

// benchmarkLimiters times one call of each shape of script.
func benchmarkLimiters(b *testing.B, prefix string) {
	for _, l := range traffic.Limiters() {
		b.Run(prefix+l.Name, func(b *testing.B) {
			c := newScriptClient(b, newTestEngine(b), 0, l)
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				if i%benchmarkDepth == 0 {
					c.sendBatch()
				}
			}
		})
	}
}

// BenchmarkScript runs limiters that are written in Lua, in batches of 32.
func BenchmarkScript(b *testing.B) { benchmarkLimiters(b, "") }

// A batchRate is the batches that a client sent over several turns, and the time that they took.
type batchRate struct {
	batches int
	elapsed time.Duration
}

func (p *batchRate) perSecond() float64 { return float64(p.batches) / p.elapsed.Seconds() }

// takeTurn runs clients side by side, each with a core. The collector gets none of its own.
func takeTurn(clients map[*loadClient]*batchRate) {
	const turn = 100 * time.Millisecond
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(len(clients)))
	var running sync.WaitGroup
	began := time.Now()
	for c, p := range clients {
		running.Go(func() {
			batches := 0
			for ; time.Since(began) < turn; batches++ {
				c.sendBatch()
			}
			p.batches += batches
			p.elapsed += time.Since(began)
		})
	}
	running.Wait()
}

// A pairing compares two clients on two cores with each of them alone on one.
type pairing struct {
	clients       [2]*loadClient
	alone, beside [2]batchRate
}

func (p *pairing) takeTurns() {
	for i, c := range p.clients {
		takeTurn(map[*loadClient]*batchRate{c: &p.alone[i]})
	}
	takeTurn(map[*loadClient]*batchRate{p.clients[0]: &p.beside[0], p.clients[1]: &p.beside[1]})
}

// gain adds up the share of its speed that each client keeps: 1 if they exclude each other, and 2 at best.
func (p *pairing) gain() float64 {
	return p.beside[0].perSecond()/p.alone[0].perSecond() + p.beside[1].perSecond()/p.alone[1].perSecond()
}

// BenchmarkScriptsInParallel reports how much more two cores get done than one, with a script beside the same
// script on other keys, and beside SET. Two engines share only the Go runtime, so they show what the machine allows.
func BenchmarkScriptsInParallel(b *testing.B) {
	if runtime.NumCPU() < 2 {
		b.Skip("two cores are needed")
	}
	for _, l := range traffic.Limiters() {
		b.Run(l.Name, func(b *testing.B) {
			e := newTestEngine(b)
			first := newScriptClient(b, e, 0, l)
			beside := func(other *loadClient) *pairing { return &pairing{clients: [2]*loadClient{first, other}} }
			pairings := map[string]*pairing{
				"x-beside-script": beside(newScriptClient(b, e, 1, l)),
				"x-beside-set":    beside(newLoadClient(b, e, 2, loadKeys, []string{"SET", traffic.KeyWord, "value", "PX", "600000"})),
				"x-two-engines":   beside(newScriptClient(b, newTestEngine(b), 0, l)),
			}
			for b.Loop() {
				for _, p := range pairings {
					p.takeTurns()
				}
			}
			for unit, p := range pairings {
				b.ReportMetric(p.gain(), unit)
			}
			b.ReportMetric(0, "ns/op")
		})
	}
}
