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
	firstWait      = 20 // ticks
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
	peak  int64 // of the data
	quiet quiet
}

// quiet counts the ticks since the runtime last collected by itself.
type quiet struct{ cycles, ticks, collectedAt int64 }

const headroom = 12 << 20

// withMargin leaves a quarter of the data, and a little more, for garbage and buffers.
func withMargin(data int64) int64 { return data + data/4 + headroom }

// bound is the limit that the settings promise.
func bound(m *config.Memory, data int64) int64 {
	limit := int64(math.MaxInt64)
	if m.ContainerLimit > 0 {
		limit = m.ContainerLimit / 10 * 9
	}
	if data = max(data, m.MaxMemory); m.MaxMemory > 0 && data < limit/5*4-headroom {
		return withMargin(data)
	}
	return limit
}

// limit takes the bytes that the keys use.
func (g *governor) limit(m *config.Memory, data int64, h heap) int64 {
	// A collection costs in proportion to what is live, and so must the garbage that it finds. Stacks cost the most, even small ones.
	room := h.live/8 + 2*h.stacks + 4<<20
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
	if m.ContainerLimit > 0 {
		g.extra = min(g.extra, max(m.ContainerLimit/20*19-needed, 0))
	}
	return max(promised, needed+g.extra)
}

// isStale reports, once a tick, whether to collect though little is allocated, since much of what was live may have gone.
// That is so when the keys have shrunk by half. It may be so when much else was live, such as a long reply, and
// then the waits grow, so that an idle server stays idle.
func (g *governor) isStale(data int64, h heap) bool {
	if h.cycles != g.quiet.cycles {
		g.quiet = quiet{cycles: h.cycles}
	}
	g.quiet.ticks++
	g.peak = max(g.peak, data)
	switch {
	case data < g.peak/2-worthFreeing:
		g.peak = data
		return true
	case h.live > withMargin(data) && g.quiet.ticks >= firstWait+3*g.quiet.collectedAt:
		g.quiet.collectedAt = g.quiet.ticks
		return true
	}
	return false
}

// collect frees what is dead, and has the runtime give it back in the background. The runtime keeps
// pages that were full in the current cycle, so that takes a second one, which an idle server would not start.
func collect() heap {
	runtime.GC()
	if h := readHeap(); h.held-h.inUse < worthFreeing {
		return h
	}
	runtime.GC()
	return readHeap()
}

// Follow applies the settings as they change, within GOMEMLIMIT, and never returns. used returns the bytes that the keys take.
func Follow(settings *config.Store, used func() int64) {
	ceiling := debug.SetMemoryLimit(-1)
	var g governor
	pace := newPacer(settings.Load())
	for applied := ceiling; ; time.Sleep(tick) {
		data, h := used(), readHeap()
		stale := g.isStale(data, h)
		if stale {
			h = collect()
		}
		pace(h.live)
		wanted := min(ceiling, max(g.limit(&settings.Load().Memory, data, h), h.held-releasePerTick))
		if wanted != applied {
			debug.SetMemoryLimit(wanted)
			applied = wanted
		}
	}
}
