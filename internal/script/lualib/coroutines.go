package lualib

import "github.com/cellserver/cellserver/internal/script/lua"

func coroutineFunctions() Functions {
	return Functions{
		"create": func(L *lua.State) int { return L.Return(newCoroutine(L).Value()) },
		"resume": resume, "wrap": wrap, "yield": (*lua.State).Yield,
		"status": func(L *lua.State) int { return L.Return(lua.String(coroutineArg(L).Status())) },
		"running": func(L *lua.State) int {
			if co := L.Running(); co != nil {
				return L.Return(co.Value())
			}
			return L.Return(lua.Nil)
		},
	}
}

func coroutineArg(L *lua.State) *lua.Coroutine {
	co := L.Arg(1).Coroutine()
	if co == nil {
		L.ArgumentError(1, "coroutine expected")
	}
	return co
}

func newCoroutine(L *lua.State) *lua.Coroutine {
	if !L.Arg(1).IsLuaFunction() {
		L.ArgumentError(1, "Lua function expected")
	}
	return L.NewCoroutine(L.Arg(1))
}

func resume(L *lua.State) int {
	if failure := L.Resume(coroutineArg(L), L.Top()-1); failure != nil {
		return returnFailure(L, failure.Value)
	}
	L.Args()[0] = lua.True
	return L.Top()
}

func wrap(L *lua.State) int {
	co := newCoroutine(L)
	return L.Return(L.NewFunction(func(L *lua.State) int {
		failure := L.Resume(co, L.Top())
		if failure == nil {
			return L.Top()
		}
		if text, ok := L.ToText(failure.Value); ok {
			return L.Fail(L.Locate(1, text))
		}
		return L.Fail(failure.Value)
	}, co.Value()))
}
