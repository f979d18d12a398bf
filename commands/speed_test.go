package commands

import (
	"fmt"
	"math/rand/v2"
	"testing"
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

// BenchmarkPipeline runs batches of 32 over a million keys, without sockets.
func BenchmarkPipeline(b *testing.B) {
	const keys, depth = 1_000_000, 32
	for _, format := range []string{"CL.THROTTLE %s 999999 1 600", "SET %s value PX 600000", "INCR %s",
		"CL.LIMIT 1 %s BUCKET 1 600000 CAPACITY 999999", "CL.LIMIT 1 %s FIXED 999999 600000", "CL.LIMIT 1 %s SLIDING 999999 600000",
	} {
		e := newTestEngine(b)
		var batches [][]byte
		b.Run(fmt.Sprintf(format, "key"), func(b *testing.B) {
			if batches == nil {
				batches = make([][]byte, keys/depth)
				for i, n := range rand.Perm(keys) {
					batches[i/depth] = append(batches[i/depth], asArray(fmt.Sprintf(format, fmt.Sprintf("rate:%016d", n)))...)
				}
			}
			b.ResetTimer()
			b.RunParallel(func(pb *testing.PB) {
				c := newTestClient(b, e)
				for i := rand.IntN(keys); pb.Next(); i++ {
					if i%depth == 0 {
						c.replies = c.replies[:0]
						c.Serve(batches[i/depth%len(batches)])
					}
				}
			})
		})
	}
}
