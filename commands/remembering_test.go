package commands

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// BenchmarkWaysToRemember reports what docs/seen.md compares: the most memory for a million distinct items a window, and
// the share of other items that then count as seen. What forgets by itself is given three windows, so that it has settled.
func BenchmarkWaysToRemember(b *testing.B) {
	const items, window, steps = 1_000_000, time.Hour, 1000
	for _, way := range []struct {
		name, setup, add, ask string
		windows               int
	}{
		{"seen", "PING", "CL.SEEN k 3600000 0.001 ITEMS %s", "CL.SEEN k 3600000 0.001 PEEK ITEMS %s", 3},
		{"seen-strict", "PING", "CL.SEEN k 3600000 1e-7 ITEMS %s", "CL.SEEN k 3600000 1e-7 PEEK ITEMS %s", 3},
		{"bloom-reserved", "BF.RESERVE k 0.001 1000000", "BF.ADD k %s", "BF.EXISTS k %s", 1},
		{"bloom-grown", "BF.RESERVE k 0.001 100", "BF.ADD k %s", "BF.EXISTS k %s", 1},
		{"cuckoo", "CF.RESERVE k 2000000", "CF.ADD k %s", "CF.EXISTS k %s", 1},
		{"set-nx", "PING", "SET %s 1 NX PX 3600000", "EXISTS %s", 3},
	} {
		b.Run(way.name, func(b *testing.B) {
			for b.Loop() {
				c, next := newLoneClient(b), 0
				send := func(format string, count int) string {
					var lines strings.Builder
					for range count {
						next++
						fmt.Fprintf(&lines, format+"\n", fmt.Sprintf("event:%015d", next))
					}
					return c.do(lines.String())
				}
				c.do(way.setup)
				var peak int64
				for range way.windows * steps {
					_ = c.engine.AdvanceClock(window / steps)
					send(way.add, items/steps)
					peak = max(peak, c.engine.inner().Keyspace().Used())
				}
				wrong := strings.Count(send(way.ask, items), ":1")
				b.ReportMetric(float64(peak)/items, "B/item")
				b.ReportMetric(float64(wrong)/items, "errors/item")
			}
		})
	}
}
