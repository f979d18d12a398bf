package lua

// A guard stands before each change of an object.
type guard uint8

const (
	unguarded guard = iota
	sealed
	shared
)

// Share prepares what a lasting run has made, and all that it reaches, for many states to use at once.
// Each asks its BeforeSharedWrite before a change. If anything could change without that, such as
// a coroutine, safe is false. Size is their memory, in bytes.
func Share(values ...Value) (size int64, safe bool) {
	w := walk{claim: func(h *header) bool {
		isNew := h.guard == unguarded
		if isNew {
			*h = header{guard: shared}
		}
		return isNew
	}}
	w.addAll(values)
	w.finish()
	return w.bytes, !w.hiddenState
}

func (L *State) beforeWrite(h *header) {
	if h.guard != unguarded {
		L.beforeGuardedWrite(h.guard)
	}
}

func (L *State) beforeGuardedWrite(g guard) {
	if g == sealed {
		L.raiseHere("Attempt to modify a readonly table")
	}
	L.BeforeSharedWrite()
	L.Poll()
}

// Retire takes what lasting runs have left out of the budget. The state is not used again.
func (L *State) Retire() { L.stopCounting() }

// A Reading is the account of a state with lasting runs, at one moment.
type Reading struct {
	charged int64
	epoch   uint16
}

// Read takes a reading.
func (L *State) Read() Reading { return Reading{L.charged(), L.epoch} }

// GrowthSince is no less than the bytes that have been allocated since a reading and are still counted.
func (L *State) GrowthSince(r Reading) int64 {
	if L.epoch != r.epoch {
		return L.charged() // a measuring has mixed the old with the new
	}
	return L.charged() - r.charged
}
