package memlimit

import (
	"math"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/cellserver/cellserver/internal/config"
)

const (
	tick = 100 * time.Millisecond
	// The runtime gives memory back in one go, holding up its thread, so the limit falls by no more than this a tick.
	releasePerTick = 16 << 20
	worthFreeing   = 4 << 20
)

// A heap is what the runtime says of itself, in bytes.
type heap struct {
	live      int64 // at the last collection, with the stacks
	stacks    int64
	overhead  int64 // the runtime's own tables
	inUse     int64 // all that it cannot give back, with garbage and the gaps between objects
	held      int64 // with what it can
	allocated int64 // ever
	cycles    int64 // ever, of those that nobody asked for
}

func readHeap() heap {
	names := []string{
		"/gc/heap/live:bytes", "/memory/classes/heap/stacks:bytes", "/memory/classes/heap/objects:bytes",
		"/memory/classes/heap/unused:bytes", "/memory/classes/heap/free:bytes", "/memory/classes/heap/released:bytes",
		"/memory/classes/total:bytes", "/gc/heap/allocs:bytes", "/gc/cycles/automatic:gc-cycles",
	}
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	read := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	marked, stacks, objects, gaps, free, released, total := read(0), read(1), read(2), read(3), read(4), read(5), read(6)
	h := heap{live: marked + stacks, stacks: stacks, held: total - released, allocated: read(7), cycles: read(8)}
	h.inUse = h.held - free
	h.overhead = h.inUse - objects - gaps - stacks
	return h
}

// A governor chooses the collector's limit. That is the bound which maxmemory promises, unless so
// much is live that the collector would never rest: connections, a backlog or a replica's data can do that.
type governor struct {
	// lastCycle is the heap when a collection was last seen.
	lastCycle heap
	// extra makes up for gaps between objects, which show only in how soon collections follow each other.
	extra int64
}

// bound leaves a quarter of the data, and a little more, for garbage and buffers.
func bound(m *config.Memory, data int64) int64 {
	const headroom = 12 << 20
	limit := int64(math.MaxInt64)
	if m.ContainerLimit > 0 {
		limit = m.ContainerLimit / 10 * 9
	}
	if data = max(data, m.MaxMemory); m.MaxMemory > 0 && data < limit/5*4-headroom {
		return data + data/4 + headroom
	}
	return limit
}

// limit takes the bytes that the keys use.
func (g *governor) limit(m *config.Memory, data int64, h heap) int64 {
	// A collection costs in proportion to what is live, and so must the garbage that it finds. Stacks cost the most.
	room := h.live/8 + h.stacks + 4<<20
	if m.ContainerLimit > 0 {
		room = min(room, max(m.ContainerLimit-h.live-h.overhead, 2<<20)/2)
	}
	needed, promised := h.live+h.overhead+room, bound(m, data)
	if cycles := h.cycles - g.lastCycle.cycles; cycles > 0 {
		switch perCycle := (h.allocated - g.lastCycle.allocated) / cycles; {
		case perCycle < room/4:
			g.extra = max(g.extra, h.inUse-needed+room/2)
		case perCycle > room:
			g.extra = max(g.extra-room/4, 0)
		}
		g.lastCycle = h
	}
	return max(promised, needed+g.extra)
}

// Follow applies the settings as they change, within GOMEMLIMIT, and never returns. used returns the
// bytes that the keys take. When those have shrunk by half, it gives the memory back to the system.
func Follow(settings *config.Store, used func() int64) {
	ceiling := debug.SetMemoryLimit(-1)
	var g governor
	var peak int64
	for applied := ceiling; ; time.Sleep(tick) {
		data := used()
		peak = max(peak, data)
		if data < peak/2-worthFreeing {
			peak = data
			runtime.GC() // an idle server allocates nothing, so no collection would come by itself
		}
		h := readHeap()
		wanted := min(ceiling, max(g.limit(&settings.Load().Memory, data, h), h.held-releasePerTick))
		if wanted != applied {
			debug.SetMemoryLimit(wanted)
			applied = wanted
		}
	}
}
