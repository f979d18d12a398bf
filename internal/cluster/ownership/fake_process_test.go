package ownership_test

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
	"github.com/cellserver/cellserver/internal/cluster/ownership"
)

// A machine has an address and a data folder, which outlast its processes.
type machine struct {
	world   *world
	address address
	nodeID  string
	// keys are those in memory and, since each write is logged, those in the folder too.
	keys keys
	// process is the latest, which may be dead.
	process *process
}

const firstPort = 7000

func addressOf(n *layout.Node) address { return address(n.Port - firstPort) }

// A process is a server with its agent. It is the agent's Peers, Server and Clock.
type process struct {
	*actor
	*machine
	self  layout.Process
	name  string
	agent *ownership.Agent
	view  *layout.View

	started   time.Duration
	clockRate float64
	// leaving begins with SIGTERM, and stopped when no more commands are run.
	leaving, stopped bool
	refusesToStand   bool
	replication
	tap *export
}

// start does nothing while a process is running.
func (m *machine) start() {
	if m.process != nil && !m.process.dead {
		return
	}
	w := m.world
	p := &process{actor: &actor{scheduler: w.scheduler}, machine: m, started: w.now, clockRate: pick(w.scheduler, 0.96, 1, 1.04)}
	p.self = layout.Process{Node: m.nodeID, Run: w.newID()}
	p.name = fmt.Sprintf("node %d", m.address)
	p.view = &layout.View{State: layout.Unknown(), Self: p.self}
	p.agent = ownership.New(ownership.Host{
		Self: p.self, Lease: lease, Peers: p, Server: p, Clock: p, Log: p.logger(),
		Store: &store{etcd: w.etcd, name: p.name, self: p.self, caller: p.actor, address: m.address, patience: lease / 2},
	})
	m.process = p
	w.processOf[p.actor] = p
	p.step("starts", nil)
	for _, loop := range p.agent.Loops() {
		p.spawn(func() { loop(context.Background()) })
	}
}

func (p *process) logger() *slog.Logger {
	if p.world.trace == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(p.world.trace, nil)).With("node", p.address)
}

func (p *process) step(does string, what any) { p.world.step(p.name, does, what) }

// linger is a point at which anything may happen.
func (p *process) linger(doing string, longest time.Duration) {
	p.step(doing, nil)
	p.sleep(p.between(0, longest))
}

func (p *process) crash() {
	p.kill()
	p.dropFeeds()
	p.unfollow()
}

// terminate is SIGTERM.
func (p *process) terminate(then func()) {
	if p.leaving || p.dead {
		return
	}
	p.leaving = true
	p.spawn(func() {
		if handedOver, _ := p.agent.Leave(context.Background()); handedOver {
			p.sleep(500 * ms)
		}
		p.stopped = true
		p.step("stops", nil)
		p.drainFeeds()
		p.later(0, func() {
			p.endTasks()
			p.spawn(func() { p.quit(then) })
		})
	})
}

func (p *process) quit(then func()) {
	_ = p.agent.Quit(context.Background())
	p.later(0, func() {
		p.crash()
		then()
	})
}

// takeOver is CLUSTER FAILOVER.
func (p *process) takeOver() {
	if mine := p.view.Mine; mine != nil && mine.Primary.Node != p.self.Node && !p.dead {
		p.spawn(func() { _ = p.agent.TakeOver(context.Background()) })
	}
}

func (p *process) Now() time.Duration { return time.Duration(float64(p.now-p.started) * p.clockRate) }

func (p *process) Sleep(_ context.Context, length time.Duration, wake <-chan struct{}) {
	p.await(time.Duration(float64(length)/p.clockRate), func() bool {
		select {
		case <-wake:
			return true
		default:
			return false
		}
	})
}
