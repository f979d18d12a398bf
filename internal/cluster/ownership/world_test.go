package ownership_test

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

var tracing = flag.Bool("steps", false, "print each step of the simulations")

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // the heap is tiny, and each view is kilobytes of garbage
	m.Run()
}

// A world is a simulated cluster, with its clients.
type world struct {
	*scheduler
	network   *network
	etcd      *etcd
	machines  []*machine
	processOf map[*actor]*process
	commands  []*command
	ledger

	longestLag, longestSync time.Duration
	// backlogOverflows is the chance that a replica needs a snapshot although it could have continued.
	backlogOverflows float64

	ids, steps int
	trace      io.Writer
}

// A violation ends a simulation.
type violation string

func (w *world) fail(format string, args ...any) {
	panic(violation(fmt.Sprintf("at %v: %s\n%s", w.now, fmt.Sprintf(format, args...), w.describe())))
}

// simulate returns what went wrong in the story, or "".
func simulate(seed uint64, story func(*world)) (found violation) {
	s := &scheduler{Rand: rand.New(rand.NewPCG(seed, 0))}
	w := &world{scheduler: s, processOf: map[*actor]*process{}, longestLag: 10 * ms, longestSync: 20 * ms}
	w.network = &network{scheduler: s, obstacles: map[route]obstacle{}}
	w.etcd = &etcd{world: w, leaseEnds: []time.Duration{0}, meter: func(string, *layout.State) {}}
	w.etcd.state = &layout.State{Layout: new(layout.Layout), Leases: map[string]layout.Lease{}, Revision: 1}
	if *tracing {
		w.trace = os.Stdout
	}
	defer w.end()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			found = cause
		default:
			panic(cause)
		}
	}()
	w.keepWriting()
	story(w)
	return ""
}

// simulateEach runs a story with the first few seeds.
func simulateEach(t *testing.T, seeds uint64, story func(*world)) {
	t.Helper()
	t.Parallel()
	for seed := range seeds {
		if found := simulate(seed, story); found != "" {
			t.Fatalf("seed %d %s", seed, found)
		}
	}
}

func (w *world) end() {
	w.killCommands()
	for _, m := range w.machines {
		m.process.kill()
	}
}

// newID has the length of a real one, but is not random.
func (w *world) newID() string {
	w.ids++
	return fmt.Sprintf("%040d", w.ids)
}

// step notes something that the protocol has done.
func (w *world) step(who, does string, what any) {
	w.steps++
	if w.trace == nil {
		return
	}
	if what != nil {
		does += fmt.Sprint(" ", what)
	}
	fmt.Fprintf(w.trace, "%9.4f %s %s\n", w.now.Seconds(), who, does)
}

func (w *world) describe() string {
	var text strings.Builder
	s := w.etcd.state
	fmt.Fprintf(&text, "\tversion %d, attempt %d at a move from shard %d to %d %s\n",
		s.Version, s.Move.Attempt, shardIndex(s, s.Move.From)+1, shardIndex(s, s.Move.To)+1, s.Move.Failure)
	for _, row := range s.Roster() {
		fmt.Fprintf(&text, "\tnode %d: %s of shard %d, %s %s\n", addressOf(row.Node), row.Role, row.Shard, row.Condition, row.Slots)
	}
	return text.String()
}

// runUntil reports whether the condition came true in time.
func (w *world) runUntil(limit time.Duration, condition func() bool) bool {
	for end := w.now + limit; !condition(); {
		if w.now >= end {
			return false
		}
		if p := w.processOf[w.runNext()]; p != nil {
			w.checkService(p)
			w.writeEagerly(p)
		}
	}
	return true
}

func (w *world) run(length time.Duration) { w.runUntil(length, func() bool { return false }) }

func (w *world) within(limit time.Duration, expected string, condition func() bool) {
	if happened := w.runUntil(limit, condition); !happened {
		w.fail("expected within %v: %s", limit, expected)
	}
}

func (w *world) addMachines(count int) {
	joined := len(w.etcd.state.Leases) + count
	for range count {
		m := &machine{world: w, address: address(len(w.machines)), nodeID: w.newID()}
		w.machines = append(w.machines, m)
		m.start()
	}
	w.within(time.Minute, "the nodes join", func() bool { return len(w.etcd.state.Leases) == joined })
}

// create returns at rest, when each slot has had writes.
func (w *world) create(nodes, shards int) {
	w.addMachines(nodes)
	w.resize(shards)
	w.within(5*time.Second, "every slot is written to", func() bool {
		for _, acknowledged := range w.acknowledged {
			if acknowledged.isEmpty() {
				return false
			}
		}
		return w.isAtRest()
	})
}

// machineOf is nil for a node whose data folder is gone.
func (w *world) machineOf(node string) *machine {
	for _, m := range w.machines {
		if m.nodeID == node {
			return m
		}
	}
	return nil
}

func (w *world) primary(shard int) *machine {
	return w.machineOf(w.etcd.state.Shards[shard].Primary.Node)
}

// replica is one of the first shard's.
func (w *world) replica(index int) *machine {
	return w.machineOf(w.etcd.state.Shards[0].Replicas[index])
}
