package lualib

import "github.com/cellserver/cellserver/internal/script/lua"

// ErrorField has the text of a table that stands for an error reply.
var ErrorField = lua.Name("err")

func assert(L *lua.State) int {
	if L.AnyArg(1).IsTrue() {
		return L.Top()
	}
	return L.Fail(L.Locate(1, lua.Optional(L, 2, (*lua.State).StringArg, "assertion failed!")))
}

// raise is Lua's error.
func raise(L *lua.State) int {
	level := lua.Optional(L, 2, (*lua.State).IntArg, 1)
	if text, ok := L.ToText(L.Arg(1)); ok && level > 0 {
		return L.Fail(L.Locate(level, text))
	}
	return L.Fail(L.Arg(1))
}

func returnSuccess(L *lua.State) int {
	L.Insert(1, lua.True)
	return L.Top()
}

func returnFailure(L *lua.State, problem lua.Value) int {
	return L.Return(lua.False) + L.Return(problem)
}

func pcall(L *lua.State) int {
	L.AnyArg(1)
	failure := L.Try(L.Top()-1, lua.All)
	if failure == nil {
		return returnSuccess(L)
	}
	// Scripts from before Redis 7 expect the error of a command to be a string.
	if problem := failure.Value; problem.IsTable() {
		L.Push(problem)
		text := L.Index(problem, ErrorField)
		if text.IsString() || text.IsNumber() {
			return returnFailure(L, text)
		}
		return returnFailure(L, problem) + L.Return(text) // as Redis does, by accident
	}
	return returnFailure(L, failure.Value)
}

// xpcall runs the handler after the stack has unwound, which without the debug library makes no difference.
// As in Lua, the handler also gets its own errors.
func xpcall(L *lua.State) int {
	const attempts = 200
	body, handler := L.Arg(1), L.AnyArg(2)
	L.SetTop(2)
	L.Push(lua.True)
	L.Push(body)
	failure := L.Try(0, lua.All)
	if failure == nil {
		return L.Top() - 2
	}
	for i := 0; i < attempts && handler.IsFunction(); i++ {
		L.Push(handler)
		L.Push(failure.Value)
		failure = L.Try(1, 1)
		if failure == nil {
			return returnFailure(L, L.Pop())
		}
	}
	return returnFailure(L, lua.String("error in error handling"))
}
