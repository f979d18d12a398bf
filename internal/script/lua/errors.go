package lua

import (
	"fmt"
	"strconv"
)

// A Failure is an error that has been caught.
type Failure struct {
	Value Value
	// Source and Line are of the function that raised it or, if that is Go's, of its caller.
	// Source is empty if there is no such function.
	Source string
	Line   int
}

// Fail raises a value as it is, once the running function has returned the result. That is faster than Throw.
func (L *State) Fail(v Value) int {
	L.failure = Failure{Value: v}
	return int(failed)
}

// Throw raises a value as it is. Like all that follow, it does not return.
func (L *State) Throw(v Value) {
	L.Fail(v)
	L.unwind()
}

func (L *State) unwind() {
	L.unwinding = true
	panic("lua: an error outside of Try")
}

// Raise is for a function of Go's to raise a message that starts with the position of its caller.
func (L *State) Raise(format string, args ...any) {
	L.Throw(L.Locate(1, fmt.Sprintf(format, args...)))
}

// raiseHere raises a message that starts with the position of the running function. One of Go's has none.
func (L *State) raiseHere(message string) { L.Throw(L.Locate(0, message)) }

// Locate puts before a message the position of the function that is level calls up, if that is Lua's.
func (L *State) Locate(level int, message string) Value {
	text := L.NewBuffer()
	if p, pc := L.instructionAt(level); p != nil {
		var digits [20]byte
		text.Add(p.chunk.title)
		text.AddByte(':')
		text.Add(viewOf(strconv.AppendInt(digits[:0], int64(p.lines[pc]), 10)))
		text.Add(": ")
	}
	text.Add(message)
	return text.Finish()
}

// instructionAt returns what the function that is level calls up is doing, if that is Lua's.
// A function that has ended in a tail call is still a level, of which nothing is known.
func (L *State) instructionAt(level int) (p *Proto, pc int) {
	i := len(L.frames) - 1
	for ; level > 0 && i >= 0; i-- {
		level -= 1 + int(L.frames[i].tailCalls)
	}
	if level != 0 || i < 0 {
		return nil, 0
	}
	f := &L.frames[i]
	return L.functionOf(f).proto, max(int(f.pc)-1, 0)
}

// locateFailure needs the frames as they were at the error.
func (L *State) locateFailure() {
	for level := range min(2, len(L.frames)) {
		if p, pc := L.instructionAt(level); p != nil {
			L.failure.Source, L.failure.Line = p.chunk.name, int(p.lines[pc])
			return
		}
	}
	if len(L.frames) > 1 {
		L.failure.Source, L.failure.Line = "=[C]", -1
	}
}

// noSlot is for a value that did not come straight from a register.
const noSlot = -1

// misuse raises the error for a value of the wrong type, which is in a slot of the stack.
func (L *State) misuse(action string, v Value, slot int) {
	if p, pc := L.instructionAt(0); p != nil && slot != noSlot {
		if o := p.originOf(pc, slot-int(L.frame().base)); o.kind != unnamed {
			L.raiseHere("attempt to " + action + " " + o.kind.String() + " '" + o.name + "' (a " + v.Type().String() + " value)")
		}
	}
	L.raiseHere("attempt to " + action + " a " + v.Type().String() + " value")
}
