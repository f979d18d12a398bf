package ownership_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/plan"
)

var stride = flag.Int("stride", 31, "try one in so many of a sweep's cases; 1 tries them all")

// A change is what a sweep disturbs. Every machine of its cluster is a party to it.
type change struct {
	nodes, shards int
	// begin returns how to tell that the change is over.
	begin func(*world) (isOver func() bool)
}

func TestFaultAtEachStepOfAMove(t *testing.T) {
	sweep(t, change{nodes: 4, shards: 2, begin: func(w *world) func() bool {
		owner := w.owners[len(samples)-1]
		w.command("resize", plan.Resize(1))
		return func() bool {
			if w.owners[len(samples)-1] == owner {
				return false
			}
			w.killCommands() // the next move would be like this one
			return w.isAtRest()
		}
	}})
}

func TestFaultAtEachStepOfAHandover(t *testing.T) {
	sweep(t, change{nodes: 3, shards: 1, begin: func(w *world) func() bool {
		successor := w.replica(1)
		successor.process.takeOver()
		return func() bool { return w.primary(0) == successor && w.isAtRest() }
	}})
}

func TestFaultAtEachStepOfAFailover(t *testing.T) {
	sweep(t, change{nodes: 3, shards: 1, begin: func(w *world) func() bool {
		deposed := w.primary(0)
		w.mayLose = true
		deposed.obstruct(4*time.Second, true, deposed.toEtcd(), deposed.routesOut())
		return func() bool { return w.primary(0) != deposed && w.isAtRest() }
	}})
}

func TestFaultAtEachStepOfAFirstSync(t *testing.T) {
	sweep(t, change{nodes: 2, shards: 1, begin: func(w *world) func() bool {
		replica := w.replica(0)
		replica.terminateFor(lease / 2)
		first := replica.process
		return func() bool { return replica.process != first && w.isAtRest() }
	}})
}

// sweep uses one seed throughout, so that each case is the undisturbed run until its fault strikes.
func sweep(t *testing.T, c change) {
	t.Parallel()
	steps := c.countSteps(t)
	cases := 0
	for _, f := range faults {
		for party := range c.nodes {
			for step := range steps {
				for _, length := range []time.Duration{300 * ms, 6 * time.Second} {
					cases++
					if cases%*stride != 0 {
						continue
					}
					t.Run(fmt.Sprintf("%s,%v,node-%d,step-%d", f.name, length, party, step), func(t *testing.T) {
						c.try(t, step, length, func(w *world) { f.inflict(w.machines[party], length) })
					})
				}
			}
		}
	}
	t.Logf("%d steps, %d cases", steps, cases)
}

func (c change) countSteps(t *testing.T) (steps int) {
	found := simulate(*firstSeed, func(w *world) {
		w.create(c.nodes, c.shards)
		first := w.steps
		w.within(recovery, "the change ends", c.begin(w))
		steps = w.steps - first
	})
	if found != "" {
		t.Fatal(found)
	}
	return steps
}

func (c change) try(t *testing.T, step int, length time.Duration, disturb func(*world)) {
	found := simulate(*firstSeed, func(w *world) {
		w.create(c.nodes, c.shards)
		due := w.steps + step
		isOver := c.begin(w)
		w.within(recovery, "the step comes", func() bool { return isOver() || w.steps >= due })
		disturb(w)
		w.runUntil(length, func() bool { isOver(); return false })
		w.killCommands()
		w.comeToRest()
	})
	if found != "" {
		t.Error(found)
	}
}

func TestOperatorKilledAtEachStepOfAResize(t *testing.T) {
	t.Parallel()
	for step, ended := 0, false; !ended; step += *stride {
		found := simulate(*firstSeed, func(w *world) {
			w.create(4, 2)
			due := w.steps + step
			c := w.command("resize", plan.Resize(3))
			w.within(recovery, "the step comes", func() bool { return c.ended || w.steps >= due })
			ended = c.ended
			w.killCommands()
			w.comeToRest()
			w.checkResizes(3)
		})
		if found != "" {
			t.Fatalf("step %d %s", step, found)
		}
	}
}
