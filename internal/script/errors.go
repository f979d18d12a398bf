package script

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// A location is where a Lua function is in its source.
type location struct {
	*chunk // nil for a Go function
	site
}

// locate returns the place of the function that is level calls up.
func locate(L *lua.LState, level int) (place location, exists bool) {
	frame, ok := L.GetStack(level)
	if !ok {
		return location{}, false
	}
	value, _ := L.GetInfo("fl", frame, nil)
	if f := value.(*lua.LFunction); f.IsG && f.Env == nil {
		return locate(L, level+1) // an operator is part of the function that uses it
	} else if !f.IsG {
		source := chunkOf(f.Proto)
		place = location{source, source.sites[frame.CurrentLine]}
	}
	return place, true
}

// innermost returns the place of the innermost Lua function.
func innermost(L *lua.LState) location {
	place, _ := locate(L, goCallers(L))
	return place
}

// goCallers counts the Go functions above the innermost Lua one. Raising an error
// takes time quadratic in their number.
func goCallers(L *lua.LState) (count int) {
	for ; ; count++ {
		if place, exists := locate(L, count); !exists || place.chunk != nil {
			return count
		}
	}
}

// atFirstInstruction reports whether the running function is Lua's and has not begun.
func atFirstInstruction(L *lua.LState) bool {
	const untouched = -2
	frame, ok := L.GetStack(0)
	if !ok {
		return false
	}
	frame.CurrentLine = untouched
	_, _ = L.GetInfo("l", frame, nil) // fails only for an unknown letter
	return frame.CurrentLine == untouched
}

func (l location) prefix() string {
	if l.chunk == nil {
		return ""
	}
	return l.position(l.line)
}

func (l location) misuse(action, typeName string, operand int) string {
	if operand < len(l.operands) && l.operands[operand] != "" {
		return fmt.Sprintf("attempt to %s %s (a %s value)", action, l.operands[operand], typeName)
	}
	return fmt.Sprintf("attempt to %s a %s value", action, typeName)
}

// A failure is a Lua error on its way to whatever catches it.
type failure struct {
	value lua.LValue
	where location
}

// throw raises a value as it is. Like all that follow, it does not return.
func throw(L *lua.LState, value lua.LValue) int {
	L.Error(&lua.LUserData{Value: &failure{value, innermost(L)}}, 0)
	return 0
}

// raise raises a message that starts with the position of the caller.
func raise(L *lua.LState, message string) int {
	caller, _ := locate(L, 1)
	return throw(L, lua.LString(caller.prefix()+message))
}

func raiseOperand(L *lua.LState, action string, value lua.LValue, operand int) int {
	caller, _ := locate(L, 1)
	return raise(L, caller.misuse(action, value.Type().String(), operand))
}

func raiseNotCallable(L *lua.LState) int {
	caller, _ := locate(L, 1)
	return raiseOperand(L, "call", L.Get(1), max(0, len(caller.operands)-1))
}

// unwind is the hook through which every error passes, while its stack still stands.
func unwind(L *lua.LState) {
	value := L.Get(-1)
	var f *failure
	if box, ok := value.(*lua.LUserData); ok {
		f, _ = box.Value.(*failure)
	}
	if f == nil {
		f = &failure{value, innermost(L)}
		if message, ok := value.(lua.LString); ok {
			f.value = lua.LString(reword(string(message), f.where))
		}
	}
	abandon(f)
}

func abandon(f *failure) {
	// Without a trace, PCall would make one, in time quadratic in the depth.
	panic(&lua.ApiError{Type: lua.ApiErrorRun, Object: &lua.LUserData{Value: f}, StackTrace: "none"})
}

// reword turns a message of gopher-lua's or lualib's into Lua 5.1's.
func reword(message string, where location) string {
	// Chunks are compiled without a name, so a position is ":site: ", or " " if unknown.
	position, text, _ := strings.Cut(message, " ")
	if position != "" && !strings.HasPrefix(position, ":") {
		return message
	}
	var first, second, event string
	scans := func(format string, into ...any) bool {
		_, err := fmt.Sscanf(text, format, into...)
		return err == nil
	}
	switch {
	case scans("attempt to index a non-table object(%s", &first):
		text = where.misuse("index", strings.TrimSuffix(first, ")"), 0)
	case text == "attempt to call a non-function object":
		text = where.misuse("call", "table", max(0, len(where.operands)-1))
	case scans("cannot perform %s operation between %s", &event, &first):
		text = where.misuse("perform arithmetic on", first, 0)
	case text == "__unm undefined":
		text = where.misuse("perform arithmetic on", "table", 0)
	case scans("attempt to compare %s with %s", &first, &second) && first == second:
		text = "attempt to compare two " + first + " values"
	case scans("too many recursions in %s", &first):
		text = "loop in " + first
	case text == "registry overflow":
		text = "stack overflow"
	}
	return where.prefix() + text
}
