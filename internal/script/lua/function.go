package lua

import "unsafe"

// A GoFunction returns the number of results that it has left on top of the stack,
// or else what [State.Fail] or [State.Yield] gives it.
type GoFunction func(L *State) int

// A function has either a proto or a native.
type function struct {
	proto    *Proto
	native   GoFunction
	upvalues []*upvalue
	iterates iteration
	header
}

// iteration marks the functions whose work a for loop does itself.
type iteration uint8

const (
	overEntries iteration = iota + 1
	overItems
)

func (f *function) value() Value { return Value{unsafe.Pointer(f), uint64(FunctionType)} }

// An upvalue is a variable that closures share. It is open while the variable is on a stack.
type upvalue struct {
	at     *Value // in that stack, and later closed
	closed Value
	owner  *Coroutine // of the stack
	next   *upvalue   // the open one below it
	slot   int32
	header
}

// Builtin makes a function of a library. It remembers nothing of a script's, so any state may call it.
func Builtin(native GoFunction) Value {
	return (&function{native: native, header: header{guard: sealed}}).value()
}

// NewFunction makes a function for a script. It must be told the values that it keeps alive.
func (L *State) NewFunction(native GoFunction, keeps ...Value) Value {
	f := L.newFunction(len(keeps))
	f.native = native
	for i, v := range keeps {
		u := L.newUpvalue()
		u.at, u.closed = &u.closed, v
		f.upvalues[i] = u
	}
	return f.value()
}

// Load makes the function of a chunk.
func (L *State) Load(chunk *Proto) Value {
	f := L.newFunction(0)
	f.proto = chunk
	return f.value()
}

// NextEntry makes Lua's next.
func NextEntry() Value {
	return iterator(overEntries, func(L *State) int {
		key, value := L.Next(L.TableArg(1), L.Arg(2))
		if key.IsNil() {
			return L.Return(Nil)
		}
		return L.Return(key) + L.Return(value)
	})
}

// NextItem makes the function that ipairs returns.
func NextItem() Value {
	return iterator(overItems, func(L *State) int {
		index := L.IntArg(2) + 1
		value := L.TableArg(1).Item(index)
		if value.IsNil() {
			return 0
		}
		return L.Return(Int(index)) + L.Return(value)
	})
}

func iterator(kind iteration, native GoFunction) Value {
	f := Builtin(native)
	f.function().iterates = kind
	return f
}

// newClosure makes a function of one that is defined inside the running one, whose registers start at base.
func (L *State) newClosure(p *Proto, outer *function, base int) Value {
	f := L.newFunction(len(p.captures))
	f.proto = p
	for i, c := range p.captures {
		if c.isLocal {
			f.upvalues[i] = L.openUpvalue(int32(base) + int32(c.index))
		} else {
			f.upvalues[i] = outer.upvalues[c.index]
		}
	}
	return f.value()
}

func (L *State) openUpvalue(slot int32) *upvalue {
	link := &L.open
	for *link != nil && (*link).slot > slot {
		link = &(*link).next
	}
	if *link == nil || (*link).slot != slot {
		u := L.newUpvalue()
		u.at, u.owner, u.next, u.slot = &L.stack[slot], L.running, *link, slot
		*link = u
	}
	return *link
}

// closeUpvalues moves the variables from slot up off the stack.
func (L *State) closeUpvalues(slot int) {
	for L.open != nil && int(L.open.slot) >= slot {
		u := L.open
		L.open = u.next
		u.closed = *u.at
		u.at, u.owner, u.next = &u.closed, nil, nil
	}
}
