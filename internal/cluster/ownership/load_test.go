package ownership_test

import (
	"flag"
	"fmt"
	"testing"
	"time"

	"github.com/cellserver/cellserver/internal/cluster/layout"
)

var measuredNodes = flag.Int("nodes", 12, "the size of the cluster whose load on etcd is measured; -v shows the figures")

// A meter counts what is asked of etcd. Of the bytes, it counts only keys and values.
type meter struct {
	world    *world
	requests map[string]int
	bytes    int
	sizes    map[*layout.Layout]int
}

func (m *meter) sizeOf(l *layout.Layout) int {
	if m.sizes[l] == 0 {
		encoded, _ := l.Encode()
		m.sizes[l] = len(encoded)
	}
	return m.sizes[l]
}

func (m *meter) count(request string, reply *layout.State) {
	const leaseKeySize = len("/cellserver/default/watched/leases/") + 40
	m.requests[request]++
	switch request {
	case "read":
		m.bytes += m.sizeOf(reply.Layout) + leaseKeySize*len(reply.Leases)
	case "write", "refused write":
		m.bytes += 2*m.sizeOf(reply.Layout) + leaseKeySize*len(reply.Leases)
	}
}

// measure returns the number of writes, refused ones included.
func (m *meter) measure(t *testing.T, name string, happen func()) int {
	m.requests, m.bytes = map[string]int{}, 0
	began := m.world.now
	happen()
	r, seconds := m.requests, (m.world.now - began).Seconds()
	all := r["write"] + r["refused write"] + r["read"] + r["watch"] + r["renewal"] + r["grant"]
	t.Logf("%-22s %5.1f s %4d writes %5d refused %6d reads %6d watches %6d renewals %7.1f MB (%.0f requests/s, %.2f MB/s)", name, seconds,
		r["write"], r["refused write"], r["read"], r["watch"], r["renewal"], float64(m.bytes)/1e6, float64(all)/seconds, float64(m.bytes)/1e6/seconds)
	return r["write"] + r["refused write"]
}

func TestLoadOnEtcd(t *testing.T) {
	nodes, shards := *measuredNodes, *measuredNodes/2
	simulateEach(t, 1, func(w *world) {
		m := &meter{world: w, sizes: map[*layout.Layout]int{}}
		w.etcd.meter = m.count
		kill := func(victims ...*machine) {
			for _, victim := range victims {
				victim.crash()
			}
			w.within(time.Minute, "the dead are replaced", w.hasNoDeadInUse)
		}
		restart := func() {
			for _, machine := range w.machines {
				machine.start()
			}
			w.comeToRest()
		}
		m.measure(t, "all join at once", func() { w.addMachines(nodes) })
		m.measure(t, fmt.Sprint("create ", shards, " shards"), func() { w.resize(shards); w.comeToRest() })
		t.Logf("the layout has %d bytes", m.sizeOf(w.etcd.state.Layout))
		if writes := m.measure(t, "idle", func() { w.run(30 * time.Second) }); writes > 0 {
			w.fail("an idle cluster writes to etcd")
		}
		m.measure(t, "one failover", func() { kill(w.primary(0)) })
		restart()
		m.measure(t, "a third die", func() { kill(w.oneOfEachShard(nodes / 3)...) })
		restart()
		m.measure(t, "all restart at once", func() {
			for _, machine := range w.machines {
				machine.crash()
			}
			restart()
		})
		m.measure(t, "grow by a shard", func() { w.addMachines(2); w.resize(shards + 1) })
		t.Logf("the layout has %d bytes", m.sizeOf(w.etcd.state.Layout))
	})
}

// oneOfEachShard takes primaries and replicas in turn.
func (w *world) oneOfEachShard(count int) (machines []*machine) {
	for shard := range count {
		machines = append(machines, w.machineOf(w.etcd.state.Shards[shard].Members()[shard%2]))
	}
	return machines
}

// hasNoDeadInUse is true when no dead node is a primary or synced, and every primary serves.
func (w *world) hasNoDeadInUse() bool {
	for i := range w.etcd.state.Shards {
		shard, primary := &w.etcd.state.Shards[i], w.primary(i).process
		if primary.dead || !primary.view.IsPrimaryIn(shard.Epoch) || !primary.view.Term.Lasts() {
			return false
		}
		for _, replica := range shard.Synced {
			if w.machineOf(replica.Node).process.dead {
				return false
			}
		}
	}
	return true
}
