package commands

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/clock"
	"github.com/cellserver/cellserver/internal/limit/top"
)

func TestTopCountsEveryWayOfBeingRefused(t *testing.T) {
	c := newLoneClient(t)
	c.expect("CL.TOP", "*0")
	c.do(strings.Repeat("CL.THROTTLE a 0 1 600\n", 3) + "MULTI\nCL.THROTTLE a 0 1 600\nEXEC")
	c.ask("EVAL", "return redis.call('CL.THROTTLE', 'a', 0, 1, 600)", "0")
	c.do("SELECT 2\n" + strings.Repeat("CL.LIMIT 2 wide a FIXED 99 60000 FIXED 1 60000\n", 3))
	c.do("CL.LIMIT 1 a FIXED 1 60000 PEEK\nCL.LIMIT 1 other FIXED 1 60000 PEEK\nCL.THROTTLE a x 1 1")
	c.expect("CL.TOP", "*2 *3 $1 a :4 :0 *3 $1 a :2 :2")
	c.expect("CL.TOP 1", "*1 *3 $1 a :4 :0")
	if d := c.engine.inner().Totals(); d.Allowed.Load() != 2 || d.Refused.Load() != 6 {
		t.Errorf("%d allowed, %d refused", d.Allowed.Load(), d.Refused.Load())
	}
	c.expect("CL.TOP 0\nCL.TOP x", "-ERR n must be a positive integer -ERR n must be a positive integer")
	c.expect("CL.TOP 1 2", "-ERR wrong number of arguments for 'cl.top' command")
}

func TestTopCountsTakeButNotItsPeek(t *testing.T) {
	c := newLoneClient(t)
	c.do(strings.Repeat("CL.TAKE a BUCKET 1 600000\n", 3) + "CL.TAKE a BUCKET 1 600000 PEEK")
	c.expect("CL.TOP", "*1 *3 $1 a :2 :0")
}

func TestTopForgetsAfterAMinute(t *testing.T) {
	c := newLoneClient(t)
	for _, step := range []struct{ requests, want string }{
		{"CL.THROTTLE a 0 1 600 2\nCL.THROTTLE a 0 1 600 2", "*1 *3 $1 a :2 :0"},
		{"CL.THROTTLE a 0 1 600 2", "*1 *3 $1 a :3 :0"},
		{"PING", "*1 *3 $1 a :1 :0"},
		{"PING", "*0"},
	} {
		c.do(step.requests)
		c.expect("CL.TOP 9223372036854775807", step.want)
		if err := c.engine.AdvanceClock(30 * time.Second); err != nil {
			t.Fatal(err)
		}
	}
}

func TestTopCutsLongNamesButTellsThemApart(t *testing.T) {
	c, prefix := newLoneClient(t), strings.Repeat("k", 256)
	c.do(fmt.Sprintf("CL.THROTTLE %s1 0 1 600 2\nCL.THROTTLE %[1]s2 0 1 600 2", prefix))
	c.expect("CL.TOP", "*2"+strings.Repeat(" *3 $256 "+prefix+" :1 :0", 2))
}

func TestTopIgnoresAReplay(t *testing.T) {
	c := newLoneClient(t)
	tx := c.engine.inner().Keyspace().NewTx()
	tx.Exclusively(func() {
		if err := c.engine.inner().NewReplayer()(tx, bytes.Fields([]byte("CL.THROTTLE a 0 1 600 2"))); err != nil {
			t.Error(err)
		}
	})
	c.expect("CL.TOP", "*0")
}

// BenchmarkTopShare reports the share of a refusal's time that goes to counting
// it, where that share is greatest: pipelined, in cache and without sockets.
func BenchmarkTopShare(b *testing.B) {
	const depth, batches = 32, 1000
	host := newTestHost(b)
	host.Clock = new(clock.Clock)
	var pipeline []byte
	for i := range depth {
		pipeline = append(pipeline, asArray(fmt.Sprintf("CL.THROTTLE rate:%016d 0 1 600", i))...)
	}
	client := newTestClient(b, NewEngine(host))
	tracker, name := top.New(), []byte("rate:0000000000000000")
	// The quickest round of each is the one least disturbed by other programs.
	whole, counting := time.Hour, time.Hour
	for b.Loop() {
		start := time.Now()
		for range batches {
			client.replies = client.replies[:0]
			client.Serve(pipeline)
		}
		whole = min(whole, time.Since(start))
		start = time.Now()
		now := start.UnixNano()
		for serial := range int64(batches * depth) {
			if weight := tracker.Weight(now, serial); weight != 0 {
				tracker.Add(now, weight, 0, name)
			}
		}
		counting = min(counting, time.Since(start))
	}
	b.ReportMetric(float64(whole)/depth/batches, "ns/refusal")
	b.ReportMetric(100*float64(counting)/float64(whole), "%counting")
}
