package memlimit

import (
	"os"
	"runtime/debug"

	"github.com/cellserver/cellserver/internal/config"
)

// leastGarbage is what a gateway may gather between collections, within the limit. Unlike RESP, its libraries
// leave kilobytes for each request, and with few keys the collector would run after every thousand.
const leastGarbage = 32 << 20

// newPacer returns what to tell of the live bytes. It does nothing without a gateway, or if the operator has set GOGC.
func newPacer(settings *config.Settings) func(live int64) {
	if !settings.HasGateway() || os.Getenv("GOGC") != "" {
		return func(int64) {}
	}
	applied := 100
	return func(live int64) {
		if wanted := gcPercent(live); wanted != applied {
			debug.SetGCPercent(wanted)
			applied = wanted
		}
	}
}

// gcPercent moves in whole hundreds, since each change stops the world.
func gcPercent(live int64) int {
	const leastHeap = 4 << 20 // which the runtime multiplies too
	return 100 * int(max(leastGarbage/max(live, leastHeap), 1))
}
