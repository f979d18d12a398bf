package ownership_test

import "time"

// A fault strikes a machine, and is over after some time.
type fault struct {
	name   string
	strike func(m *machine, length time.Duration)
}

var faults = []fault{
	{"crash", (*machine).crashFor},
	{"crash-and-wipe", func(m *machine, length time.Duration) { m.crashFor(length); m.wipe() }},
	{"pause", (*machine).pauseFor},
	{"terminate", (*machine).terminateFor},
	{"isolate", func(m *machine, length time.Duration) {
		m.obstruct(length, false, m.routesOut(), m.routesIn(), m.toEtcd(), m.fromEtcd())
	}},
	{"lose-to-etcd", func(m *machine, length time.Duration) { m.obstruct(length, false, m.toEtcd()) }},
	{"lose-from-etcd", func(m *machine, length time.Duration) { m.obstruct(length, false, m.fromEtcd()) }},
	{"delay-to-etcd", func(m *machine, length time.Duration) { m.obstruct(length, true, m.toEtcd()) }},
	{"lose-to-nodes", func(m *machine, length time.Duration) { m.obstruct(length, false, m.routesOut()) }},
	{"lose-from-nodes", func(m *machine, length time.Duration) { m.obstruct(length, false, m.routesIn()) }},
	{"delay-to-nodes", func(m *machine, length time.Duration) { m.obstruct(length, true, m.routesOut()) }},
	{"slow-replies", (*machine).slowRepliesFor},
	{"etcd-down", func(m *machine, length time.Duration) { m.world.etcd.goDown(length) }},
}

func (f fault) inflict(m *machine, length time.Duration) {
	m.world.step(m.process.name, "suffers "+f.name+" for", length)
	m.world.mayLose = true
	f.strike(m, length)
}

func (m *machine) crash() {
	m.world.mayLose = true
	m.process.crash()
}

func (m *machine) crashFor(length time.Duration) {
	m.crash()
	m.world.after(length, m.start)
}

// wipe leaves the node its id, as a server that does not save its keys has.
func (m *machine) wipe() {
	for sample, held := range m.keys {
		m.world.destroyed[sample] = m.world.destroyed[sample].with(held)
	}
	m.keys = keys{}
}

// loseFolder makes it another node at the same address.
func (m *machine) loseFolder() {
	m.wipe()
	m.nodeID = m.world.newID()
}

func (m *machine) pauseFor(length time.Duration) {
	m.process.paused = true
	m.world.after(length, m.process.unpause)
}

func (m *machine) terminateFor(length time.Duration) {
	m.process.terminate(func() { m.world.after(length, m.start) })
}

func (m *machine) obstruct(length time.Duration, delivers bool, routes ...[]route) {
	for _, some := range routes {
		for _, r := range some {
			m.world.network.obstacles[r] = obstacle{until: m.world.now + length, delivers: delivers}
		}
	}
}

// slowRepliesFor has them come just before the machine would give up.
func (m *machine) slowRepliesFor(length time.Duration) {
	obstacles, until := m.world.network.obstacles, m.world.now+length
	obstacles[m.fromEtcd()[0]] = obstacle{until: until, slowness: lease/2 - 50*ms}
	for _, r := range m.routesIn() {
		obstacles[r] = obstacle{until: until, slowness: lease/4 - 50*ms}
	}
}

func (m *machine) toEtcd() []route   { return []route{{m.address, etcdAddress}} }
func (m *machine) fromEtcd() []route { return []route{{etcdAddress, m.address}} }

func (m *machine) to(other *machine) []route { return []route{{m.address, other.address}} }

func (m *machine) routesOut() (routes []route) {
	for _, other := range m.world.machines {
		routes = append(routes, m.to(other)...)
	}
	return routes
}

func (m *machine) routesIn() (routes []route) {
	for _, other := range m.world.machines {
		routes = append(routes, other.to(m)...)
	}
	return routes
}
