package lua

// All asks for every result of a call.
const All = -1

const (
	// maxProtected bounds the protected calls and coroutines inside each other.
	maxProtected  = 200
	nestedTooDeep = "C stack overflow"
	maxVarargs    = 1 << 17
)

// An outcome is how a call ends. A GoFunction returns the negative ones in place of a count.
type outcome int

const (
	returned outcome = -iota
	yielded
	failed
)

// Call calls the function below the top args values, and replaces it and them by its results.
func (L *State) Call(args, results int) {
	if L.callFromGo(args, results) == failed {
		L.unwind()
	}
}

// Apply calls a function, and returns its first result.
func (L *State) Apply(function Value, args ...Value) Value {
	L.Push(function)
	for _, arg := range args {
		L.Push(arg)
	}
	L.Call(len(args), 1)
	return L.Pop()
}

// Try is Call that catches errors. After one, the function and its arguments are gone,
// and the failure is good until the next.
func (L *State) Try(args, results int) *Failure {
	slot, depth, base := L.top-args-1, len(L.frames), L.base
	if L.protect(func() outcome { return L.callFromGo(args, results) }) != failed {
		return nil
	}
	L.locateFailure()
	L.closeUpvalues(slot)
	L.frames, L.base, L.top = L.frames[:depth], base, slot
	if L.protected > 0 {
		L.Poll()
	}
	return &L.failure
}

// protect turns the panic of a Lua error into an outcome. Any other is a bug, which no script may catch.
func (L *State) protect(run func() outcome) (o outcome) {
	if L.protected > maxProtected {
		return outcome(L.Fail(String(nestedTooDeep)))
	}
	nesting, buffered := L.nesting, len(L.buffers)
	L.protected++
	defer func() {
		L.protected--
		if L.unwinding {
			_ = recover()
			L.unwinding, o = false, failed
		}
		L.nesting, L.buffers = nesting, L.buffers[:buffered]
	}()
	return run()
}

func (L *State) callFromGo(args, results int) outcome {
	if L.nesting >= maxCalls {
		L.overflow()
	}
	slot, depth, base := L.top-args-1, len(L.frames), L.base
	L.needStack(slot + results)
	L.nesting++
	o := L.startCall(slot, results)
	if o == returned && len(L.frames) > depth {
		o = L.execute(depth)
	}
	L.nesting--
	L.base = base
	return o
}

// startCall calls the value in slot with those above it, up to the top. A function
// of Go's runs to its end, and one of Lua's only gets its frame.
func (L *State) startCall(slot, results int) outcome {
	L.Poll()
	if !L.stack[slot].IsFunction() {
		L.insertCallHandler(slot)
	}
	f := L.stack[slot].function()
	if f.proto != nil {
		L.enter(f.proto, slot, results)
		return returned
	}
	return L.callNative(f.native, slot, results)
}

func (L *State) callNative(native GoFunction, slot, results int) outcome {
	L.pushFrame(slot, slot+1, results)
	L.base = slot + 1
	count := native(L)
	if count < 0 {
		return outcome(count)
	}
	L.finishCall(L.top-count, count)
	return returned
}

func (L *State) insertCallHandler(slot int) {
	handler := L.Metamethod(L.stack[slot], eventCall)
	if !handler.IsFunction() {
		L.misuse("call", L.stack[slot], slot)
	}
	L.insertAt(slot, handler)
}

// enter makes the frame of a Lua function. Extra arguments stay where they are, below its registers.
func (L *State) enter(p *Proto, slot, results int) {
	base := slot + 1
	L.needStack(L.top + p.registers)
	for ; L.top < base+p.parameters; L.top++ {
		L.stack[L.top] = Nil
	}
	if p.isVararg {
		base = L.raiseParameters(p, base)
	}
	L.pushFrame(slot, base, results)
}

func (L *State) raiseParameters(p *Proto, first int) (base int) {
	if L.top-first > maxVarargs {
		L.overflow()
	}
	L.needStack(L.top + p.registers)
	copy(L.stack[L.top:], L.stack[first:first+p.parameters])
	return L.top
}

// varargs returns what ... stands for in the running function.
func (L *State) varargs() []Value {
	f := L.frame()
	return L.stack[int(f.slot)+1+L.functionOf(f).proto.parameters : f.base]
}

// finishCall ends the running function, whose results lie from first on.
func (L *State) finishCall(first, count int) {
	f := L.frame()
	to, wanted := int(f.slot), int(f.results)
	L.frames = L.frames[:len(L.frames)-1]
	if wanted == All {
		wanted = count
	}
	L.top = to + wanted
	if wanted == 1 && count > 0 {
		L.stack[to] = L.stack[first]
	} else {
		moveResults(L.stack[to:L.top], L.stack[first:first+count])
	}
}

// moveResults pads them with nils. For so few, a loop is faster than copy.
func moveResults(to, results []Value) {
	for i := range to {
		if i < len(results) {
			to[i] = results[i]
		} else {
			to[i] = Nil
		}
	}
}

// tailCall is startCall in which a Lua function takes over the caller's frame.
func (L *State) tailCall(slot int) outcome {
	depth := len(L.frames)
	o := L.startCall(slot, All)
	if o != returned || len(L.frames) == depth {
		return o
	}
	caller, callee := &L.frames[depth-1], L.frame()
	L.closeUpvalues(int(caller.base))
	end := int(callee.base) + L.functionOf(callee).proto.parameters
	copy(L.stack[caller.slot:], L.stack[slot:end])
	caller.base, caller.pc = callee.base-callee.slot+caller.slot, 0
	caller.tailCalls = min(caller.tailCalls+1, maxCalls)
	L.frames, L.top = L.frames[:depth], int(caller.base)
	return returned
}
