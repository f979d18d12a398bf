package lua

import "unsafe"

// A Coroutine is a stack that the interpreter can leave and return to.
type Coroutine struct {
	// thread is empty while it runs, since the state then has it.
	thread
	body    Value // until it starts
	resumer *Coroutine
	nesting int // of the state, at which it may yield
	status  status
	header
}

type status uint8

const (
	suspended status = iota
	running
	resuming
	dead
)

// NewCoroutine makes one that will run a Lua function.
func (L *State) NewCoroutine(body Value) *Coroutine {
	L.Charge(coroutineSize)
	return &Coroutine{body: body}
}

// Value returns the coroutine as one.
func (co *Coroutine) Value() Value { return Value{unsafe.Pointer(co), uint64(ThreadType)} }

// Status is what coroutine.status says.
func (co *Coroutine) Status() string {
	return [...]string{"suspended", "running", "normal", "dead"}[co.status]
}

// Running returns the coroutine that is running, or nil for the script itself.
func (L *State) Running() *Coroutine {
	if L.running == &L.main {
		return nil
	}
	return L.running
}

// Yield suspends the coroutine with all the values of the running function, which must return the result.
func (L *State) Yield() int {
	if L.Running() == nil || L.nesting > L.running.nesting {
		L.raiseHere("attempt to yield across metamethod/C-call boundary")
	}
	return int(yielded)
}

// Resume hands a coroutine the top args values, and replaces them by those that it yields or returns.
func (L *State) Resume(co *Coroutine, args int) *Failure {
	first := L.top - args
	switch {
	case co.status != suspended:
		L.failure = Failure{Value: String("cannot resume " + co.Status() + " coroutine")}
	case L.protected > maxProtected:
		L.failure = Failure{Value: String(nestedTooDeep)}
	case L.visit(co, L.stack[first:L.top]) != failed:
		L.top = first
		L.takeResults(co)
		return nil
	}
	L.top = first
	L.Poll()
	return &L.failure
}

// visit runs a coroutine until it yields or ends.
func (L *State) visit(co *Coroutine, passed []Value) outcome {
	resumer := L.running
	if co.stack == nil {
		co.thread, L.spare = L.spare, thread{}
	}
	co.resumer, co.nesting = resumer, L.nesting
	L.switchTo(co, resuming)
	o := L.protect(func() outcome { return L.proceed(co, passed) })
	left := suspended
	if o != yielded {
		left = dead
		L.closeUpvalues(0)
		L.base = 0
	}
	L.switchTo(resumer, left)
	co.resumer = nil
	if o == failed {
		co.thread = thread{}
	}
	return o
}

func (L *State) switchTo(next *Coroutine, left status) {
	L.running.thread, L.running.status = L.thread, left
	L.thread, next.thread = next.thread, thread{}
	L.running, next.status = next, running
}

func (L *State) proceed(co *Coroutine, passed []Value) outcome {
	starts := !co.body.IsNil()
	if starts {
		L.Push(co.body)
		co.body = Nil
	}
	L.pushAll(passed)
	if starts {
		L.startCall(0, All)
	} else {
		L.finishCall(L.top-len(passed), len(passed))
	}
	return L.execute(0)
}

func (L *State) takeResults(co *Coroutine) {
	L.pushAll(co.stack[co.base:co.top])
	co.top = co.base
	if co.status != dead {
		return
	}
	if cap(co.stack) <= keptValues {
		clear(co.stack)
		L.spare = thread{stack: co.stack[:0], frames: co.frames[:0]}
	}
	co.thread = thread{}
}

func (L *State) pushAll(values []Value) {
	L.needStack(L.top + len(values))
	L.top += copy(L.stack[L.top:], values)
}
