package ownership_test

import (
	"bytes"
	"flag"
	"regexp"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/plan"
)

var (
	seeds     = flag.Uint64("seeds", 25, "how many seeds each random simulation tries")
	firstSeed = flag.Uint64("seed", 0, "the first of them")
)

func trySeeds(t *testing.T, story func(*world)) {
	t.Parallel()
	failures := 0
	for seed := *firstSeed; seed < *firstSeed+*seeds && failures < 5; seed++ {
		if found := simulate(seed, story); found != "" {
			failures++
			t.Errorf("%s\treplay with -run '^%s$' -seed %d -seeds 1 -steps", found, t.Name(), seed)
		}
	}
}

func TestRandomFaults(t *testing.T) { trySeeds(t, randomFaults) }

func TestRandomPlannedChangesLoseNothing(t *testing.T) { trySeeds(t, randomPlannedChanges) }

// TestRandomPartitions is about elections alone, which the other faults leave too little time for.
func TestRandomPartitions(t *testing.T) {
	trySeeds(t, func(w *world) {
		w.create(2+w.IntN(2), 1)
		w.mayLose = true
		for range 60 {
			m, length := pick(w.scheduler, w.primary(0), pick(w.scheduler, w.machines...)), w.between(0, 2*lease)
			routes := pick(w.scheduler, m.toEtcd(), m.fromEtcd(), m.routesOut(), m.to(pick(w.scheduler, w.machines...)))
			m.obstruct(length, w.chance(0.5), routes)
			if w.chance(0.3) {
				w.primary(0).obstruct(3*lease, false, w.primary(0).toEtcd())
			}
			w.run(w.between(0, lease/2))
		}
		w.endFaults()
		w.comeToRest()
	})
}

func TestASeedDecidesEverything(t *testing.T) {
	t.Parallel()
	traceOf := func(seed uint64) []byte {
		var trace bytes.Buffer
		simulate(seed, func(w *world) {
			w.trace = &trace
			randomFaults(w)
		})
		return regexp.MustCompile(`(?m)^time=\S+`).ReplaceAll(trace.Bytes(), nil)
	}
	first, again, other := traceOf(1), traceOf(1), traceOf(2)
	if !bytes.Equal(first, again) || bytes.Equal(first, other) {
		t.Error("the same seed should give the same trace, and another seed another")
	}
}

func (w *world) createAtRandom() {
	nodes := 2 + w.IntN(6)
	w.longestLag = pick(w.scheduler, ms, 20*ms, 150*ms, 400*ms)
	w.longestSync = pick(w.scheduler, 10*ms, 300*ms, 2*time.Second)
	w.create(nodes, 1+w.IntN(min(nodes, 3)))
	w.backlogOverflows = pick(w.scheduler, 0, 0.3)
}

func randomFaults(w *world) {
	w.createAtRandom()
	w.stalls, w.network.mishaps = pick(w.scheduler, 0, 0.0005, 0.005), pick(w.scheduler, 0, 0.002, 0.02)
	// With only some kinds in a run, one kind can strike often enough to matter.
	kinds := []fault{pick(w.scheduler, faults...)}
	for _, f := range faults {
		if w.chance(0.4) {
			kinds = append(kinds, f)
		}
	}
	losesFolders := w.chance(0.2)
	for range 20 {
		m, length := pick(w.scheduler, w.machines...), w.between(0, pick(w.scheduler, 300*ms, 4*time.Second, 15*time.Second))
		switch dice := w.IntN(20); {
		case dice < 7:
			w.changeAtRandom()
		case dice == 7 && losesFolders:
			m.crashFor(length)
			m.loseFolder()
		case dice == 8:
			m.process.dropFeeds()
		case dice < 11:
			w.mayLose = true
			m.obstruct(length, w.chance(0.5), m.to(pick(w.scheduler, w.machines...)))
		default:
			pick(w.scheduler, kinds...).inflict(m, length)
		}
		w.mayLose = true
		w.passTime()
	}
	w.endFaults()
	w.checkRecovers()
}

func randomPlannedChanges(w *world) {
	w.createAtRandom()
	for range 20 {
		if w.chance(0.3) {
			m := pick(w.scheduler, w.machines...)
			m.process.step("gets SIGTERM", nil)
			m.terminateFor(w.between(0, 3*time.Second))
		} else {
			w.changeAtRandom()
		}
		w.passTime()
	}
	w.killCommands()
	w.checkRecovers()
}

// passTime often counts steps, so that the next thing happens in the middle of a change.
func (w *world) passTime() {
	if w.chance(0.4) {
		w.run(w.between(0, 4*time.Second))
		return
	}
	enough := w.steps + w.IntN(100)
	w.runUntil(4*time.Second, func() bool { return w.steps >= enough })
}

func (w *world) changeAtRandom() {
	m := pick(w.scheduler, w.machines...)
	if w.chance(0.7) {
		w.killCommands()
	}
	switch dice := w.IntN(10); {
	case dice < 5:
		w.command("resize", plan.Resize(1+w.IntN(min(len(w.machines), 4))))
	case dice < 8:
		m.process.step("gets CLUSTER FAILOVER", nil)
		m.process.takeOver()
	case dice < 9:
		w.command("drain", plan.Drain(m.nodeID))
	default:
		w.command("remove", plan.Remove(m.nodeID, false))
	}
}

func (w *world) checkRecovers() {
	w.run(lease)
	w.within(recovery, "every machine runs", func() bool { return w.countMachines((*machine).isRunning) == len(w.machines) })
	w.run(8 * time.Second) // for the writes that are still on their way
	w.renewSpares()
	w.removeLostNodes()
	w.comeToRest()
	w.renewSpares()
	usable := 0
	for _, n := range w.etcd.state.Nodes {
		if !n.Drained && (!n.HasKeys || w.etcd.state.ShardOf(n.ID) != nil) {
			usable++
		}
	}
	w.checkResizes(1 + w.IntN(min(max(usable, 1), 4)))
}

func (m *machine) isRunning() bool { return !m.process.dead && !m.process.leaving && !m.process.paused }

func (w *world) countMachines(matches func(*machine) bool) (count int) {
	for _, m := range w.machines {
		if matches(m) {
			count++
		}
	}
	return count
}

// renewSpares makes empty new nodes of those that were drained or removed, or left with keys.
func (w *world) renewSpares() {
	for _, m := range w.machines {
		n := w.etcd.state.Node(m.nodeID)
		if n != nil && (w.etcd.state.ShardOf(n.ID) != nil || !n.Drained && !n.HasKeys) {
			continue
		}
		m.process.crash()
		m.loseFolder()
		m.start()
		w.within(recovery, "a new node joins", func() bool { return w.etcd.state.IsUp(m.nodeID) })
	}
}
