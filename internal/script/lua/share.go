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
		L.RaiseHere("Attempt to modify a readonly table")
	}
	L.BeforeSharedWrite()
	L.Poll()
}
