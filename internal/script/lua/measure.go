package lua

import "unsafe"

// A header is in every table, function, upvalue and coroutine.
type header struct {
	// mark is the epoch in which it was last measured, or 0.
	mark  uint16
	guard guard
}

// A walk visits all that can be reached from some values, once each.
type walk struct {
	// claim reports whether an object is new to the walk, and notes that it no longer is.
	claim   func(*header) bool
	pending []Value
	// seen has the long strings and the chunks, which have no header.
	seen map[unsafe.Pointer]bool
	// recent has some short strings. To remember them all would take more memory than they do.
	recent [1021]unsafe.Pointer
	bytes  int64
	// leaving is nil, or what to move the visited out of.
	leaving *formerSlabs
	// hiddenState says that there is a coroutine, or a function of Go's that is no Builtin.
	hiddenState bool
}

func (w *walk) add(v Value) {
	const shortString = 256
	var h *header
	switch v.Type() {
	case StringType:
		if size := len(v.text()); size > shortString {
			w.countOnce(v.pointer, size)
		} else if last := &w.recent[v.Address()%uintptr(len(w.recent))]; *last != v.pointer {
			*last = v.pointer
			w.bytes += int64(size)
		}
		return
	case TableType:
		h = &v.table().header
	case FunctionType:
		h = &v.function().header
	case ThreadType:
		h = &v.Coroutine().header
	default:
		return
	}
	isNew := h.guard != sealed && w.claim(h)
	if isNew {
		w.pending = append(w.pending, v)
	}
}

func (w *walk) addAll(values []Value) {
	for _, v := range values {
		w.add(v)
	}
}

func (w *walk) countOnce(address unsafe.Pointer, size int) {
	if w.seen == nil {
		w.seen = map[unsafe.Pointer]bool{}
	}
	if !w.seen[address] {
		w.seen[address] = true
		w.bytes += int64(size)
	}
}

func (w *walk) finish() {
	for len(w.pending) > 0 {
		v := w.pending[len(w.pending)-1]
		w.pending = w.pending[:len(w.pending)-1]
		switch v.Type() {
		case TableType:
			w.table(v.table())
		case FunctionType:
			w.function(v.function())
		default:
			w.coroutine(v.Coroutine())
		}
	}
}

func (w *walk) table(t *Table) {
	if w.leaving != nil {
		moveOut(&t.array, w.leaving.values)
		moveOut(&t.nodes, w.leaving.nodes)
	}
	w.bytes += int64(tableSize) + int64(len(t.array)*valueSize) + int64(len(t.nodes))*int64(nodeSize)
	if t.meta != nil {
		w.add(t.meta.Value())
	}
	w.addAll(t.array)
	for i := range t.nodes {
		w.add(t.nodes[i].key)
		w.add(t.nodes[i].value)
	}
}

func (w *walk) function(f *function) {
	if w.leaving != nil {
		moveOut(&f.upvalues, w.leaving.captures)
	}
	w.bytes += int64(functionSize + len(f.upvalues)*pointerSize)
	if f.proto == nil {
		w.hiddenState = true
	} else {
		w.countOnce(unsafe.Pointer(f.proto.chunk), f.proto.chunk.size)
	}
	for _, u := range f.upvalues {
		isNew := w.claim(&u.header)
		if !isNew {
			continue
		}
		w.bytes += int64(upvalueSize)
		w.add(*u.at)
		if u.owner != nil {
			w.add(u.owner.Value())
		}
	}
}

func (w *walk) coroutine(co *Coroutine) {
	w.bytes += int64(coroutineSize)
	w.hiddenState = true
	w.add(co.body)
	if co.resumer != nil {
		w.add(co.resumer.Value())
	}
	w.thread(&co.thread)
}

// thread also forgets what earlier calls have left above the values in use.
func (w *walk) thread(t *thread) {
	w.bytes += int64(cap(t.stack)*valueSize + cap(t.frames)*frameSize)
	inUse := t.top
	if len(t.frames) > 0 {
		f := &t.frames[len(t.frames)-1]
		if p := t.stack[f.slot].function().proto; p != nil {
			inUse = max(inUse, int(f.base)+p.registers)
		}
	}
	clear(t.stack[inUse:])
	w.addAll(t.stack[:inUse])
	for u := t.open; u != nil; u = u.next {
		w.bytes += int64(upvalueSize)
	}
}

// measure returns the bytes that the run can reach. What states share is their owner's to count.
func (L *State) measure() int64 {
	L.epoch = max(L.epoch+1, 1)
	L.arena.giveUp()
	w := walk{leaving: L.arena.givenUp, claim: func(h *header) bool {
		if h.guard == shared && L.roots == nil || h.mark == L.epoch {
			return false
		}
		h.mark = L.epoch
		return true
	}}
	w.thread(&L.thread)
	w.add(L.running.Value())
	w.add(L.failure.Value)
	if L.Globals != nil {
		for _, v := range L.Globals.All() {
			w.add(v)
		}
	}
	if L.roots != nil {
		L.roots(w.add)
	}
	w.finish()
	return w.bytes + int64(cap(L.buffers))
}
