package lua

import (
	"math"
	"sync/atomic"
)

// A Budget is the memory that some states have reserved between them. Its zero value is empty.
type Budget struct{ reserved atomic.Int64 }

// reserveStep is what a state asks its budget for at a time. A run has the first one for nothing,
// so that small ones write to no memory that they share.
const reserveStep = 64 << 10

// memory is a state's account. Go's collector does not say what it frees, so all that a run
// allocates is charged, and when that has become much, what it can still reach is measured.
type memory struct {
	budget *Budget
	limit  int64
	// allowance is what is left of reserved.
	reserved, allowance int64
	// atBegin is what the latest lasting run found.
	atBegin reading
	// live is what the last measuring found.
	live  int64
	epoch uint16
	// crowdedOut says that the run has been refused what it would have got alone.
	crowdedOut bool
	roots      func(visit func(Value)) // nil unless runs are lasting
}

func (m *memory) startCounting(budget *Budget, limit int64) {
	m.budget, m.limit, m.crowdedOut = budget, limit, false
	m.reserved, m.allowance, m.live = reserveStep, reserveStep, 0
}

func (m *memory) stopCounting() {
	if m.reserved > reserveStep {
		m.reserve(0)
	}
	m.reserved, m.allowance = 0, math.MaxInt64
}

// reserve makes total the state's part of the budget, and reports whether that has room.
func (m *memory) reserve(total int64) bool {
	total = max(total, reserveStep)
	change := total - m.reserved
	sum := m.budget.reserved.Add(change)
	if change > 0 && sum > m.limit {
		m.budget.reserved.Add(-change)
		return false
	}
	m.allowance += change
	m.reserved = total
	return true
}

func (m *memory) charged() int64 { return m.reserved - m.allowance }

// InUse is the bytes that the run has, counting garbage that has not been noticed yet.
func (L *State) InUse() int64 { return L.charged() + arenaSize }

// Charge counts bytes that are about to be allocated, or raises an error if they may not be.
func (L *State) Charge(size int) {
	if int64(size) > L.allowance {
		L.replenish(int64(size))
	}
	L.allowance -= int64(size)
}

// replenish measures when the charge has doubled, so that garbage does not crowd out other
// runs, and when the budget is used up. Both leave enough room for that to be rare.
func (L *State) replenish(size int64) {
	const fairShare, slack = 16, 32
	L.Poll()
	needed := L.charged() + size
	if needed <= max(2*L.live, L.limit/fairShare) {
		granted := L.reserve(needed + reserveStep)
		if granted {
			return
		}
	}
	L.Collect()
	needed = L.live + size
	needed += max(reserveStep, needed/slack)
	granted := L.reserve(needed)
	if !granted && L.Reclaim != nil {
		L.Reclaim()
		granted = L.reserve(needed)
	}
	if !granted {
		L.crowdedOut = L.crowdedOut || needed-reserveStep <= L.limit
		L.runOutOfMemory()
	}
}

// LowerLimit applies to the rest of a lasting run, and raises an error if the run has gone well past it already.
func (L *State) LowerLimit(limit int64) {
	L.limit = limit
	if L.hasOverdrawn() {
		L.Collect()
	}
	if L.hasOverdrawn() {
		L.runOutOfMemory()
	}
}

func (m *memory) hasOverdrawn() bool {
	return m.budget.reserved.Load() > m.limit && m.charged() > m.atBegin.charged+reserveStep
}

// WasCrowdedOut reports whether the latest run lacked memory only because other runs had it.
func (L *State) WasCrowdedOut() bool { return L.crowdedOut }

// Collect gives back to the budget what the run can no longer reach.
func (L *State) Collect() {
	if len(L.buffers) == 0 && cap(L.buffers) > keptBufferBytes {
		L.buffers = nil
	}
	L.live = min(L.measure(), L.charged())
	L.allowance = L.reserved - L.live
	L.reserve(L.live)
}

func (L *State) runOutOfMemory() { L.Throw(String("not enough memory")) }
