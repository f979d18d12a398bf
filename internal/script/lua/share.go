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

// A reading is the account of a state with lasting runs, at one moment.
type reading struct {
	charged int64
	epoch   uint16
}

// Growth is no less than the bytes that the latest lasting run has allocated and that are still counted.
func (L *State) Growth() int64 {
	if L.epoch != L.atBegin.epoch {
		return L.charged() // a measuring has mixed the old with the new
	}
	return L.charged() - L.atBegin.charged
}
